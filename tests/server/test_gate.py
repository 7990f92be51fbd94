"""Speed and size, the choice of metrics, and what fails --fail-on-regression, in every interface."""

import json
import math

import pytest

from support.nights import Nights, by_name, faster_machine_tonight, speed_and_size, spike_tonight
from support.recording import SYSROOT, costing
from support.runs import write


def gate(program, *words, status):
    return program.run("diff", "--fail-on-regression", *words, status=status)


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def test_speed_and_size_get_separate_verdicts(perfledger, nights):
    speed_and_size(nights)
    diff = perfledger.json("diff", "bot@12")
    assert {test["name"]: (test["verdict"], test["speed"], test["size"]) for test in diff["tests"]} == {
        "both": ("regressed", "improved", "regressed"),
        "slower": ("regressed", "regressed", "unchanged"),
        "compiles": ("regressed", "regressed", "unchanged"),
        "steady": ("unchanged", "unchanged", "unchanged"),
    }
    lines = perfledger.run("diff", "bot@12").stdout.splitlines()
    assert lines[0] == "Speed: 2 regressed, 1 improved; size: 1 regressed, among 4 tests."
    assert [lines[lines.index(title) + 2].split()[-2:] for title in ("Regressed in size", "Improved in speed")] == [
        ["code_size", "both"],
        ["execution_time", "both"],
    ]
    headline = perfledger.run("diff", "--markdown", "--test", "both", "bot@12").stdout.splitlines()[2]
    assert headline == "`both` **improved** in speed; its size **regressed**."


def test_only_the_chosen_metrics_are_judged(perfledger, server, nights):
    speed_and_size(nights)
    for metrics, regressed in {
        ("size",): {"both"},
        ("speed",): {"slower", "compiles"},
        ("execution_time", "code_size"): {"both", "slower"},
    }.items():
        diff = json.loads(
            gate(perfledger, "--json", *(f"--metric={name}" for name in metrics), "bot@12", status=3).stdout
        )
        assert {test["name"] for test in diff["tests"] if test["verdict"] == "regressed"} == regressed
        query = "&".join(f"metric={name}" for name in metrics)
        assert server.get(f"/api/v1/runs/bot@12/comparison?{query}").json == diff
    gate(perfledger, "--metric", "speed", "--test", "both", "bot@12", status=0)
    assert "a measure to compare" in gate(perfledger, "--metric", "score", "bot@12", status=4).stderr

    names = "execution_time, compile_time, score, mem_bytes, code_size, profile_cycles, profile_time, speed and size"
    assert names in perfledger.fails("diff", "--metric", "speed", "--metric", "hash", "bot@12")
    assert names in server.get("/api/v1/runs/bot@12/comparison?metric=time", 400).json["error"]


def test_submit_chooses_metrics_too(perfledger, server, nights):
    perfledger.env["PERFLEDGER_TOKEN"] = server.token()
    nights.add(8, lambda order: {name: {"execution_time": nights.noisy(1), "code_size": 100} for name in "tu"})
    night = nights.write({name: {"execution_time": nights.noisy(1), "code_size": 150} for name in "tu"})
    words = ["submit", "--fail-on-regression", "--merge", "replace", server.url, night]
    assert perfledger.run(*words, "--metric", "speed").stdout.startswith("No change beyond noise among 2 tests.")
    assert perfledger.run(*words, "--metric", "size", status=3).stdout.startswith("Size: 2 regressed")
    assert "no metric a&b" in perfledger.fails(*words, "--metric", "a&b")


def test_what_does_not_gate_is_shown_and_passes(perfledger, server, nights):
    speed_and_size(nights)
    for metric in ("code_size", "compile_time"):
        perfledger.run("suite", "set", "nts", "--metric", metric, "--gate", "no")
    assert "the test slower regressed" in gate(perfledger, "bot@12", status=3).stderr

    perfledger.run("mute", "slower", "--machine", "bot")
    lines = gate(perfledger, "bot@12", status=0).stdout.splitlines()
    assert lines[0].endswith("3 regressed tests fail no gate.")
    notes = {line.split()[5]: " ".join(line.split()[6:]) for line in lines if line.lstrip().startswith("+")}
    assert notes == {"compiles": "does not gate", "slower": "muted", "both": "does not gate"}
    slower = by_name(perfledger.json("diff", "bot@12")["tests"])["slower"]
    assert (slower["verdict"], slower["muted"], slower["fails_gate"]) == ("regressed", True, False)

    form = {"input_data": (nights.folder / "bot-12.json").read_text(), "merge": "replace"}
    results = server.post_form("/db_default/v4/nts/submitRun", form).json["test_results"][0]["results"]
    assert [(name, status) for name, _, status in results if status not in (None, "UNCHANGED_PASS")] == [
        ("both.execution_time", "IMPROVED")
    ]


