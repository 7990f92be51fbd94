"""What is said where noise is large: inconclusive results, and the ranking of a machine's tests."""

import pytest

from support.nights import Nights, by_name
from support.recording import SYSROOT, costing

NOISES = {"wild": 0.1, "loose": 0.04, "fair": 0.006, "tight": 0.001}


@pytest.fixture
def nights(perfledger, tmp_path):
    made = Nights(perfledger, tmp_path)
    made.add(30, lambda order: {name: made.noisy(1, noise) for name, noise in NOISES.items()})
    return made


def test_large_noise_is_inconclusive_and_says_what_could_have_been_seen(perfledger, nights):
    nights.add(2, lambda order: {**dict.fromkeys(NOISES, 1), "wild": 1.15 if order == 32 else 1})
    diff = perfledger.json("diff", "--fail-on-regression", "bot@32")
    metrics = {test["name"]: test["metrics"][0] for test in diff["tests"]}
    assert {name for name, metric in metrics.items() if metric["inconclusive"]} == {"wild", "loose"}
    assert diff["summary"]["inconclusive"] == diff["metrics"][0]["inconclusive"] == 2
    assert metrics["wild"]["finding"] == "within-noise"

    said = perfledger.run("diff", "bot@32").stdout
    typical = diff["metrics"][0]["inconclusive_noise"]
    assert metrics["loose"]["noise"] <= typical <= metrics["wild"]["noise"]
    assert said.startswith("2 inconclusive among 4 tests.") and f"a change under {typical:.1%} could not" in said
    assert [line.split()[-1] for line in said.splitlines() if line.lstrip().startswith("+")] == ["wild"]
    said = perfledger.run("diff", "--test", "wild", "bot@32").stdout
    assert said.startswith("wild is inconclusive.") and f"under {metrics['wild']['noise']:.1%}" in said

    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--threshold", "200%")
    assert perfledger.run("diff", "bot@32").stdout.startswith("No change beyond noise")


def test_unknown_noise_is_inconclusive_but_for_an_equal_size(perfledger, tmp_path):
    nights = Nights(perfledger, tmp_path)
    nights.add(2, lambda order: {name: {"execution_time": 1 + order / 10, "mem_bytes": 4096} for name in "tu"})
    said = perfledger.run("diff", "bot@2").stdout
    assert said.startswith("Speed: 2 inconclusive; size: no change beyond noise") and "the noise is unknown" in said
    assert "too few runs" in perfledger.run("noise", "bot").stdout


def test_tests_are_ranked_by_noise_even_if_they_missed_the_last_run(perfledger, server, nights):
    nights.add(1, lambda order: {"wild": {"execution_status": 1}, "fair": 1, "tight": 1, "new": 1})
    perfledger.run("mute", "wild")
    report = perfledger.json("noise", "bot")
    assert [(test["name"], test["muted"]) for test in report["tests"]] == [
        (name, name == "wild") for name in [*NOISES, "new"]
    ]
    for name, noise in NOISES.items():
        assert 2 * noise < by_name(report["tests"])[name]["noise"] < 12 * noise + 0.01
    assert [report["summary"][key] for key in ("tests", "muted", "inconclusive")] == [5, 1, 3]
    assert server.get("/api/v1/noise?machine=bot").json == report

    lines = perfledger.run("noise", "bot", "--limit", 2).stdout.splitlines()
    assert "3 of 5 need more than 5%" in lines[0] and "perfledger mute TEST" in lines[-1]
    assert lines[3].split()[-2:] == ["muted", "wild"] and "and 3 steadier" in lines[5]


def test_the_metric_is_chosen_and_a_retired_test_is_left_out(perfledger, tmp_path):
    nights = Nights(perfledger, tmp_path)
    nights.add(20, lambda order: {name: {"score": nights.noisy(50)} for name in ["kept", "retired"][: 1 + (order < 9)]})
    report = perfledger.json("noise", "bot")
    assert (report["metric"], [test["name"] for test in report["tests"]]) == ("score", ["kept"])
    assert perfledger.json("noise", "bot", "--metric", "code_size")["tests"] == []
    assert "choose from execution_time" in perfledger.fails("noise", "bot", "--metric", "speed")
    assert "other" in perfledger.fails("noise", "other")


def test_a_profile_that_shifts_as_a_whole_is_inconclusive_without_history(perfledger, tmp_path):
    for order, samples in ((1, 900), (2, 1035)):
        for test, count in (("shifts", samples), ("level", 900)):
            costing(tmp_path / str(order) / f"{test}.data", parse=count, emit=count, checksum=count, transform=count)
        perfledger.run("ingest", "--symfs", SYSROOT, "--machine", "bot", "--order", order, tmp_path / str(order))
    lines = perfledger.run("diff", "--fail-on-regression", "bot@2").stdout.splitlines()
    assert lines[0] == "1 inconclusive among 2 tests."
    assert (lines[-1].split()[0], lines[-1].split()[-1]) == ("+15.0%", "shifts")
