"""The private cluster, and the schema's version."""

import os
import signal
import subprocess

from support.db_fixtures import wait_until
from support.program import Program
from support.runs import NIGHTS, ingest


def test_two_commands_start_it_at_once_in_a_deep_private_folder(tmp_path):
    tmp_path.chmod(0o700)
    program = Program(PERFLEDGER_DATA=tmp_path / ("deep folder " * 12) / "data")
    try:
        both = [program.start("runs", "--json", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(2)]
        assert [process.communicate(timeout=120)[0] for process in both] == [b"[]\n", b"[]\n"]
        assert program.run("db", "psql", "-At", "-c", "SHOW listen_addresses").stdout == "\n"
    finally:
        program.run("db", "stop")


def test_it_comes_back_after_a_crash(private, tmp_path):
    ingest(private, NIGHTS[1])
    pid = int((tmp_path / "data/postgres/data/postmaster.pid").read_text().split()[0])
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not os.path.exists(f"/proc/{pid}/fd/0"), "the server to die")
    assert len(private.json("runs")) == 1


def test_a_newer_schema_is_refused(perfledger, database):
    database.execute("INSERT INTO schema_migration (name) VALUES ('9999_future.sql')")
    assert "newer" in perfledger.fails("runs")


def test_migrations_run_once_under_a_lock(cluster):
    program = Program(PERFLEDGER_DB=cluster.create(migrated=False).conninfo)
    said = [
        process.communicate(timeout=120)[0]
        for process in [program.start("db", "migrate", stdout=subprocess.PIPE) for _ in range(3)]
    ]
    assert sorted(b"applied 0001" in each for each in said) == [False, False, True]
