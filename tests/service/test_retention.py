"""Deleting, pruning, backups, and data from earlier versions."""

import json
import shutil
import subprocess

from support.program import FIXTURES, Program
from support.random_nights import row_counts
from support.recording import totals
from support.runs import NIGHTS, ingest, ingest_nights, profile_of, stored_files


def test_deleting_leaves_nothing_behind(perfledger, database, tmp_path):
    ingest(perfledger, NIGHTS[1])
    perfledger.run("worker", "--drain")
    before, files = row_counts(database), stored_files(tmp_path / "data/store")
    ingest(perfledger, NIGHTS[2].parent.parent / "callgraph", 2, "--queue")
    perfledger.run("worker", "--drain")
    perfledger.run("delete", "bot@2")
    perfledger.run("worker", "--drain")
    assert row_counts(database) == before and stored_files(tmp_path / "data/store") == files
    assert perfledger.json("annotate", "bot@1")["after"]["note"] is None


def test_totals_outlive_their_recordings_and_queued_runs_keep_theirs(perfledger, tmp_path):
    ingest(perfledger, NIGHTS[1])
    ingest(perfledger, NIGHTS[2], 2, "--queue")
    assert perfledger.json("prune", "--recordings", "30d")["files"] == 0
    planned = perfledger.json("prune", "--recordings", 0, "--dry-run")
    assert len(stored_files(tmp_path / "data/store")) == 4
    assert perfledger.json("prune", "--recordings", 0) == {**planned, "dry_run": False} and planned["files"] == 2
    perfledger.run("worker", "--drain")
    assert perfledger.json("diff", 1, 2)["tests"][0]["culprit"]["name"] == "transform"


def test_old_runs_go_by_their_arrival_but_for_baselines(perfledger, database, tmp_path):
    ingest_nights(perfledger, tmp_path, [1, 1, 1])
    ingest(perfledger, NIGHTS[1], 4)
    perfledger.run("baseline", "set", "release", "bot@2")
    assert perfledger.json("prune", "--runs", "1d")["runs"] == 0
    assert perfledger.json("prune", "--runs", "1d", "--by-start-time", "--dry-run")["runs"] == 2
    database.execute("UPDATE run SET stored_at = now() - interval '2 days' WHERE id <> 3")
    assert perfledger.json("prune", "--runs", "1d")["runs"] == 2
    assert [run["order"] for run in perfledger.json("runs")] == ["2", "3"]


def test_a_backup_moves_the_private_cluster_to_a_server(private, database, tmp_path):
    ingest(private, NIGHTS[1])
    ingest(private, NIGHTS[2], 2, "--queue")
    private.run("db", "backup", tmp_path / "backup")
    server = Program(PERFLEDGER_DB=database.conninfo, PERFLEDGER_DATA=tmp_path / "elsewhere")
    server.run("db", "restore", tmp_path / "backup")
    assert server.json("show", 1) == private.json("show", 1)
    server.run("worker", "--drain")
    assert totals(profile_of(server, "bot@2"))["transform"] == 1040
    assert "in use" in server.fails("db", "restore", tmp_path / "backup")


def holds(now, then):
    """Whether all that was there is still there. Keys may be added, and advice may be worded anew."""
    if isinstance(then, dict):
        return all(key in now and (key == "remedy" or holds(now[key], value)) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


def test_an_interrupted_restore_of_an_old_backup_says_how_to_go_on(perfledger, tmp_path):
    backup = shutil.copytree(FIXTURES / "first-schema", tmp_path / "backup")
    restore = perfledger.start("db", "restore", backup, stderr=subprocess.PIPE, text=True)
    assert "go on with `db restore --store-only`" in restore.stderr.readline()
    restore.kill()
    restore.wait()
    assert "--store-only" in perfledger.fails("db", "restore", backup)
    perfledger.run("db", "restore", "--store-only", backup)
    assert perfledger.json("db", "check")["lost"] == [] and perfledger.json("runs")


def test_the_first_schema_opens_whole(perfledger, tmp_path):
    """The fixture is never made again: a change of the schema needs a migration that passes this."""
    backup = shutil.copytree(FIXTURES / "first-schema", tmp_path / "backup")
    perfledger.run("db", "restore", backup)
    for words, answer in json.loads((backup / "answers.json").read_text()).items():
        assert holds(perfledger.json(*words.split()), answer), words
    perfledger.run("add-symbols", NIGHTS[1].parent.parent / "aarch64" / "night1")
    perfledger.run("worker", "--drain")
    assert totals(profile_of(perfledger, "lacking@1"))["emit"] == 480
    assert totals(profile_of(perfledger, "armv7@3"))["transform"] == 1040
