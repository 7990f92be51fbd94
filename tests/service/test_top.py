"""The hottest functions over a whole suite."""

import random

import pytest

from support.event_recording import PERIOD, USUAL, EventRecording, write_kallsyms
from support.programs import Compiled
from support.recording import SYSROOT, costing
from support.runs import NIGHTS, ingest, report, write

PARTS = ("other_functions", "below_threshold", "unresolved")


def store(program, folder, *options):
    kallsyms = write_kallsyms(folder.parent / "kallsyms")
    return ingest(program, folder, 1, "--symfs", SYSROOT, "--kallsyms", kallsyms, *options)["run"]


def store_events(program, folder, **recordings):
    for test, recording in recordings.items():
        recording.write(folder / "night" / f"{test}.perf_data")
    return store(program, folder / "night")


def column(top, key):
    return [(row["name"], row[key]) for row in top["functions"]]


@pytest.mark.parametrize("seed", range(3))
def test_it_adds_up_what_was_recorded(perfledger, tmp_path, seed):
    chance = random.Random(seed)
    tests = {
        f"t{n}": {name: chance.randint(1, 60) for name in chance.sample(list(USUAL), chance.randint(1, 4))}
        for n in range(9)
    }
    for test, samples in tests.items():
        costing(tmp_path / "night" / f"{test}.perf_data", **samples)
    top = perfledger.json("top", store(perfledger, tmp_path / "night"))

    total = sum(sum(samples.values()) for samples in tests.values())
    assert (top["tests"], top["samples"], top["period"], top["unit"]) == (9, total, 1000 * total, "ns")
    assert sum(row["samples"] for row in top["functions"]) == total
    assert top["functions"] == sorted(top["functions"], key=lambda row: -row["period"])
    for row in top["functions"]:
        own = {test: samples[row["name"]] for test, samples in tests.items() if row["name"] in samples}
        assert (row["samples"], row["tests"]) == (sum(own.values()), len(own))
        assert row["share"] == pytest.approx(sum(own.values()) / total)
        assert row["mean_share"] == pytest.approx(sum(own[test] / sum(tests[test].values()) for test in own) / 9)
        assert own[row["costliest_test"]["name"]] == row["costliest_test"]["samples"] == max(own.values())


def test_one_long_test_is_pointed_out_and_can_be_weighed_like_the_others(perfledger, tmp_path):
    costing(tmp_path / "night/long.perf_data", parse=970)
    for number in range(3):
        costing(tmp_path / f"night/short{number}.perf_data", emit=10)
    run = store(perfledger, tmp_path / "night")
    assert column(perfledger.json("top", run), "share") == [("parse", 0.97), ("emit", 0.03)]
    assert column(perfledger.json("top", "--sort", "mean-share", run), "mean_share") == [
        ("emit", 0.75),
        ("parse", 0.25),
    ]
    assert "long alone is 97.0% of the cost" in perfledger.run("top", run).stdout
    evenly = perfledger.run("top", "--sort", "mean-share", run).stdout
    assert "all tests weigh the same" in evenly and "alone" not in evenly


def test_nothing_is_lost_beyond_the_limit_the_threshold_or_the_symbols(perfledger, tmp_path):
    recording = EventRecording().work(checksum=1 / 400).sample(50, 0x7000_0000, 2, 0)
    run = store_events(perfledger, tmp_path, a=recording, b=recording)
    top = perfledger.json("top", "--limit", 1, run)
    assert (column(top, "samples"), top["function_count"]) == ([("parse", 3200)], 3)
    assert [top[part]["samples"] for part in PARTS] == [4000, 2, 100] and top["samples"] == 7302
    for key in ("share", "mean_share"):
        assert top["functions"][0][key] + sum(top[part][key] for part in PARTS) == pytest.approx(1)
    text = perfledger.run("top", "--limit", 1, run).stdout
    assert all(label in text for label in ("(2 more functions", "(below the threshold)", "(unresolved)"))


