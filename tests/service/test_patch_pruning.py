"""prune and baselines, where there are patch runs."""

import pytest

from support.runs import NIGHTS, ingest, ingest_nights, stored_files


@pytest.fixture
def push(perfledger):
    def send(label, *options, machine="bot", night=2):
        ingest(perfledger, NIGHTS[night], "a" * 40, "--try", label, *options, machine=machine)
        perfledger.run("worker", "--drain")

    return send


def grow_old(database):
    database.execute(
        "UPDATE run SET stored_at = stored_at - interval '40 days';"
        "UPDATE job SET finished_at = finished_at - interval '40 days'"
    )


def names(database, table):
    return sorted(row["name"] for row in database.query(f"SELECT name FROM {table}"))


def test_old_patches_go_with_all_that_is_theirs(perfledger, database, push, tmp_path):
    ingest(perfledger, NIGHTS[1])
    own_files = stored_files(tmp_path / "data" / "store")
    for _ in range(3):
        push("pr-1", "--queue")
    push("pr-2", machine="visitor")
    grow_old(database)
    push("pr-3", night=1)

    assert perfledger.json("prune")["tries"] == 0
    assert "would delete 0 runs, 3 patch runs" in perfledger.run("prune", "--tries", "30d", "--dry-run").stdout
    assert database.value("SELECT count(*) FROM patch_runs") == 4
    pruned = perfledger.json("prune", "--tries", "30d")
    assert (pruned["runs"], pruned["tries"]) == (0, 3)
    assert names(database, "run_order") == ["1", "try/pr-3"] and names(database, "machine") == ["bot", "bot"]
    assert stored_files(tmp_path / "data" / "store") == own_files
    assert database.value("SELECT count(*) FROM job WHERE kind = 'ingest'") == 0

    assert perfledger.json("prune", "--tries", "0")["tries"] == 1
    assert database.query("SELECT branch FROM machine") == [{"branch": None}]


def test_a_pushs_shards_go_together(perfledger, database, push):
    push("pr-1", "--merge", "append")
    grow_old(database)
    push("pr-1", "--merge", "append")
    assert perfledger.json("prune", "--tries", "30d")["tries"] == 0


@pytest.mark.parametrize("options", [("--dry-run",), ()])
def test_pruning_runs_counts_each_patch_once(perfledger, database, push, options):
    ingest(perfledger, NIGHTS[1])
    push("pr-1")
    grow_old(database)
    pruned = perfledger.json("prune", "--runs", "30d", "--tries", "1y", *options)
    assert (pruned["runs"], pruned["tries"]) == (1, 1)


def test_a_patch_is_no_baseline_but_can_be_compared_with_one(perfledger, push, tmp_path):
    ingest_nights(perfledger, tmp_path, [1, 1])
    push("pr-1")
    ingest(perfledger, NIGHTS[2], 3, "--branch", "release")
    assert "cannot be a baseline" in perfledger.fails("baseline", "set", "old", "bot@try/pr-1")
    perfledger.run("baseline", "set", "old", "bot@1")
    for run in ("bot@try/pr-1", "bot@release/3"):
        assert perfledger.json("diff", "--baseline", "old", run)["before"]["order"] == "1"
