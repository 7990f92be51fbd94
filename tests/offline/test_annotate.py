"""Disassembly with costs, and the alignment of two versions."""

import re
import shutil

import pytest

from support.peers import output
from support.program import EXAMPLES, Program
from support.recording import PAGES, Recording, functions

SOURCE = """
#include <stdio.h>
%s
volatile long table[64];
long work(long n)
{
    for (long i = 0; i < n; i++)
        table[i & 63] += %d;
    return puts("done");
}
int main(int argc, char **argv) { return work(argc); }
"""


def two_nights(program, machine, symbol):
    before, after = (EXAMPLES / machine / night for night in ("night1", "night2"))
    sides = [
        "--before-symfs",
        before,
        "--after-symfs",
        after,
        before / "regress.perf_data",
        after / "regress.perf_data",
    ]
    return program.json("annotate", "--symbol", symbol, *sides)


def built(folder, padding="", step=3, flags=(), name="work"):
    """A program for this machine, and a recording with one sample at the start of `work`."""
    folder.mkdir()
    (folder / "work.c").write_text(SOURCE % (padding, step))
    output("cc", "-O1", "-g", *flags, "-o", folder / "work", folder / "work.c")
    base = 0x400000 if "-no-pie" in flags else 0
    recording = Recording()
    recording.map(1, 1, PAGES, str(folder / "work"))
    recording.sample(1, 2, PAGES + functions(folder / "work")[name][0] - base)
    return recording.write(folder / "perf.data")


@pytest.mark.parametrize("machine", ["aarch64", "armv7"])
def test_arm_code_is_read_on_any_host(offline, machine):
    annotation = two_nights(offline, machine, "transf")
    assert annotation["same_code"] is False
    for side in ("before", "after"):
        instructions = [row[side] for row in annotation["rows"] if row[side]]
        assert sum(each["samples"] for each in instructions) == annotation[side]["samples"]
        assert any(each["text"].startswith("mul") and each["samples"] for each in instructions)
        assert {each["target"] for each in instructions} - {None} <= {each["address"] for each in instructions}


@pytest.mark.parametrize("machine", ["aarch64", "armv7"])
def test_code_that_only_moved_is_the_same(offline, machine):
    annotation = two_nights(offline, machine, "emit")
    assert annotation["same_code"] and annotation["before"]["address"] != annotation["after"]["address"]


@pytest.mark.parametrize("flags", [(), ("-fno-pic", "-no-pie")], ids=["pie", "fixed"])
def test_shifted_data_and_calls_are_no_change_but_a_constant_is(offline, tmp_path, flags):
    flags += ("-falign-functions=64",)  # Or else the padding before an aligned loop would differ.
    first = built(tmp_path / "first", flags=flags)
    shifted = built(
        tmp_path / "shifted", 'long more[999] = { 1 }; int other(void) { return printf("%ld", more[7]); }', flags=flags
    )
    assert offline.json("annotate", first, shifted)["same_code"]
    rows = offline.json("annotate", first, built(tmp_path / "changed", step=5, flags=flags))["rows"]
    assert [row["change"] for row in rows if row["change"] != "same"] == ["changed"]


def test_addresses_are_objdumps_and_lines_the_compilers(offline, tmp_path):
    rows = [row["after"] for row in offline.json("annotate", built(tmp_path / "one"))["rows"]]
    dumped = output("objdump", "--disassemble=work", "--no-show-raw-insn", tmp_path / "one" / "work")
    assert [row["address"][2:] for row in rows] == re.findall(r"^ +([0-9a-f]+):", dumped, re.M)
    assert {7, 8, 9} <= {row["line"] for row in rows} and rows[0]["file"].endswith("work.c")
    assert any(row["text"].endswith("<puts@plt>") for row in rows)


def test_without_llvm_the_counts_remain():
    annotation = two_nights(Program(PERFLEDGER_LLVM=""), "armv7", "parse")
    assert "LLVM" in annotation["after"]["note"] and sum(row["after"]["samples"] for row in annotation["rows"]) == 1200


def test_an_unknown_function_lists_the_hottest(offline):
    night = EXAMPLES / "armv7" / "night1"
    assert "parse, transform" in offline.fails(
        "annotate", "--symbol", "nothing", "--symfs", night, night / "regress.perf_data"
    )


def test_a_function_is_found_under_each_of_its_names(offline, tmp_path):
    """Rust tags a crate with a hash, which differs between builds."""
    first, second = (
        built(tmp_path / tag, f'long work(long) __asm__("_RNvCs{tag}_5crate4work");', name=f"_RNvCs{tag}_5crate4work")
        for tag in ("1234abcdefg", "9876abcdefg")
    )
    for words in ([], ["--symbol", "work"], ["--symbol", "crate::work"], ["--symbol", "_RNvCs9876abcdefg_5crate4work"]):
        annotation = offline.json("annotate", *words, first, second)
        assert annotation["same_code"], words
        assert [sum(row[side]["samples"] for row in annotation["rows"]) for side in ("before", "after")] == [1, 1]


def test_a_side_without_symbols_is_called_unresolved(offline, tmp_path):
    bare = shutil.copy(EXAMPLES / "armv7/night1/regress.perf_data", tmp_path)
    text = offline.run("annotate", "--symbol", "transform", bare, EXAMPLES / "armv7/night2/regress.perf_data").stdout
    assert text.startswith("before: unknown, since the samples in the function's binary are unresolved.\n")
