"""A branch is a series of its own, which begins where it forked from the main line."""

import pytest

from support.nights import Nights, by_name, gate


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def send_branch(nights, first, levels, branch="release/2.x"):
    return [nights.send(order, nights.suite(level), "--branch", branch) for order, level in enumerate(levels, first)]


def entries(program, *options):
    return [(row["branch"], row["order"], row["state"]) for row in program.json("regressions", *options)]


def test_each_series_has_its_own_steps(perfledger, nights):
    nights.levels([1] * 12 + [1.2] * 6)
    send_branch(nights, 19, [1] * 8 + [1.5] * 4)
    assert sorted(entries(perfledger), key=str) == [("release/2.x", "27", "new"), (None, "13", "new")]
    assert entries(perfledger, "--branch", "main") == [(None, "13", "new")]
    assert entries(perfledger, "--branch", "release/2.x") == [("release/2.x", "27", "new")]
    histories = perfledger.json("history", "t")
    assert [(each["branch"], len(each["points"])) for each in histories] == [(None, 18), ("release/2.x", 12)]
    assert perfledger.json("noise", "bot", "--branch", "release/2.x")["runs"] == 12


def test_the_first_run_is_compared_with_the_fork(perfledger, nights):
    nights.levels([1] * 10 + [1.3] * 6)
    nights.send("10.1", nights.suite(1.04), "--branch", "release")
    comparison = perfledger.json("diff", "bot@release/latest")
    assert (comparison["before"]["branch"], comparison["before"]["order"]) == (None, "10")
    assert "where it forked" in comparison["notes"][0]
    assert gate(perfledger, "bot@10.1") == 3


def test_the_main_line_lends_its_noise_but_not_its_level(perfledger, nights):
    nights.levels([1.2] * 20)
    send_branch(nights, 21, [1, 1.04])
    assert by_name(perfledger.json("diff", "bot@22")["tests"])["t"]["metrics"][0]["adjusted"] == pytest.approx(
        1.04, abs=0.01
    )
    assert gate(perfledger, "bot@22") == 3


def test_names(perfledger, nights):
    main = [
        nights.send(order, nights.suite(), "--branch", name) for order, name in enumerate(("main", "refs/heads/master"))
    ]
    release, other = send_branch(nights, 1, [1, 1]), send_branch(nights, 2, [1], "refs/heads/other")
    expected = {
        "bot@latest": main[1],
        "bot@1": main[1],
        "bot@main/latest": main[1],
        "bot@release/2.x/1": release[0],
        "bot@release/2.x/latest": release[1],
        "bot@other/2": other[0],
    }
    assert {name: perfledger.json("show", name)["run"]["id"] for name in expected} == expected
    assert "MACHINE@BRANCH/ORDER" in perfledger.fails("show", "bot@2")
    assert [run["branch"] for run in perfledger.json("runs")] == [None, None, "other", "release/2.x", "release/2.x"]
    assert [run["id"] for run in perfledger.json("runs", "--branch", "main")] == main
    assert "Duplicate" in perfledger.fails("ingest", "--branch", "other", nights.report(2, nights.suite()))


def test_a_bot_with_only_a_branch_has_a_latest_run(perfledger, nights):
    runs = send_branch(nights, 1, [1, 1])
    assert perfledger.json("diff", "bot@latest")["before"]["id"] == runs[0]
    assert gate(perfledger, "bot@1") == 4


@pytest.mark.parametrize("branch", ["", "try", "try/x", "a~1", "a\nb", "x" * 251])
def test_a_name_that_cannot_be_a_branch(perfledger, nights, branch):
    assert "--branch" in perfledger.fails("ingest", "--branch", branch, nights.report(1, nights.suite()), status=2)


def test_sql_views(perfledger, database, nights):
    nights.send(1, {"t": [1.0]})
    nights.send(1, {"t": [2.0]}, "--branch", "release")
    for value in (3.0, 4.0):
        nights.send("abc", {"t": [value]}, "--try", "pr1")
    assert database.query("SELECT branch, value FROM metric_samples ORDER BY value") == [
        {"branch": None, "value": 1},
        {"branch": "release", "value": 2},
    ]
    assert database.query("SELECT label, replaced, revision, value FROM patch_samples ORDER BY value") == [
        {"label": "pr1", "replaced": True, "revision": "abc", "value": 3},
        {"label": "pr1", "replaced": False, "revision": "abc", "value": 4},
    ]
