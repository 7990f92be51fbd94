"""Comparisons that look inside functions give the same answers for recordings and for stored runs."""

import re

import pytest

from support.inlining import CALLED, OTHERS, PERIOD, SOURCE, Optimised, line_of
from support.peers import output, tool
from support.recording import Recording
from support.runs import ingest

OWN_LINE = line_of("found +=")
EACH_OTHER = 400


def night(folder, called=False, own=600, hashing=600, first_other=EACH_OTHER, flags=()):
    """`hashing` samples are in `mix`, within `hash`, which `intern` calls or inlines."""
    built = Optimised(folder, *flags, *[CALLED] * called)
    hasher = next(name for name in built.functions if name.startswith("hash")) if called else "intern"
    samples = {built.address("intern", line=OWN_LINE): own, built.address(hasher, "mix"): hashing}
    return built.record(samples | {built.functions[OTHERS[0]][0]: first_other}, EACH_OTHER)


@pytest.fixture(params=["recordings", "stored"])
def compare(request, perfledger, tmp_path):
    def run(before, after):
        recordings = night(tmp_path / "1", **before), night(tmp_path / "2", **after)
        words = ["diff", *recordings]
        if request.param == "stored":
            for order, recording in enumerate(recordings, 1):
                ingest(perfledger, recording.parent, order)
            words = ["diff", "--test", "app", "bot@1", "bot@2"]
        test = perfledger.json(*words)["tests"][0]
        rows = {row["name"].split(".")[0]: row for row in test["events"][0]["symbols"]}
        return test, rows, perfledger.run(*words).stdout

    return run


def verdicts(rows):
    return {name: row["verdict"] for name, row in rows.items() if row["verdict"] != "unchanged"}


def test_the_culprit_names_the_innermost_callee_and_its_line(compare):
    test, rows, text = compare({}, {"hashing": 1800})
    place = {key: test["culprit"][key] for key in ("name", "inlined", "line")}
    assert (place["name"], place["inlined"], place["line"].split(":")[0]) == ("intern", "mix", "mix.h")
    assert rows["intern"]["line"] == place["line"]
    assert f"in inlined mix at {place['line']})" in text


def test_a_line_of_the_function_itself_is_named(compare):
    culprit = compare({}, {"own": 1800})[0]["culprit"]
    assert (culprit.get("inlined"), culprit["line"]) == (None, f"string.c:{OWN_LINE}")


def test_a_change_that_is_spread_has_no_place(compare):
    culprit = compare({}, {"own": 1200, "hashing": 1200})[0]["culprit"]
    assert culprit["name"] == "intern"
    assert not {"inlined", "line"} & set(culprit)


@pytest.mark.parametrize("called_first", [True, False])
def test_a_change_of_inlining_is_no_regression(compare, called_first):
    test, rows, _ = compare({"called": called_first}, {"called": not called_first})
    assert (test["verdict"], verdicts(rows)) == ("unchanged", {})
    assert [rows[name][side] for name in ("hash", "intern") for side in ("before", "after")] == [600 * PERIOD] * 4
    assert f"The {'later' if called_first else 'earlier'} side inlines hash" in test["notes"][0]


def test_samples_that_blur_into_the_host_are_no_regression(compare):
    test, rows, _ = compare({"called": True}, {"own": 950, "hashing": 250})
    assert (test["verdict"], verdicts(rows)) == ("unchanged", {})
    assert rows["intern"]["finding"] == "moved"


def test_a_function_that_slows_as_it_is_inlined_is_blamed(compare):
    test, rows, _ = compare({"called": True}, {"hashing": 1500})
    assert verdicts(rows) == {"hash": "regressed"}
    assert (test["culprit"]["ratio"], test["culprit"]["inlined"]) == (2.5, "mix")


