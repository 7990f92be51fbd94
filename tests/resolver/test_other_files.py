"""The file that is found is not quite the one that ran."""

import shutil
import time

import pytest

from support.live import build, main_names, record
from support.peers import output, tool
from support.recording import PAGES, Recording, build_id, functions, totals

BOTH = {"first", "second"}


@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie", "-fno-pie"]], ids=["pie", "fixed"])
@pytest.mark.parametrize("patched_first", [False, True])
def test_patchelf_keeps_the_build_id_but_not_the_layout(offline, tmp_path, flags, patched_first):
    program = build(tmp_path / "app", *flags)
    other = shutil.copy(program, tmp_path / "other")
    output(tool("patchelf"), "--set-rpath", "/x" * 9000, program if patched_first else other)
    recording = record(program)
    shutil.move(other, program)
    assert main_names(offline.json("profile", recording)) == BOTH


def test_a_shifted_debug_file_gives_names_and_lines(offline, tmp_path):
    program = build(tmp_path / "app")
    recording = record(program)
    lines = offline.json("annotate", "--by", "line", recording)["parts"]
    output("objcopy", "--only-keep-debug", "--adjust-vma=0x30", program, tmp_path / "app.debug")
    output("strip", program)
    assert main_names(offline.json("profile", recording)) == BOTH
    assert offline.json("annotate", "--by", "line", recording)["parts"] == lines


@pytest.mark.parametrize("prefix", ["", "aarch64-linux-gnu-", "arm-linux-gnueabihf-"])
def test_a_symbol_without_a_size_ends_where_the_next_function_starts(offline, tmp_path, prefix):
    source = """__asm__(".text\\n.globl tiny\\n.type tiny, %function\\ntiny: nop; nop; nop; nop");
        __attribute__((noinline, visibility("hidden"))) int hidden(int n) { return n * 77; }
        int shown(int n) { return hidden(n) + 1; }"""
    library = tmp_path / "lib.so"
    flags = ["-O1", "-fno-toplevel-reorder", "-funwind-tables", "-shared", "-nostdlib", "-Wl,--build-id"]
    output(tool(f"{prefix}gcc"), *flags, "-xc", "-", "-o", library, input=source)
    recording = Recording()
    recording.map(1, 1, PAGES, str(library), known_by=build_id(library))
    for name in ("tiny", "hidden", "hidden", "shown"):
        recording.sample(1, 2, PAGES + (functions(library)[name][0] & ~1))
    output(f"{prefix}strip", library)
    assert totals(offline.json("profile", recording.write(tmp_path / "a"))) == {"tiny": 1, "no-symbol": 2, "shown": 1}


@pytest.fixture
def without_ids(tmp_path):
    """A program and a compressed recording of it, which has no build ids."""
    program = build(tmp_path / "run" / "app")
    time.sleep(0.1)
    return program, record(program, "-z")


def test_an_untouched_file_is_proven(offline, without_ids):
    profile = offline.json("profile", without_ids[1])
    assert main_names(profile) == BOTH
    assert not [note for note in profile["notes"] if "app" in note]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_rebuilt_file_is_not_believed(offline, without_ids, tmp_path, in_place):
    program, recording = without_ids
    rebuilt = build(tmp_path / "new" if in_place else program, first="never")
    if in_place:
        program.write_bytes(rebuilt.read_bytes())
    profile = offline.json("profile", recording)
    assert main_names(profile) == {"build-id-mismatch"}
    assert "since it ran" in " ".join(profile["notes"])


@pytest.mark.parametrize("command", [["mv"], ["cp", "-p"]], ids=" ".join)
def test_an_older_build_in_its_place_is_not_believed(offline, tmp_path, command):
    older = build(tmp_path / "older", first="never")
    program = build(tmp_path / "app")
    recording = record(program, "-z")
    time.sleep(0.1)
    output(*command, older, program)
    assert main_names(offline.json("profile", recording)) == {"build-id-mismatch"}


def test_a_copy_is_used_and_the_profile_says_that_nothing_proves_it(offline, without_ids, tmp_path):
    copy = shutil.copytree(tmp_path / "run", tmp_path / "copy")
    shutil.rmtree(tmp_path / "run")
    profile = offline.json("profile", "--symfs", copy, copy / "app.perf_data")
    assert main_names(profile) == BOTH
    assert "no build id for app, and nothing else proves" in " ".join(profile["notes"])
