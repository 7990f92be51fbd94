"""Steps in a history as runs come, come late, are replaced and go."""

import random

from support.recording import SYSROOT, costing
from support.runs import ingest_nights, report, write


def steps(program, *options):
    return [
        (step["test"], step["order"], step["verdict"], step["status"], step["state"])
        for step in program.json("regressions", *options)
    ]


def test_a_step_is_provisional_then_confirmed_then_fixed(perfledger, tmp_path):
    ingest_nights(perfledger, tmp_path, [1] * 8 + [1.2])
    assert steps(perfledger) == [("a", "9", "regressed", "provisional", "new")]
    ingest_nights(perfledger, tmp_path, [1.2, 1.2], first=10)
    assert steps(perfledger) == [("a", "9", "regressed", "confirmed", "new")]
    assert "regressed +20" in perfledger.run("history", "a").stdout
    ingest_nights(perfledger, tmp_path, [1, 1], first=12)
    assert steps(perfledger, "--verdict", "regressed") == [("a", "9", "regressed", "confirmed", "fixed")]


def test_a_spike_is_withdrawn(perfledger, tmp_path):
    ingest_nights(perfledger, tmp_path, [1] * 8 + [1.2])
    assert len(steps(perfledger)) == 1
    ingest_nights(perfledger, tmp_path, [1], first=10)
    assert steps(perfledger) == []


def test_the_order_of_arrival_does_not_matter(perfledger, tmp_path):
    nights = list(enumerate([1] * 6 + [1.3] * 5, 1))
    for night, level in random.Random(1).sample(nights, len(nights)):
        ingest_nights(perfledger, tmp_path, [level], first=night)
        perfledger.run("worker", "--drain")
    assert steps(perfledger) == [("a", "7", "regressed", "confirmed", "new")]


def test_triage_follows_a_step_whose_run_is_deleted(perfledger, tmp_path):
    ingest_nights(perfledger, tmp_path, [1] * 6 + [1.3] * 5)
    perfledger.run(
        "triage",
        perfledger.json("regressions")[0]["id"],
        "--state",
        "acknowledged",
        "--bug",
        "https://bugs.example.org/1",
    )
    perfledger.run("delete", "bot@7")
    (step,) = perfledger.json("regressions")
    assert (step["previous_order"], step["order"], step["state"], step["bug"]) == (
        "6",
        "8",
        "acknowledged",
        "https://bugs.example.org/1",
    )
    assert "http" in perfledger.fails("triage", step["id"], "--bug", "javascript:alert(1)")


def test_a_step_names_its_culprit_and_a_shared_function_is_one_finding(perfledger, tmp_path):
    for night in range(1, 9):
        folder, slow = tmp_path / str(night), night == 8
        for test in ("x", "y"):
            costing(folder / f"{test}.data", parse=900, emit=900, checksum=900, transform=1800 if slow else 900)
        seconds = [(1.25 if slow else 1) + (night + sample) % 3 / 1000 for sample in range(3)]
        write(folder / "report.json", report(night, [{"name": test, "execution_time": seconds} for test in ("x", "y")]))
        perfledger.run("ingest", "--symfs", SYSROOT, folder)
    assert [step["culprits"][0]["name"] for step in perfledger.json("regressions")] == ["transform", "transform"]
    assert [(each["name"], each["tests"]) for each in perfledger.json("diff", "bot@8")["functions"]] == [
        ("transform", ["x", "y"])
    ]
    assert "transform" in perfledger.run("regressions").stdout


def test_a_comparison_covers_failures_new_tests_and_the_machine(perfledger, tmp_path):
    before = [
        {"name": "breaks", "execution_time": 1},
        {"name": "heals", "execution_status": 1},
        {"name": "goes", "score": 1},
    ]
    after = [
        {"name": "breaks", "execution_status": 1},
        {"name": "heals", "execution_time": 1},
        {"name": "comes", "score": 1},
    ]
    perfledger.run(
        "ingest",
        write(tmp_path / "1.json", report(1, before, os="old")),
        write(tmp_path / "2.json", report(2, after, os="new")),
    )
    perfledger.run("baseline", "set", "release", "bot@1")
    diff = perfledger.json("diff", "--baseline", "release", "bot@2")
    assert {test["name"]: test["status"] for test in diff["tests"]} == {
        "breaks": "new-failure",
        "heals": "fixed",
        "goes": "removed",
        "comes": "added",
    }
    assert diff["machine_differences"] == [{"field": "os", "before": "old", "after": "new"}]
    assert "breaks" in perfledger.run("diff", "--markdown", "--fail-on-regression", "bot@2", status=3).stdout
