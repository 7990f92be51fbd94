"""The index of build ids, and repairs that end."""

import itertools
import random
import shutil

import pytest

from support.db_fixtures import postgres_program
from support.peers import output
from support.program import FIXTURES
from support.programs import WHOLE, Compiled, night_of
from support.recording import totals
from support.runs import ingest, profile_of, write

STRIPS = {
    "stripped": ["--strip-all"],
    "part": ["--strip-all", "--keep-symbol=main"],
    "globals": ["--discard-all"],
    "whole": [],
    "debug": ["--only-keep-debug"],
}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return [Compiled(folder / f"app{number}", number + 2) for number in range(8)]


@pytest.fixture
def app(programs):
    return programs[0]


def all_totals(program, run):
    return {test["name"]: totals(test["profile"]) for test in program.json("show", run)["tests"]}


def profile_ids(database):
    """A profile gets a new id when it is resolved again."""
    return {(row["run"], row["test"]): row["profile_id"] for row in database.query("SELECT * FROM event_totals")}


def jobs_made(database):
    return database.value("SELECT last_value FROM job_id_seq")


@pytest.mark.parametrize("options", [(), ("--queue",)])
def test_every_binary_of_a_night_serves_the_next(perfledger, programs, tmp_path, options):
    for night in (1, 2):
        ingest(perfledger, night_of(tmp_path / str(night), programs, night, binaries=night == 1), night, *options)
        perfledger.run("worker", "--drain")
    assert all_totals(perfledger, "bot@2") == {program.name: WHOLE for program in programs}


def test_later_nights_leave_earlier_ones_alone(perfledger, database, programs, tmp_path):
    ingest(perfledger, night_of(tmp_path / "1", programs), 1)
    first = profile_ids(database)
    for night in (2, 3):
        ingest(perfledger, night_of(tmp_path / str(night), programs, night), night)
    assert first.items() <= profile_ids(database).items()


def test_a_debug_file_without_its_binary_is_tried_once(perfledger, database, app, tmp_path):
    ingest(perfledger, night_of(tmp_path / "0", [app], binaries=False), 0)
    debug = app.copy(tmp_path / "app.debug", "--only-keep-debug")
    assert "1 run had waited" in perfledger.run("add-symbols", debug).stdout
    before, jobs = profile_ids(database), jobs_made(database)
    for night in range(1, 6):
        ingest(perfledger, night_of(tmp_path / str(night), [app], night + 1, binaries=False), night)
    assert "0 runs had waited" in perfledger.run("add-symbols", debug).stdout
    assert jobs_made(database) == jobs and before.items() <= profile_ids(database).items()

    perfledger.run("add-symbols", app.copy(tmp_path / "stripped", "--strip-all"))
    assert [all_totals(perfledger, f"bot@{night}") for night in range(6)] == 6 * [{app.name: WHOLE}]


def test_only_the_tests_that_want_a_file_are_repaired(perfledger, database, programs, tmp_path):
    ingest(perfledger, night_of(tmp_path / "night", programs[:3], binaries=False))
    for program in programs[:3]:
        before = profile_ids(database)
        perfledger.run("add-symbols", program.path)
        assert [key for key, now in profile_ids(database).items() if now != before[key]] == [(1, program.name)]
    assert all_totals(perfledger, 1) == {program.name: WHOLE for program in programs[:3]}


def test_a_binary_that_one_test_brings_serves_another_of_the_run(perfledger, app, tmp_path):
    night = night_of(tmp_path / "night", [app])
    write(night / "other.perf_data", (night / "app0.perf_data").read_bytes().replace(b"bench/app0", b"bench/link"))
    ingest(perfledger, night)
    assert all_totals(perfledger, 1) == {"app0": WHOLE, "other": WHOLE}


ARRIVALS = random.Random(1).sample(list(itertools.permutations(STRIPS, 3)), 8)