def test_an_inlined_function_does_not_cancel_another_regression(compare):
    """By the totals alone, the cost that `hash` lost fits what the other function gained."""
    _, rows, _ = compare({"called": True}, {"own": 450, "hashing": 600, "first_other": EACH_OTHER + 600})
    assert verdicts(rows)[OTHERS[0]] == "regressed"


def test_annotate_follows_the_function_into_its_host(perfledger, tmp_path):
    for order, called in enumerate([True, False], 1):
        ingest(perfledger, night(tmp_path / str(order), called).parent, order)
    division = perfledger.json("annotate", "--by", "inline", "--symbol", "hash", "bot@1", "bot@2")
    assert [division[side]["samples"] for side in ("before", "after")] == [600, 600]


def test_a_step_keeps_its_place(perfledger, tmp_path):
    for order in range(1, 13):
        ingest(perfledger, night(tmp_path / str(order > 8), own=(1800 if order > 8 else 600) + order % 3).parent, order)
    [step] = perfledger.json("regressions")
    assert step["culprits"][0]["line"] == f"string.c:{OWN_LINE}"
    assert f"at string.c:{OWN_LINE}" in perfledger.run("regressions").stdout


def test_two_functions_that_stay_do_not_cancel(compare):
    _, rows, _ = compare(
        {"called": True},
        {"called": True, "hashing": 60, "first_other": EACH_OTHER + 540, "flags": ["-falign-functions=64"]},
    )
    assert verdicts(rows) == {"hash": "improved", OTHERS[0]: "regressed"}


def test_pprof_places_a_stored_stack_at_the_functions_own_lines(perfledger, tmp_path):
    built = Optimised(tmp_path / "1")
    (inlined, _), own = built.frames("intern")[built.functions["intern"][0]]
    assert inlined == "hash"
    callers = [built.address("interpret", "mix") + 2]
    ingest(perfledger, built.record({built.address("intern", "mix"): 3}, callers=callers).parent, 1)
    perfledger.run("export", "--format", "pprof", "-o", tmp_path / "out.pb.gz", "bot@1")
    traces = output(tool("go"), "tool", "pprof", "-traces", "-lines", "-symbolize=none", tmp_path / "out.pb.gz")
    assert re.findall(r"(intern) \S*/(\S+:\d+)", traces) == [own]


def test_no_line_is_named_where_only_one_side_folds_twins(offline, tmp_path):
    """The folded code has the lines of one twin, which need not be the one that slowed."""
    twin = "unsigned twin_%s(unsigned x) { while (table[3]) x = x * 23 + table[%d]; return x; }\n"
    recordings = []
    for side, index, samples in ("1", 4, {"twin_a": 1200}), ("2", 5, {"twin_a": 900, "twin_b": 900}):
        flags = ["-ffunction-sections", "-fvisibility=protected", "-Wl,--icf=all,--ignore-function-address-equality"]
        built = Optimised(
            tmp_path / side, *flags, compiler="clang", source=SOURCE + twin % ("a", 4) + twin % ("b", index)
        )
        assert (built.functions["twin_a"] == built.functions["twin_b"]) == (side == "1")
        hits = {built.functions[name][0]: count for name, count in samples.items()}
        recordings.append(built.record(hits, EACH_OTHER))
    culprit = offline.json("diff", *recordings)["tests"][0]["culprit"]
    assert ({culprit["name"], *culprit["aliases"]}, culprit.get("line")) == ({"twin_a", "twin_b"}, None)
    assert "Only one side folds" in offline.run("annotate", "--by", "line", "--symbol", "twin_a", *recordings).stdout
    (alias,) = culprit["aliases"]
    assert f"after:  {alias} " in offline.run("annotate", "--symbol", alias, *recordings).stdout
    for name in "twin_a", "twin_b":
        division = offline.json("annotate", "--by", "loop", "--exact", "--symbol", name, *recordings)
        assert (division["before"]["samples"], division["after"]["samples"]) == (1200, 900)
        assert "Only one side folds" in division["notes"][-1]