def test_different_events_are_never_added(perfledger, tmp_path):
    run = store_events(
        perfledger,
        tmp_path,
        plain=EventRecording("instructions:u", "cycles:u").work(0.2).work(0.1, 1),
        hybrid=EventRecording("cpu_atom/cycles/u", "cpu_core/cycles/u").work(0.1).work(0.1, 1),
        clock=EventRecording("cpu-clock:u").work(0.4),
        counted1=EventRecording("instructions:u").work(0.1),
        counted2=EventRecording("instructions:u").work(0.1),
    )
    top = perfledger.json("top", run)
    assert (top["event"], top["tests"], top["period"], top["notes"]) == ("cycles:u", 2, 1200 * PERIOD, [])
    assert [row["test"] for row in top["left_out"]] == ["clock", "counted1", "counted2"]
    assert {row["name"]: row["tests"] for row in top["events"]} == {
        "cycles:u": 2,
        "cpu-clock:u": 1,
        "instructions:u": 3,
    }
    text = perfledger.run("top", run).stdout
    assert "clock: it has no samples of cycles:u" in text and "instructions:u (3 tests)" in text
    assert perfledger.json("top", "--event", "instructions", run)["samples"] == 1600
    assert "only of cpu-clock:u, " in perfledger.fails("top", "--event", "branch-misses", run)


def test_it_says_when_tests_were_recorded_unevenly(perfledger, tmp_path):
    run = store_events(
        perfledger,
        tmp_path,
        both=EventRecording("cycles").work(0.1).kernel(500),
        lossy=EventRecording("cycles").work(0.1).lose(300),
        user=EventRecording("cycles:u").work(0.1),
    )
    top = perfledger.json("top", run)
    assert column(top, "samples")[:2] == [("do_fault", 500), ("parse", 480)]
    coverage, missed = top["notes"]
    assert "1 of the 3 tests, only user code" in coverage and "1 of the 3 tests" in missed and "missed" in missed
    assert f"{coverage}\n{missed}" in perfledger.run("top", run).stdout


def test_namesakes_in_other_programs_stay_apart_and_copies_add_up(perfledger, tmp_path):
    night = tmp_path / "night"
    first, second = (Compiled(night / str(salt) / "a.out", salt) for salt in (3, 7))
    for test, program, count in (("a", first, 10), ("b", first, 20), ("c", second, 5)):
        program.record(night / f"{test}.perf_data", main=count)
    rows = perfledger.json("top", ingest(perfledger, night)["run"])["functions"]
    assert [(row["name"], row["samples"], row["tests"], row["costliest_test"]["name"]) for row in rows] == [
        ("main", 30, 2, "b"),
        ("main", 5, 1, "c"),
    ]


def test_at_one_order_shards_add_tests_and_a_repeat_counts_once(perfledger, tmp_path):
    for shard, (test, count) in enumerate([("a", 30), ("b", 20), ("a", 10)]):
        costing(tmp_path / str(shard) / f"{test}.perf_data", emit=count)
        store(perfledger, tmp_path / str(shard), "--merge", "append")
    assert column(perfledger.json("top", "bot@1"), "samples") == [("emit", 30)]
    assert perfledger.json("top", 2)["samples"] == 20


def test_a_failed_profile_is_named(perfledger, tmp_path):
    costing(tmp_path / "night/good.perf_data", emit=10)
    write(tmp_path / "night/broken.perf_data", b"PERFILE2 cut short")
    (omission,) = perfledger.json("top", store(perfledger, tmp_path / "night"))["left_out"]
    assert omission["test"] == "broken" and "its profile failed" in omission["reason"]


def test_bad_requests_get_a_clear_error(perfledger, tmp_path):
    perfledger.run("ingest", write(tmp_path / "report.json", report()))
    ingest(perfledger, NIGHTS[1], 2)
    assert "has no profiles" in perfledger.fails("top", 1)
    assert "there is no run" in perfledger.fails("top", 9)
    assert "--sort" in perfledger.fails("top", "--sort", "name", 2, status=2)
    assert "--limit" in perfledger.fails("top", "--limit", -1, 2, status=2)
