"""What a patch run brings never serves another run."""

import shutil

import pytest

from support.program import FIXTURES, Program
from support.programs import WHOLE, Compiled, night_of
from support.recording import totals
from support.runs import ingest, profile_of, report, stored_files, write

UNRESOLVED = {"binary-missing": sum(WHOLE.values())}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Compiled(tmp_path_factory.mktemp("programs") / "app", 77)


def resolved(program, run):
    return totals(profile_of(program, run, "app"))


def indexed(database, app):
    return database.value(f"SELECT count(*) FROM symbol_file WHERE build_id LIKE '{app.build_id}%'")


@pytest.mark.parametrize("options", [(), ("--queue",)])
def test_its_binary_serves_neither_an_earlier_run_nor_a_later_one(perfledger, database, app, tmp_path, options):
    ingest(perfledger, night_of(tmp_path / "1", [app], 1, binaries=False), 1)
    ingest(perfledger, night_of(tmp_path / "patch", [app], 2), 1, "--try", "pr-1", *options)
    perfledger.run("worker", "--drain")
    ingest(perfledger, night_of(tmp_path / "2", [app], 3, binaries=False), 2)
    ingest(perfledger, night_of(tmp_path / "other", [app], 4, binaries=False), 1, "--try", "pr-2")
    perfledger.run("db", "check")
    perfledger.run("worker", "--drain")
    assert resolved(perfledger, "bot@try/pr-1") == WHOLE
    assert [resolved(perfledger, f"bot@{name}") for name in (1, 2, "try/pr-2")] == 3 * [UNRESOLVED]
    assert indexed(database, app) == 0

    # The store has the file already, and it counts once somebody who is trusted has sent it too.
    ingest(perfledger, night_of(tmp_path / "3", [app], 5), 3, *options)
    perfledger.run("worker", "--drain")
    assert [resolved(perfledger, f"bot@{name}") for name in (1, 2, "try/pr-2")] == 3 * [WHOLE]


def test_it_uses_the_stores_binaries(perfledger, app, tmp_path):
    ingest(perfledger, night_of(tmp_path / "1", [app]), 1)
    ingest(perfledger, night_of(tmp_path / "patch", [app], 2, binaries=False), 1, "--try", "pr-1")
    assert resolved(perfledger, "bot@try/pr-1") == WHOLE


def test_its_repair_indexes_none_of_its_own_files(perfledger, database, app, tmp_path):
    folder = night_of(tmp_path / "patch", [app], binaries=False)
    app.copy(folder / "app", "--strip-all")
    ingest(perfledger, folder, 1, "--try", "pr-1")
    perfledger.run("add-symbols", app.copy(tmp_path / "app.debug", "--only-keep-debug"))
    perfledger.run("worker", "--drain")
    assert resolved(perfledger, "bot@try/pr-1") == WHOLE
    assert database.query("SELECT has_code FROM symbol_file") == [{"has_code": False}]


def test_a_lost_file_that_it_brings_repairs_nothing(perfledger, database, app, tmp_path):
    perfledger.run("add-symbols", app.path)
    (stored,) = stored_files(tmp_path / "data" / "store")
    stored.unlink()
    ingest(perfledger, night_of(tmp_path / "1", [app], binaries=False), 1)
    ingest(perfledger, night_of(tmp_path / "patch", [app], 2), 1, "--try", "pr-1")
    perfledger.run("worker", "--drain")
    assert resolved(perfledger, "bot@1") == UNRESOLVED and database.value("SELECT count(*) FROM lost_file") == 1


def test_going_back_to_an_old_backup_indexes_none_of_its_files(cluster, app, tmp_path):
    """The upgrade of such a backup adopts the store's files that nothing refers to."""
    backup = shutil.copytree(FIXTURES / "format-1-faults", tmp_path / "backup")
    for sends_patch in (True, False):
        database = cluster.create(migrated=False)
        program = Program(HOME=tmp_path, PERFLEDGER_DB=database.conninfo, PERFLEDGER_STORE=tmp_path / "store")
        program.run("db", "restore", backup)
        if sends_patch:
            ingest(program, night_of(tmp_path / "patch", [app]), 1, "--try", "pr-1")
        assert indexed(database, app) == 0 and database.value("SELECT count(*) FROM symbol_file") == 5
        cluster.drop(database)


def test_its_machines_fields_reach_no_other_run(perfledger, database, tmp_path):
    def send(order, *options, **fields):
        perfledger.run("ingest", *options, write(tmp_path / "report.json", report(order, **fields)))

    send(1, os="linux", cpu="a72")
    send(1, "--try", "pr-1", os="other", extra="x")
    send(1, "--try", "pr-2", "--select-machine", "match", os="linux")
    send(2, "--select-machine", "match", os="linux")
    own = {"os": "linux", "cpu": "a72"}
    assert [row["machine_fields"] for row in database.query("SELECT * FROM runs")] == [own, own]
    assert [row["machine_fields"] for row in database.query("SELECT * FROM patch_runs ORDER BY id")] == [
        {"os": "other", "cpu": "a72", "extra": "x"},
        own,
    ]
    assert database.value("SELECT count(*) FROM machine_change") == 0