OLD_WAY = "unsigned old_way(unsigned x) { while (table[3]) x = x * 23 + table[4]; return x; }\n"
INTERN = "__attribute__((noinline)) unsigned intern"  # Without old_way, it starts on that one's line.


def judged_rows(comparison):
    return {row["name"]: row for row in comparison["tests"][0]["events"][0]["symbols"]}


@pytest.mark.parametrize("is_removed", [True, False], ids=["removed", "added"])
@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_debug_information_rules_out_a_move_with_an_unrelated_function(offline, tmp_path, flag, is_removed):
    one = Optimised(tmp_path / "1", flag, source=SOURCE.replace(INTERN, OLD_WAY + INTERN))
    other = Optimised(tmp_path / "2", flag, source=SOURCE.replace("i * j", "i * j * j"))
    recordings = [
        one.record({one.functions["old_way"][0]: 600, one.functions["intern"][0]: 300}, EACH_OTHER),
        other.record({other.functions["intern"][0]: 900}, EACH_OTHER),
    ]
    rows = judged_rows(offline.json("diff", *recordings[:: 1 if is_removed else -1]))
    worse, better = ["intern", "old_way"][:: 1 if is_removed else -1]
    assert verdicts(rows) == ({worse: "regressed", better: "improved"} if flag == "-g" else {})


def test_a_new_function_does_not_replace_that_of_another_program(offline, tmp_path):
    extras = {("1", "one"): OLD_WAY, ("2", "two"): OLD_WAY.replace("old_way", "new_way").replace("23", "9001")}
    recordings = []
    for side in "12":
        recording = Recording()
        for pid, program in enumerate(["one", "two"], 1):
            built = Optimised(tmp_path / side / program, source=SOURCE + extras.get((side, program), ""))
            samples = {start: 600 for name, (start, _) in built.functions.items() if name.endswith("_way")}
            built.add_samples(recording, samples, EACH_OTHER, pid=pid)
        recordings.append(recording.write(tmp_path / side / "app.perf_data"))
    assert verdicts(judged_rows(offline.json("diff", *recordings))) == {"new_way": "regressed", "old_way": "improved"}


def test_a_function_that_is_inlined_from_another_file_has_moved(offline, tmp_path):
    """It is not followed, since it may be another static function of that name."""
    before = night(tmp_path / "1", called=True)
    source = SOURCE.replace("static HASH", '#line 1 "hash.h"\nstatic HASH')
    built = Optimised(tmp_path / "2", source=source)
    after = built.record({built.address("intern", "intern"): 600, built.address("intern", "mix"): 600}, EACH_OTHER)
    rows = judged_rows(offline.json("diff", before, after))
    assert (verdicts(rows), rows["intern"]["finding"]) == ({}, "moved")


def test_inlining_is_followed_in_each_of_two_builds_of_one_program(offline, tmp_path):
    recordings = []
    for side, called in ("1", True), ("2", False):
        recording = Recording()
        for pid, compiler in enumerate(["gcc", "clang"], 1):
            built = Optimised(tmp_path / side / compiler, *[CALLED] * called, compiler=compiler)
            hasher = next(name for name in built.functions if name.startswith("hash")) if called else "intern"
            samples = {built.address("intern", line=OWN_LINE): 600, built.address(hasher, "mix"): 500 * pid}
            built.add_samples(recording, samples, EACH_OTHER, pid=pid)
        recordings.append(recording.write(tmp_path / side / "app.perf_data"))
    [test] = offline.json("diff", *recordings)["tests"]
    rows = test["events"][0]["symbols"]
    assert {(row["ratio"], row["finding"]) for row in rows} == {(1, "within-noise")}
    assert sorted(row["after"] // PERIOD for row in rows if row["name"].startswith("hash")) == [500, 1000]
    assert len({note for note in test["notes"] if "inlines hash" in note}) == 2
