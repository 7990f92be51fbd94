"""A function's cost by inlined call, line and loop."""

import collections
import os
import pty
import random
import re

import pytest

from support.inlining import MAIN, PERIOD, SOURCE, TRIPLES, Optimised, Steps, line_of
from support.peers import output


def parts(program, by, symbol, *recordings):
    return program.json("annotate", "--by", by, "--symbol", symbol, *recordings)


def samples_of(division, side="after"):
    return {part["name"]: part["samples"][side] for part in division["parts"] if part["samples"][side]}


def sampled_everywhere(built, function, seed=1):
    generator = random.Random(seed)
    return {address: generator.randint(1, 9) for address in built.instructions(function)}


@pytest.mark.parametrize("flags", [(), ("-flto",), ("-gdwarf-4",)], ids=["plain", "lto", "dwarf4"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("machine", TRIPLES)
def test_costs_agree_with_addr2line(offline, tmp_path, machine, compiler, flags):
    built = Optimised(tmp_path, *flags, compiler=compiler, machine=machine)
    for function in ("intern", "interpret"):
        samples = sampled_everywhere(built, function)
        by_inline, by_line = collections.Counter(), collections.Counter()
        for address, [(name, place), *_] in built.frames(function).items():
            by_inline[name] += samples[address]
            by_line["(no line)" if place.endswith((":0", ":?")) else place] += samples[address]
        recording = built.record(samples)
        assert "mix" in by_inline
        assert samples_of(parts(offline, "inline", function, recording)) == by_inline
        assert samples_of(parts(offline, "line", function, recording)) == by_line


@pytest.mark.parametrize("compression", ["zlib", "zstd"])
def test_compressed_debug_sections_are_read(offline, tmp_path, compression):
    built = Optimised(tmp_path)
    recording = built.record(sampled_everywhere(built, "intern"))
    plain = parts(offline, "inline", "intern", recording)
    output("objcopy", f"--compress-debug-sections={compression}", built.path)
    assert parts(offline, "inline", "intern", recording) == plain
    assert set(samples_of(plain)) == {"intern", "hash", "mix"}


def test_the_part_that_changed_most_comes_first(offline, tmp_path):
    built = Optimised(tmp_path)
    own, mix = built.address("intern", "intern"), built.address("intern", "mix")
    before, after = built.record({own: 90, mix: 10}, name="before"), built.record({own: 85, mix: 40}, name="after")
    first, second, outer = parts(offline, "inline", "intern", before, after)["parts"]
    assert [first[key] for key in ("name", "before", "after", "difference")] == [
        "mix",
        *(PERIOD * n for n in (10, 40, 30)),
    ]
    assert (second["name"], second["difference"]) == ("intern", -5 * PERIOD)
    assert (outer["name"], outer["after"], outer["inclusive"]["after"]) == ("hash", 0, 40 * PERIOD)


def test_lines_that_an_edit_shifted_still_pair(offline, tmp_path):
    shifted = SOURCE.replace("volatile unsigned table", "\n" * 7 + "volatile unsigned table")
    builds = Optimised(tmp_path / "before"), Optimised(tmp_path / "after", source=shifted)
    division = parts(offline, "line", "intern", *(each.record(sampled_everywhere(each, "intern")) for each in builds))
    assert {part["difference"] for part in division["parts"]} == {0}
    line = line_of("found +=")
    assert {part["name"]: part["earlier_name"] for part in division["parts"]}[
        f"string.c:{line + 7}"
    ] == f"string.c:{line}"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("machine", TRIPLES)
def test_loops_nest_and_need_no_debug_information(offline, tmp_path, machine, compiler):
    built = Optimised(tmp_path, compiler=compiler, machine=machine)
    nested = built.addresses("intern", line=line_of("found +="))
    handlers = built.addresses("interpret", "mix") + built.addresses("interpret", line=line_of("/* handler"))
    recording = built.record(dict.fromkeys(nested + handlers, 1))
    output(built.objdump.replace("objdump", "strip"), "-g", built.path)

    def depths(function):
        division = parts(offline, "loop", function, recording)
        assert not division["notes"]
        return [name.split()[1].count(".") + 1 for name in samples_of(division) if name.startswith("loop")]

    assert max(depths("intern")) == 2
    # Only the jump table leads to the handlers.
    assert set(depths("interpret")) == {1, 2}


def pairs_of(division):
    return {(part["samples"]["before"], part["samples"]["after"]) for part in division["parts"]} - {(0, 0)}


EDITS = {
    "inserted": "axbc",
    "inserted first": "xabc",
    "inserted, with other constants": "yabc",
    "removed": "ac",
    "reordered": "bac",
    "reversed": "cba",
    "nested": "a(b)c",
    "rewritten and shifted": "  aBc",
}


@pytest.mark.parametrize("has_lines", [True, False], ids=["lines", "stripped"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("plan", EDITS.values(), ids=EDITS)
def test_a_loop_is_followed_through_an_edit(offline, tmp_path, plan, compiler, has_lines):
    builds = [Steps(tmp_path / name, each, compiler=compiler) for name, each in (("before", "abc"), ("after", plan))]
    recordings = [built.record(built.samples()) for built in builds]
    for built in [] if has_lines else builds:
        output("strip", "-g", built.path)
    assert pairs_of(parts(offline, "loop", "intern", *recordings)) == Steps.pairs(*builds)


def test_a_removed_loop_is_not_taken_for_an_unlike_new_one(offline, tmp_path):
    builds = Steps(tmp_path / "before", "abc"), Steps(tmp_path / "after", "bcz")
    division = parts(offline, "loop", "intern", *(built.record(built.samples()) for built in builds))
    assert pairs_of(division) == Steps.pairs(*builds)


@pytest.mark.parametrize(
    ("compiler", "flag"), [("gcc", "-g"), ("gcc", "-g1"), ("gcc", "-flto"), ("gcc", "-gdwarf-4"), ("clang", "-g")]
)
@pytest.mark.parametrize("plan", ["  abc", " axbc", "ac", "acb", "  aBc", " zaBc"])
def test_lambdas_are_apart_and_followed_through_an_edit(offline, tmp_path, plan, compiler, flag):
    before, after = (
        Steps(tmp_path / name, each, flag, compiler=compiler, as_lambdas=True)
        for name, each in (("before", "abc"), ("after", plan))
    )
    division = parts(offline, "inline", "intern", *(built.record(built.samples()) for built in (before, after)))
    assert pairs_of(division) == Steps.pairs(before, after)
    # With -g1, only the body has a line.
    assert {name.split()[-1]: count for name, count in samples_of(division).items()} == {
        f"(string.c:{line - (flag != '-g1')})": Steps.COUNTS[step] for step, line in after.lines.items()
    }


FOLDS = """extern "C" { volatile unsigned table[256]; unsigned interpret(const unsigned char *code) { return *code; } }
template <class Step> static inline __attribute__((always_inline)) unsigned fold(unsigned h, Step step)
{
    return step(h) / table[h & 7];
}
extern "C" __attribute__((noinline)) unsigned intern(const char *text, int h)
{
    /* new */
    h = fold(h, [](unsigned h) { return h * table[1]; });
    return fold(h, [](unsigned h) { return h % table[2] + table[3]; });
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_new_lambda_moves_no_cost_between_a_templates_instances(offline, tmp_path, compiler):
    edited = FOLDS.replace("/* new */", "h = fold(h, [](unsigned h) { return h + table[4]; });")
    main = f"""extern "C" {{ {MAIN.replace("(void *)", "(unsigned char *)")} }}"""
    recordings = []
    for name, source in {"before": FOLDS, "after": edited}.items():
        built = Optimised(tmp_path / name, "-xc++", "-fno-exceptions", compiler=compiler, source=source, main=main)
        hot_call = f"string.c:{line_of('h * table[1]', source)}"
        in_hot_fold = [
            address
            for address, frames in built.frames("intern").items()
            if [place for _, place in frames] == ["string.c:4", hot_call]
        ]
        recordings.append(built.record({in_hot_fold[0]: 50}))
    division = parts(offline, "inline", "intern", *recordings)
    assert pairs_of(division) == {(50, 50)}
    (name,) = samples_of(division)
    assert "fold<" in name and not re.search(r"\$_\d", name)


def test_the_headline_names_the_slowed_lambda_after_a_short_name(offline, tmp_path):
    built = Steps(tmp_path, "abc", "-Wl,--no-export-dynamic", as_lambdas=True)
    mangled = "_ZN5Table6internISt5tupleIJ" + "".join(f"18Some_long_type_n{n:02}" for n in range(20)) + "EEEEjPKci"
    usual = dict.fromkeys(built.samples(), 300)
    slowed = usual | {built.sampled["b"]: 1500}
    recordings = [built.record(each, others=300, name=name) for name, each in (("a", usual), ("b", slowed))]
    built.rename(intern=mangled)
    whole, line = output("c++filt", mangled).strip(), built.lines["b"]
    place = f"in inlined operator() (string.c:{line - 1}) at string.c:{line}"
    headline, *rest = offline.run("diff", *recordings).stdout.splitlines()
    assert headline == f"b regressed in unsigned int Table::intern<…>(…) (+133.3%, code unchanged, {place})."
    assert any(row.endswith(f"{whole}, {place}") for row in rest)
    assert offline.json("diff", *recordings)["tests"][0]["culprit"]["name"] == whole


@pytest.mark.parametrize("by", ["inline", "line", "loop"])
def test_exact_divides_one_clone(offline, tmp_path, by):
    built = Optimised(tmp_path)
    first, second = built.address("intern", "mix"), built.address("interpret", "mix")
    old, new, one = (
        built.record(samples, name=name)
        for name, samples in {"old": {first: 3, second: 50}, "new": {first: 7, second: 90}, "one": {second: 40}}.items()
    )
    built.rename(intern="f.constprop.0", interpret="f.constprop.1")

    def totals(*words):
        division = offline.json("annotate", "--by", by, "--symbol", "f.constprop.0", *words)
        assert sum(samples_of(division).values()) == division["after"]["samples"]
        return division["name"], division["before"] and division["before"]["samples"], division["after"]["samples"]

    assert totals(old, new) == ("f", 53, 97)
    assert totals("--exact", new) == ("f.constprop.0", None, 7)
    assert totals("--exact", old, new) == ("f.constprop.0", 3, 7)
    assert totals("--exact", one, new) == ("f.constprop.0", 0, 7)
    assert totals("--exact", old, one) == ("f.constprop.0", 3, 0)


def test_without_debug_information_the_note_says_what_to_do(offline, tmp_path):
    built = Optimised(tmp_path, "-g0")
    division = parts(offline, "line", "intern", built.record({built.functions["intern"][0]: 4}))
    assert samples_of(division) == {"(no line)": 4}
    assert "Build with -g" in division["notes"][0]


@pytest.fixture
def one_hot_row(tmp_path):
    built = Optimised(tmp_path)
    hot = built.address("intern", line=line_of("found +="))
    return built.record({address: 5000 if address == hot else 1 for address in built.instructions("intern")})


def test_folded_rows_keep_their_samples(offline, one_hot_row):
    whole, folded = (offline.json("annotate", *options, one_hot_row) for options in ([], ["--hot"]))
    assert len(folded["rows"]) <= 7 < len(whole["rows"])
    assert sum(row["after"]["samples"] for row in folded["rows"]) == whole["after"]["samples"]


@pytest.mark.parametrize(("options", "folds"), [([], True), (["--all"], False)])
def test_a_terminal_gets_folded_rows(offline, one_hot_row, options, folds):
    ours, theirs = pty.openpty()
    with offline.start("annotate", *options, one_hot_row, stdout=theirs) as process:
        assert process.wait(60) == 0
    assert (b"cold rows" in os.read(ours, 1 << 16)) == folds
    os.close(ours)
    os.close(theirs)
    assert "cold rows" not in offline.run("annotate", one_hot_row).stdout


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_source_text_comes_from_another_checkout(offline, one_hot_row, tmp_path, line_end):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    (checkout / "string.c").write_text("\ufeff" + SOURCE.replace("255];", "255]; \x1b[2J"), newline=line_end)
    first = offline.json("annotate", "--by", "line", "--source", checkout, one_hot_row)["parts"][0]
    assert first["source"] == "found += table[(h + i * j) & 255]; \x1b[2J"
    listing = offline.run("annotate", "--source", checkout, one_hot_row).stdout
    assert "found += table[" in listing
    assert "\x1b" not in listing


def test_a_folder_without_the_source_is_reported(offline, one_hot_row, tmp_path):
    (tmp_path / "empty").mkdir()
    assert (
        "none of the function's source" in offline.run("annotate", "--source", tmp_path / "empty", one_hot_row).stderr
    )
    assert "no such folder" in offline.fails("annotate", "--source", tmp_path / "absent", one_hot_row)