def test_an_unconfirmed_jump_is_listed_with_advice_and_passes(perfledger, server, nights):
    spike_tonight(nights)
    diff = server.get("/api/v1/runs/bot@31/comparison?detail=findings").json
    assert [(test["name"], test["verdict"], test["metrics"][0]["finding"]) for test in diff["tests"]] == [
        ("t0", "unchanged", "unconfirmed")
    ]
    assert diff["summary"]["unconfirmed"] == 1
    lines = gate(perfledger, "bot@31", status=0).stdout.splitlines()
    assert lines[0] == "1 unconfirmed among 100 tests."
    assert "run these tests again" in lines[4] and lines[6].endswith(" t0")
    said = gate(perfledger, "--test", "t0", "bot@31", status=0).stdout
    assert said.startswith("t0 shows an unconfirmed jump.") and "run the test again" in said


def test_a_test_on_a_faster_machine_regresses_by_its_adjusted_change(perfledger, nights):
    faster_machine_tonight(nights)
    diff = perfledger.json("diff", "bot@41")
    (metric,) = diff["tests"][0]["metrics"]
    assert (diff["tests"][0]["name"], metric["verdict"]) == ("t0", "regressed")
    assert [metric["ratio"], metric["adjusted"]] == pytest.approx([1.1 / 1.25, 1.1], 0.02)
    assert (diff["summary"]["improved"], diff["summary"]["common_shift"]) == (0, 29)
    for words in ([], ["--test", "t0"]):
        said = gate(perfledger, *words, "bot@41", status=3).stdout
        assert f"{metric['ratio'] - 1:+.1%} {metric['adjusted'] - 1:+.1%}" in " ".join(said.split())
    assert "moved only as all tests did" in perfledger.run("diff", "--test", "t1", "bot@41").stdout


def test_a_new_failure_fails_unless_it_is_muted(perfledger, nights):
    nights.add(2, lambda order: {"t": {"execution_status": int(order == 2)}, "u": {"execution_status": 0}})
    gate(perfledger, "bot@2", status=3)
    perfledger.run("mute", "t")
    assert "t (muted)" in gate(perfledger, "bot@2", status=0).stdout


@pytest.mark.parametrize(
    "before, after, status, why",
    [
        (None, {"t": 1}, 4, "no earlier run"),
        ({"t": 1}, {}, 4, "has no tests"),
        ({}, {"t": 1}, 4, "no earlier run"),
        ({"t": 1}, {"u": 1}, 4, "a measure to compare"),
        ({"t": 1, "u": 1}, {"t": math.inf, "u": 1}, 4, "the test t had no measure"),
        ({"t": math.nan, "u": 1}, {"t": 1, "u": 1}, 4, "the test t had no measure"),
        ({"t": 1, "u": 1}, {"t": math.nan, "u": 9}, 3, "the test u regressed"),
        ({"t": 1, "u": 1}, {"t": [math.nan, 1], "u": 1, "new": 1}, 0, ""),
        ({"t": 1, "u": {"hash": "a"}}, {"t": 1, "u": {"hash": "b"}}, 0, ""),
    ],
)
def test_a_gate_that_cannot_judge_says_why(perfledger, nights, before, after, status, why):
    for tests in (before, after):
        if tests is not None:
            nights.add(1, lambda order: tests)
    done = gate(perfledger, "bot@latest", status=status)
    assert why in done.stderr and "No change" not in done.stdout
    assert perfledger.run("diff", "bot@latest").stdout == done.stdout


def profiled_night(nights, transform=900, **tests):
    folder = nights.folder / str(nights.order + 1)
    costing(folder / "t.data", parse=900, emit=900, checksum=900, transform=transform)
    nights.write({"u": 1, **tests}).rename(folder / "report.json")
    return folder


@pytest.mark.parametrize("times, status", [({}, 4), ({"t": 1}, 0)])
def test_an_unreadable_recording_matters_if_it_is_the_only_measure(perfledger, server, nights, times, status):
    perfledger.env["PERFLEDGER_TOKEN"] = server.token()
    perfledger.run("ingest", "--symfs", SYSROOT, profiled_night(nights, **times))
    torn = profiled_night(nights, **times)
    write(torn / "t.data", b"PERFILE2" + bytes(40))
    done = perfledger.run("submit", "--fail-on-regression", server.url, torn, status=status)
    assert "recording could not be read" in done.stdout


def test_profiles_follow_the_choice_and_the_settings_of_the_main_metric(perfledger, nights):
    perfledger.run("ingest", "--symfs", SYSROOT, profiled_night(nights), profiled_night(nights, transform=2700))
    gate(perfledger, "bot@2", status=3)
    gate(perfledger, "--metric", "speed", "bot@2", status=3)
    assert "transform" not in gate(perfledger, "--metric", "execution_time", "bot@2", status=0).stdout
    time = ["suite", "set", "nts", "--metric", "execution_time"]
    perfledger.run(*time, "--gate", "no")
    assert "does not gate" in gate(perfledger, "bot@2", status=0).stdout
    for threshold, status in (("40%", 3), ("60%", 0)):
        perfledger.run(*time, "--gate", "yes", "--threshold", threshold)
        gate(perfledger, "bot@2", status=status)
