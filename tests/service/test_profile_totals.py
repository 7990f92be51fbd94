"""Stored profiles: the totals that histories follow, and what earlier nights say of a function."""

import pytest

from support.event_recording import PERIOD, EventRecording, store_nights
from support.programs import Compiled
from support.runs import ingest

LITTLE, BIG = "cpu_atom/cycles/", "cpu_core/cycles/"
# Two ways to record the same work.
SWITCHES = {
    "other cores": lambda late: EventRecording(LITTLE, BIG).work(0.2 if late else 0.05).work(0.05 if late else 0.2, 1),
    "lost samples": lambda late: EventRecording().work(0.1).lose(600) if late else EventRecording().work(0.25),
    "throttling": lambda late: EventRecording().work(0.1 if late else 0.25).throttle(30 if late else 0, 5_000_000),
    "with the kernel": lambda late: EventRecording("cycles" if late else "cycles:u").work(0.25).kernel(2000 * late),
    "only the kernel": lambda late: EventRecording("cycles:k" if late else "cycles").work(0.5 * (not late)).kernel(900),
    "the kernel in place of the program": lambda late: (
        EventRecording("cycles:k").kernel(3000) if late else EventRecording("cycles:u").work(0.25)
    ),
}


def history(program):
    (series,) = [each for each in program.json("history", "t") if each["metric"] == "profile_cycles"]
    return [round(point["value"] / PERIOD) for point in series["points"]]


@pytest.mark.parametrize("switch", SWITCHES)
def test_another_way_of_recording_is_no_step(perfledger, tmp_path, switch):
    store_nights(perfledger, tmp_path, [SWITCHES[switch](night >= 7) for night in range(13)])
    assert perfledger.json("regressions") == []
    assert perfledger.json("diff", "bot@8")["tests"][0]["verdict"] == "unchanged"


def test_a_step_on_the_big_cores_has_the_culprits_of_its_comparison(perfledger, tmp_path):
    nights = [EventRecording(LITTLE, BIG).work(0.05).work(0.5, 1, emit=3 if night >= 7 else 1) for night in range(13)]
    store_nights(perfledger, tmp_path, nights)
    (step,) = perfledger.json("regressions")
    (test,) = perfledger.json("diff", "bot@8")["tests"]
    assert (step["order"], step["metric"], test["verdict"]) == ("8", "profile_cycles", "regressed")
    assert step["culprits"] == [test["culprit"]]
    assert (test["culprit"]["name"], test["culprit"]["same_code"]) == ("emit", True)
    (found,) = perfledger.json("history", "t", "--symbol", "emit")
    assert (found["event"], found["symbols"][0]["costs"][-1]) == ("cycles", 1240 * PERIOD)


def test_a_step_in_the_kernel_counts_while_every_run_covers_it(perfledger, tmp_path):
    nights = [EventRecording("cycles").work(0.25).kernel(900 if night >= 7 else 100) for night in range(13)]
    store_nights(perfledger, tmp_path, nights)
    (step,) = perfledger.json("regressions")
    assert (step["order"], [culprit["name"] for culprit in step["culprits"]]) == ("8", ["do_fault"])


def test_totals_that_were_stored_before_are_made_again(perfledger, database, tmp_path):
    nights = [EventRecording(LITTLE, BIG).work(0.05).work(0.1, 1).kernel(200).lose(200), EventRecording().work(0.25)]
    store_nights(perfledger, tmp_path, nights)
    packed = "SELECT array_agg(md5(packed) ORDER BY run_id)::text FROM packed_results WHERE run_id <= 2"
    fresh = database.value(packed)
    database.execute(
        """ALTER TABLE profile RENAME checksums TO kept; ALTER TABLE span_symbol DROP fingerprint;
        ALTER TABLE profile_event DROP missed; UPDATE packed_results SET packed = '\\x01' WHERE run_id = 1;
        DELETE FROM schema_migration WHERE name LIKE '0015%'"""
    )
    perfledger.run("db", "migrate")
    assert history(perfledger) == [1000, 1000]
    database.execute("UPDATE profile SET checksums = kept")
    store_nights(perfledger, tmp_path, nights[1:], 3)
    assert database.value(packed) == fresh


@pytest.mark.parametrize(("last_salt", "verdict"), [(1000, "unchanged"), (1001, "regressed")])
def test_one_slow_night_of_a_program_that_was_only_linked_again_is_no_regression(
    perfledger, tmp_path, last_salt, verdict
):
    for order in range(1, 10):
        salt, scale = (last_salt, 130) if order == 9 else (1000, 100 + order % 2)
        program = Compiled(tmp_path / str(order) / "app", salt, f"-g{order % 2}")
        program.record(tmp_path / str(order) / "t.perf_data", hidden=20 * scale, shown=30 * scale, main=20 * scale)
        ingest(perfledger, tmp_path / str(order), order)
    assert perfledger.json("diff", "bot@9")["tests"][0]["verdict"] == verdict


WILD = [300, 480, 270, 510, 330, 500, 470, 300]
PASTS = {
    "steady": ([300] * 8, 500, ["hidden"]),
    "a change and its revert": ([300, 300, 500, 500, 300, 300, 300, 300], 500, ["hidden"]),
    "wild": (WILD, 500, []),
    "wild, and then far beyond": (WILD, 6000, ["hidden"]),
    "rarely sampled": ([6, 14, 7, 16, 6, 15, 13, 7], 150, ["hidden"]),
}


@pytest.mark.parametrize("past", PASTS)
def test_a_function_is_held_against_its_own_past(perfledger, tmp_path, past):
    """Every night has a new binary, in which only `hidden` differs. Another test's past must not be mixed in."""
    earlier, last, named = PASTS[past]
    for order, cost in enumerate([*earlier, last], 1):
        program = Compiled(tmp_path / str(order) / "app", 1000 + order)
        program.record(tmp_path / str(order) / "t.perf_data", hidden=cost, shown=3000, main=2000)
        program.record(tmp_path / str(order) / "a.perf_data", hidden=500 if order == 9 else 300, shown=3000, main=2000)
        ingest(perfledger, tmp_path / str(order), order)
    tests = {test["name"]: test["events"][0]["symbols"] for test in perfledger.json("diff", "bot@9")["tests"]}
    found = {name: [row["name"] for row in rows if row["verdict"] != "unchanged"] for name, rows in tests.items()}
    assert found == {"t": named, "a": ["hidden"]}
    assert {row["name"]: row["same_code"] for row in tests["t"]} == {"hidden": False, "shown": True, "main": True}