@pytest.mark.parametrize("kinds", [("part", "whole"), ("whole", "part"), *ARRIVALS], ids="-".join)
def test_the_fullest_copy_wins_in_any_order(perfledger, app, tmp_path, kinds):
    """The first copy comes with a run, and the others by themselves."""
    own = night_of(tmp_path / "own", [app], binaries=False)
    app.copy(own / app.name, *STRIPS[kinds[0]])
    ingest(perfledger, night_of(tmp_path / "bare", [app], 2, binaries=False), 1)
    ingest(perfledger, own, 2)
    for kind in kinds[1:]:
        perfledger.run("add-symbols", app.copy(tmp_path / kind, *STRIPS[kind]))
    ingest(perfledger, tmp_path / "bare", 3)
    ingest(perfledger, own, 4, "--queue")
    perfledger.run("worker", "--drain")
    expected = WHOLE if {"whole", "debug"} & set(kinds) else {"no-symbol": 3, "shown": 2, "main": 1}
    assert [all_totals(perfledger, run)[app.name] for run in (1, 2, 3, 4)] == 4 * [expected]


def test_a_copy_with_more_names_that_contradicts_one_is_not_taken(perfledger, app, tmp_path):
    night = night_of(tmp_path / "night", [app], binaries=False)
    app.copy(night / app.name, "--discard-all")
    ingest(perfledger, night)
    perfledger.run("add-symbols", app.copy(tmp_path / "forged", "--redefine-sym=shown=a", "--redefine-sym=hidden=b"))
    assert totals(profile_of(perfledger, 1, app.name)) == {"no-symbol": 3, "shown": 2, "main": 1}
    perfledger.run("add-symbols", app.path)
    assert totals(profile_of(perfledger, 1, app.name)) == WHOLE


def test_a_debug_file_beside_a_partly_stripped_binary_names_the_rest(offline, app, tmp_path):
    app.copy(tmp_path / "root/opt/bench/app0", "--discard-all")
    app.copy(tmp_path / "root/opt/bench/app0.debug", "--only-keep-debug")
    assert totals(offline.json("profile", "--symfs", tmp_path / "root", app.record(tmp_path / "perf.data"))) == WHOLE


def test_many_useless_files_with_its_id_do_not_keep_a_binary_out(perfledger, app, tmp_path):
    ingest(perfledger, night_of(tmp_path / "night", [app], binaries=False))
    debug = app.copy(tmp_path / "app.debug", "--only-keep-debug").read_bytes()
    perfledger.run("add-symbols", *[write(tmp_path / f"copy{n}", debug + bytes(n)) for n in range(40)])
    perfledger.run("add-symbols", app.path)
    assert totals(profile_of(perfledger, 1, app.name)) == WHOLE


def test_a_backup_with_format_1s_faults_mends_itself(perfledger, database, tmp_path):
    """
    Format 1 made the fixture. Its night 2 lacks the binaries of night 1, and night 3 one that add-symbols stored and
    had no room for in the index. The runs of `board` came in the order a, b, c, dated 2026, 2046 and 1970.
    """
    perfledger.run("db", "restore", shutil.copytree(FIXTURES / "format-1-faults", tmp_path / "backup"))
    assert [list(all_totals(perfledger, f"bot@{night}").values()) for night in (1, 2, 3)] == [
        4 * [WHOLE],
        4 * [WHOLE],
        [WHOLE],
    ]
    assert database.query("SELECT count(*) files, count(DISTINCT build_id) ids FROM symbol_file") == [
        {"files": 5, "ids": 5}
    ]
    assert [run["order"][0] for run in perfledger.json("runs", "--machine", "board")] == list("abc")
    assert database.value("SELECT fields->>'reported_start_time' FROM runs WHERE id = 5") == "2046-01-01T02:00:00Z"
    perfledger.run("worker", "--drain")
    assert perfledger.json("prune")["files"] == 0 and perfledger.json("db", "check")["lost"] == []
    assert perfledger.json("jobs") == []


@pytest.mark.parametrize("first", [("worker", "--drain"), ("prune",)])
def test_a_database_with_format_1s_faults_mends_itself(cluster, offline, tmp_path, first):
    database = cluster.create(migrated=False)
    backup = shutil.copytree(FIXTURES / "format-1-faults", tmp_path / "old")
    output(postgres_program("pg_restore"), "--no-owner", "-d", database.conninfo, backup / "database.dump")
    offline.env.update(PERFLEDGER_DB=database.conninfo, PERFLEDGER_STORE=str(backup / "store"))
    offline.run(*first)
    offline.run("worker", "--drain")
    assert [list(all_totals(offline, f"bot@{night}").values()) for night in (2, 3)] == [4 * [WHOLE], [WHOLE]]
    assert offline.json("show", "board@latest")["run"]["order"] == "c1b2c3d4e5f6"
