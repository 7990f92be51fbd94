"""Each test is compared with its own latest usable value, past nights in which it was absent or failed."""

import pytest

from support.event_recording import EventRecording, store_nights
from support.nights import Nights, by_name, gate
from support.recording import SYSROOT
from support.runs import write

FAILED = {"execution_time": [0.001], "execution_status": 1}
GAPS = {"absent": None, "failed": FAILED, "not finite": [float("nan")], "without the metric": {"code_size": 100}}


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def add_gap(nights, count, value, others=4):
    def tests_at(_):
        return {name: each for name, each in {**nights.suite(others=others), "t": value}.items() if each}

    nights.add(count, tests_at)


@pytest.mark.parametrize("gap", GAPS)
@pytest.mark.parametrize("level, status", [(2, 3), (1, 0)])
def test_a_gap_hides_no_slowdown_and_makes_none(perfledger, nights, gap, level, status):
    nights.levels([1] * 10)
    add_gap(nights, 2, GAPS[gap])
    nights.levels([level])
    assert gate(perfledger, "bot@13") == status
    comparison = perfledger.json("diff", "bot@13")
    test = by_name(comparison["tests"])["t"]
    assert (comparison["before"]["order"], test["earlier"]["order"]) == ("12", "10")
    assert test["status"] == ("fixed" if gap == "failed" else "passed")
    assert test["metrics"][0]["ratio"] == pytest.approx(level, rel=0.02)
    assert "earlier" not in by_name(comparison["tests"])["other0"]
    assert comparison["notes"] == [
        "One test has no usable value in the earlier run, and is compared with its last before that."
    ]


@pytest.mark.parametrize("gap", ["absent", "failed"])
def test_a_gap_may_be_longer_than_the_history_that_is_read(perfledger, nights, gap):
    nights.levels([1] * 10, others=10)
    add_gap(nights, 140, GAPS[gap], others=10)
    perfledger.run("worker", "--drain")
    nights.levels([1.1], others=10)
    assert gate(perfledger, "bot@151") == 3
    assert by_name(perfledger.json("diff", "bot@151")["tests"])["t"]["earlier"]["order"] == "10"
    for _ in range(5):
        perfledger.run("worker", "--drain")
        nights.levels([1.1], others=10)
    (step,) = perfledger.json("regressions", "--kind", "step")
    assert (step["test"], step["previous_order"], step["order"], step["status"]) == ("t", "10", "151", "confirmed")


def test_an_empty_night_cannot_be_judged_and_is_passed_over(perfledger, nights):
    nights.levels([1] * 10)
    nights.add(1, lambda _: {})
    nights.levels([2])
    assert (gate(perfledger, "bot@11"), gate(perfledger, "bot@12"), gate(perfledger, "bot@11", "bot@12")) == (4, 3, 3)
    assert perfledger.json("diff", "bot@12")["before"]["order"] == "10"


def test_a_night_in_which_everything_fails(perfledger, nights):
    nights.levels([1] * 10)
    nights.add(2, lambda _: dict.fromkeys(nights.suite(), FAILED))
    nights.levels([2])
    assert [gate(perfledger, f"bot@{order}") for order in (11, 12, 13)] == [3, 4, 3]
    assert perfledger.json("diff", "bot@13")["metrics"][0]["geomean"] == pytest.approx(2 ** (1 / 5), rel=0.01)


@pytest.mark.parametrize("gap", [1, 70])
@pytest.mark.parametrize("earlier, status, exit_status", [([1.0], "new-failure", 3), (FAILED, "failing", 0)])
def test_a_failure_after_a_gap_is_new_unless_it_was_known(perfledger, nights, gap, earlier, status, exit_status):
    add_gap(nights, 3, earlier)
    add_gap(nights, gap, None)
    add_gap(nights, 1, FAILED)
    assert by_name(perfledger.json("diff", "bot@latest")["tests"])["t"]["status"] == status
    assert gate(perfledger, "bot@latest") == exit_status


def test_a_new_test_that_fails_is_a_new_failure(perfledger, nights):
    nights.add(1, lambda _: {"a": [1.0], "old": FAILED})
    nights.add(1, lambda _: {"a": [1.0], "old": FAILED, "new": FAILED, "fine": [1.0]})
    statuses = [{test["name"]: test["status"] for test in perfledger.json("diff", f"bot@{n}")["tests"]} for n in (1, 2)]
    assert statuses[0] == {"a": "added", "old": "failing"}
    assert statuses[1] == {"a": "passed", "old": "failing", "new": "new-failure", "fine": "added"}
    assert (gate(perfledger, "bot@1"), gate(perfledger, "bot@2")) == (4, 3)


def test_a_profile_is_compared_with_the_last_that_could_be_read(perfledger, tmp_path):
    store_nights(perfledger, tmp_path, [EventRecording().work(0.25) for _ in range(5)])
    write(tmp_path / "6" / "t.perf_data", b"PERFILE2 and no more")
    EventRecording().work(0.25).write(tmp_path / "6" / "other.perf_data")
    perfledger.run("ingest", "--machine", "bot", "--order", 6, tmp_path / "6")
    store_nights(perfledger, tmp_path, [EventRecording().work(0.25, emit=3)], first=7)
    test = by_name(perfledger.json("diff", "bot@7")["tests"])["t"]
    assert (test["verdict"], test["culprit"]["name"], test["earlier"]["order"]) == ("regressed", "emit", "5")
    assert (gate(perfledger, "bot@6"), gate(perfledger, "bot@7")) == (4, 3)


@pytest.mark.parametrize(
    "value, status",
    [
        ({"execution_time": [float("nan")], "compile_time": [1.0]}, 4),
        ({"execution_time": []}, 4),
        ({"execution_time": [1.0], "compile_time": [float("nan")]}, 0),
        ({"compile_time": [1.0]}, 0),
    ],
)
def test_a_test_that_has_lost_its_measure_cannot_be_judged(perfledger, nights, value, status):
    add_gap(nights, 5, {"execution_time": [1.0], "compile_time": [1.0]})
    add_gap(nights, 1, value)
    assert gate(perfledger, "bot@6") == status
    assert by_name(perfledger.json("diff", "bot@6")["tests"])["t"]["notes"] == [
        "The later run has no finite value."
    ] * bool(status)


def test_a_failure_is_not_cleared_by_a_rerun_that_measures_nothing(perfledger, nights):
    nights.levels([1] * 5)
    add_gap(nights, 1, FAILED)
    nights.send(6, {"t": []}, "--merge", "append")
    assert gate(perfledger, "bot@6") == 4


def test_a_recording_that_is_cut_short_cannot_be_judged(perfledger, tmp_path):
    store_nights(perfledger, tmp_path, [EventRecording().work(0.25)])
    path = EventRecording().work(0.75).write(tmp_path / "2" / "t.perf_data")
    path.write_bytes(path.read_bytes()[:40000])
    perfledger.run("ingest", "--machine", "bot", "--order", 2, "--symfs", SYSROOT, path.parent)
    assert perfledger.json("show", "bot@2")["tests"][0]["incomplete"] and gate(perfledger, "bot@2") == 4


def test_the_headline_counts_only_the_tests_that_ran(perfledger, nights):
    nights.levels([1] * 5)
    nights.add(1, lambda _: {"t": nights.noisy(1), "other0": nights.noisy(1)})
    comment = perfledger.run("diff", "--markdown", "--fail-on-regression", "bot@6").stdout
    assert "but not every test was run" in comment and "among 2 tests. 3 more were not run this time." in comment
