"""Lost and damaged files in the store, and backups."""

import os
import shutil
import stat

import pytest

from support.db_fixtures import postgres_program
from support.peers import output
from support.program import Program
from support.programs import WHOLE, Compiled, night_of
from support.recording import totals
from support.runs import ingest, profile_of, stored_files, write
from support.store_files import expand, flip, key_of, zstd

HARMS = {
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "flipped": lambda path: path.write_bytes(flip(path.read_bytes())),
    "another": lambda path: path.write_bytes(zstd(expand(path.read_bytes()) + b"more")),
    "removed": lambda path: path.unlink(),
}
any_harm = pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Compiled(tmp_path_factory.mktemp("programs") / "app", 2)


@pytest.fixture
def night(perfledger, app, tmp_path):
    """Stored as bot@1."""
    ingest(perfledger, night_of(tmp_path / "night", [app]))
    return tmp_path / "night"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "data/store"


def copy_of(path, store):
    (found,) = store.glob(f"*/{key_of(path.read_bytes())}")
    return found


def lost(program):
    result = program.json("db", "check", status=1)
    return [
        (file["state"], file["name"], [run["order"] for run in file["runs"]], file["jobs"]) for file in result["lost"]
    ]


def test_check_names_lost_files_with_their_runs(perfledger, app, night, store, tmp_path):
    ingest(perfledger, night_of(tmp_path / "second", [app], 2), 2)
    job = ingest(perfledger, night, 3, "--queue")["job"]
    assert "checked 3 files" in perfledger.run("db", "check").stdout
    HARMS["flipped"](copy_of(app.path, store))
    HARMS["removed"](copy_of(tmp_path / "second/app.perf_data", store))
    assert sorted(lost(perfledger)) == [
        ("damaged", "/opt/bench/app", ["1", "2"], [job]),
        ("missing", "app.perf_data", ["2"], []),
    ]
    assert f"/opt/bench/app  bot@1, bot@2, job {job}" in perfledger.run("db", "check", status=1).stdout


@any_harm
@pytest.mark.parametrize("door", ["ingest", "queue", "submit"])
def test_sending_the_files_again_mends_them(perfledger, serve, night, store, harm, door):
    for path in stored_files(store):
        harm(path)
    if door == "submit":
        server = serve("--workers", 0)
        Program(PERFLEDGER_TOKEN=server.token()).run("submit", "--machine", "bot", "--order", 2, server.url, night)
    else:
        ingest(perfledger, night, 2, *["--queue"] * (door == "queue"))
    perfledger.run("worker", "--drain")
    assert totals(profile_of(perfledger, "bot@2", "app")) == WHOLE
    assert perfledger.json("db", "check") == {"files": 2, "lost": []}


@any_harm
def test_a_job_blames_the_store_and_not_the_recorder(perfledger, app, store, tmp_path, harm):
    night = night_of(tmp_path / "night", [app])
    job = ingest(perfledger, night, 1, "--queue")["job"]
    harm(copy_of(night / "app.perf_data", store))
    perfledger.run("worker", "--drain")
    (failed,) = perfledger.json("jobs", "--state", "failed")
    assert "app.perf_data" in failed["error"] and "store" in failed["error"] and perfledger.json("runs") == []
    ingest(perfledger, night, 2)
    perfledger.run("retry", job)
    perfledger.run("worker", "--drain")
    assert totals(profile_of(perfledger, "bot@1", "app")) == WHOLE


@any_harm
@pytest.mark.parametrize("remedy", ["add-symbols", "next night", "by hand"])
def test_a_lost_binary_names_nothing_until_it_is_back(perfledger, app, night, store, tmp_path, harm, remedy):
    stored = copy_of(app.path, store)
    harm(stored)
    warnings = ingest(perfledger, night_of(tmp_path / "bare", [app], 2, binaries=False), 2)["warnings"]
    assert any(app.build_id in warning and "db check" in warning for warning in warnings)
    assert totals(profile_of(perfledger, "bot@2", "app")) == {"binary-missing": 6}
    if remedy == "add-symbols":
        perfledger.run("add-symbols", app.path)
    elif remedy == "next night":
        ingest(perfledger, night, 3, "--queue")
    else:
        stored.write_bytes(zstd(app.content))
        perfledger.run("db", "check")
    perfledger.run("worker", "--drain")
    assert totals(profile_of(perfledger, "bot@2", "app")) == WHOLE


def test_a_bot_sends_again_what_a_check_found_damaged_in_s3(on_mock_s3, mock_s3, serve, app, tmp_path):
    night = night_of(tmp_path / "night", [app])
    ingest(on_mock_s3, night)
    (key,) = (key for key in mock_s3.objects if key.endswith(key_of(app.content)))
    mock_s3.objects[key] = flip(mock_s3.objects[key])
    assert lost(on_mock_s3) == [("damaged", "/opt/bench/app", ["1"], [])]
    server = serve(program=on_mock_s3)
    bot = Program(PERFLEDGER_TOKEN=server.token())
    assert "sent 1 of 2" in bot.run("submit", "--wait", "--machine", "bot", "--order", 2, server.url, night).stderr
    assert totals(profile_of(on_mock_s3, "bot@2", "app")) == WHOLE
    on_mock_s3.run("db", "check")


