"""PostgreSQL for the tests: one private cluster for each pytest process, and a fresh database for each test."""

import functools
import itertools
import json
import os
import pathlib
import subprocess
import time

import pytest

from support.program import ROOT, Program


@functools.cache
def postgres_program(name):
    """The program in PERFLEDGER_PG_BIN, or else the newest installed version's."""
    if folder := os.environ.get("PERFLEDGER_PG_BIN"):
        return pathlib.Path(folder, name)
    found = sorted(pathlib.Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: int(path.parts[-3]))
    return found[-1] if found else name


def wait_until(condition, what, seconds=60):
    """Returns the condition's first true value."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Database:
    def __init__(self, host, name):
        self.name = name
        self.conninfo = f"host={host} port=5432 user=perfledger dbname={name}"

    def execute(self, sql):
        """Runs statements and returns what psql prints, bare."""
        command = [postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", self.conninfo]
        done = subprocess.run(command, input=sql, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def query(self, sql):
        """The rows of a SELECT, as dictionaries."""
        return json.loads(self.execute(f"SELECT coalesce(json_agg(answer), '[]') FROM ({sql}) answer"))

    def value(self, sql):
        """The first column of the only row."""
        (row,) = self.query(sql)
        return next(iter(row.values()))


class Cluster:
    """A private cluster that stands in for a team's server."""

    def __init__(self, folder):
        self.owner = Program(PERFLEDGER_DATA=folder)
        self.owner.run("db", "migrate")
        # The folder's own path may be too long for a socket.
        self.fd = os.open(folder / "postgres" / "data", os.O_RDONLY)
        self.host = f"/proc/{os.getpid()}/fd/{self.fd}"
        self.admin = Database(self.host, "template1")
        self.numbers = itertools.count(1)
        self.admin.execute("ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()")

    def create(self, migrated=True):
        name = f"test_{next(self.numbers)}"
        self.admin.execute(f"CREATE DATABASE {name} TEMPLATE {'postgres' if migrated else 'template0'}")
        return Database(self.host, name)

    def create_as_of(self, migrations):
        """A database that has had only so many of the first migrations."""
        database = self.create(migrated=False)
        database.execute("CREATE TABLE schema_migration (name text PRIMARY KEY, applied_at timestamptz DEFAULT now())")
        for path in sorted((ROOT / "db/migrations").glob("*.sql"))[:migrations]:
            database.execute(f"{path.read_text()}; INSERT INTO schema_migration VALUES ('{path.name}')")
        return database

    def drop(self, database):
        self.admin.execute(f"DROP DATABASE {database.name} WITH (FORCE)")

    def stop(self):
        self.owner.run("db", "stop")
        os.close(self.fd)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """For fixtures of a wider scope: `cluster.create()` gives a database. Tests must not stop or crash it."""
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    yield running
    running.stop()


@pytest.fixture
def database(cluster):
    """A fresh database with the schema."""
    fresh = cluster.create()
    yield fresh
    cluster.drop(fresh)


@pytest.fixture
def perfledger(database, tmp_path):
    """The program on that database, with an empty home and data folder."""
    return Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "data", PERFLEDGER_DB=database.conninfo)


@pytest.fixture
def private(tmp_path):
    """The program with a private cluster of its own, not yet created, which a test may stop or crash. Slow."""
    program = Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "data")
    yield program
    program.run("db", "stop")