@any_harm
def test_a_backup_without_a_needed_file_fails_and_keeps_the_rest(
    perfledger, cluster, app, night, store, tmp_path, harm
):
    harm(copy_of(app.path, store))
    assert "lacks 1 file" in perfledger.fails("db", "backup", tmp_path / "backup")
    other = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=tmp_path / "other")
    assert "lacks 1 needed file" in other.fails("db", "restore", tmp_path / "backup")
    assert other.json("show", 1) == perfledger.json("show", 1)
    assert lost(other) == [("missing", "/opt/bench/app", ["1"], [])]


@any_harm
def test_a_store_and_its_backup_mend_each_other(perfledger, app, night, store, tmp_path, harm):
    backup = tmp_path / "backup"
    perfledger.run("db", "backup", backup)
    harm(copy_of(app.path, backup / "store"))
    perfledger.run("db", "backup", backup)
    harm(copy_of(app.path, store))
    perfledger.run("db", "restore", "--store-only", backup)
    assert expand(copy_of(app.path, store).read_bytes()) == app.content


def test_a_later_backup_tells_of_a_lost_store(perfledger, night, store, tmp_path):
    perfledger.run("db", "backup", tmp_path / "backup")
    shutil.rmtree(store)
    assert "the store has lost 2" in perfledger.fails("db", "backup", tmp_path / "backup")


def test_a_backup_is_private_in_any_folder(perfledger, night, tmp_path):
    backup = write(tmp_path / "backup/database.dump", b"an earlier one").parent
    backup.chmod(0o755)
    perfledger.run("db", "backup", backup, umask=0)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in backup.iterdir()} == {
        "database.dump": 0o600,
        "store": 0o700,
    }


@pytest.mark.parametrize("version", ["9.6.24", "99.1"])
def test_the_client_of_another_version_is_passed_over(perfledger, cluster, night, tmp_path, version):
    for name in ("pg_dump", "pg_restore"):
        script = f'#!/bin/sh\necho "{name} (PostgreSQL) {version}"\n[ "$1" = --version ]\n'
        write(tmp_path / "bin" / name, script.encode()).chmod(0o755)
    settings = {"PERFLEDGER_PG_BIN": f"{tmp_path}/bin:{os.path.dirname(postgres_program('pg_dump'))}"}
    perfledger.env.update(settings)
    assert "warning" not in perfledger.run("db", "backup", tmp_path / "backup").stderr
    other = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=tmp_path / "other", **settings)
    other.run("db", "restore", tmp_path / "backup")
    assert other.json("show", 1) == perfledger.json("show", 1)


@pytest.mark.skipif(not os.environ.get("NEWER_POSTGRES"), reason="NEWER_POSTGRES does not name a newer version's bin")
def test_a_newer_clients_dump_is_restored_to_an_older_server(perfledger, database, cluster, night, tmp_path):
    newer, backup = os.environ["NEWER_POSTGRES"], tmp_path / "backup"
    perfledger.run("db", "backup", backup)
    output(f"{newer}/pg_dump", "-Fc", "--no-owner", "-d", database.conninfo, "-f", backup / "database.dump")
    other = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=tmp_path / "2", PERFLEDGER_PG_BIN=newer)
    other.run("db", "restore", backup)
    assert other.json("show", 1) == perfledger.json("show", 1)
    assert list(tmp_path.rglob("perfledger-work-*")) == []


def test_the_backup_of_another_database_is_left_alone(perfledger, cluster, night, tmp_path):
    backup = tmp_path / "backup"
    perfledger.run("db", "backup", backup)
    dump = (backup / "database.dump").read_bytes()
    empty = Program(PERFLEDGER_DB=cluster.create(migrated=False).conninfo, PERFLEDGER_DATA=tmp_path / "other")
    assert "another database" in empty.fails("db", "backup", backup)
    assert "another database" in empty.fails("db", "restore", "--store-only", backup)
    assert (backup / "database.dump").read_bytes() == dump


@any_harm
def test_a_lost_recording_holds_up_only_its_own_repair(perfledger, app, store, tmp_path, harm):
    night = night_of(tmp_path / "night", [app], binaries=False)
    other = app.record(night / "other.perf_data", 2)
    ingest(perfledger, night)
    harm(copy_of(other, store))
    assert "db check" in perfledger.run("add-symbols", app.path).stderr
    assert [totals(profile_of(perfledger, 1, test)) for test in ("app", "other")] == [WHOLE, {"binary-missing": 6}]
    ingest(perfledger, night, 2)
    assert totals(profile_of(perfledger, 1, "other")) == WHOLE


def test_pg_dump_gets_the_password_in_its_environment_alone(perfledger, database, tmp_path):
    wrapper = tmp_path / "bin" / "pg_dump"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho "$PGPASSWORD $*" >{tmp_path}/seen\nexec {postgres_program("pg_dump")} "$@"\n')
    wrapper.chmod(0o755)
    perfledger.env.update(PERFLEDGER_PG_BIN=str(wrapper.parent), PGPASSWORD="other")
    perfledger.env.update(PERFLEDGER_DB=f"{database.conninfo} password=sesame")
    perfledger.run("db", "backup", tmp_path / "backup")
    password, words = (tmp_path / "seen").read_text().split(" ", 1)
    assert password == "sesame" and "--dbname" in words and "sesame" not in words
