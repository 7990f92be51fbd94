"""Totals in spans: what is stored comes back, whatever is replaced or deleted beside it, and nothing is left over."""

import collections
import concurrent.futures
import random
import shutil
import subprocess
import urllib.parse

import pytest

from support.big_programs import BASE, START, mapped, write_elf
from support.db_fixtures import wait_until
from support.programs import Compiled, night_of
from support.random_nights import random_night, row_counts, totals_in_view, totals_of
from support.recording import Recording
from support.runs import NIGHTS, ingest, ingest_nights, report, stored_files, write
from support.stalls import blocked_queries, locked

TESTS = ["one", "two", "three"]
ALL = ("--threshold", 0)


def stored_profiles(program, run):
    return {test["name"]: test["profile"] for test in program.json("show", run)["tests"]}


def recorded_profiles(program, night):
    return {path.stem: program.json("profile", *ALL, path) for path in night.glob("*.perf_data")}


def assert_stored(program, database, run, night):
    recorded, stored = recorded_profiles(program, night), stored_profiles(program, run)
    for key in ("events", "binaries", "symbols", "unresolved"):
        assert {test: stored[test][key] for test in stored} == {test: recorded[test][key] for test in recorded}
    assert totals_in_view(database, f"run = {run}") == totals_of(recorded)
    test = min(recorded)
    symbol = recorded[test]["symbols"][-1]
    wanted = ("--symbol", symbol["name"])
    assert (
        program.json("annotate", "--test", test, *wanted, run)["rows"]
        == program.json("annotate", *wanted, night / f"{test}.perf_data")["rows"]
    )


def assert_nothing_unused(database):
    unused = database.query(
        """SELECT
        (SELECT count(*) FROM span_symbol item WHERE NOT EXISTS (
            SELECT FROM symbol_total WHERE block_id = item.block_id AND (slots >> slot - 1) & 1 = 1)) AS span_symbols,
        (SELECT count(*) FROM symbol WHERE id NOT IN (SELECT symbol_id FROM span_symbol)) AS symbols,
        (SELECT count(*) FROM code WHERE NOT EXISTS (SELECT FROM span_symbol WHERE code_key = key)) AS code,
        (SELECT count(*) FROM test WHERE id NOT IN (SELECT test_id FROM result)
            AND NOT EXISTS (SELECT FROM step WHERE test_id = test.id AND status = 'confirmed')) AS tests,
        (SELECT count(*) FROM profile_detail WHERE profile_id NOT IN (SELECT id FROM profile)) AS details"""
    )
    assert not any(unused[0].values()), unused


@pytest.mark.parametrize("seed", [1, 2])
def test_runs_stay_whole_while_others_come_and_go(perfledger, database, tmp_path, seed):
    rng = random.Random(seed)
    empty, nights = row_counts(database), {}
    for step in range(45):
        night = random_night(tmp_path / f"build-{step}", rng, rng.sample(TESTS, rng.randint(1, 3)))
        order = rng.randint(0, step) if rng.random() < 0.2 else step
        machine = "other" if step % 9 == 8 else "bot"
        nights[ingest(perfledger, night, order, *ALL, "--merge", "replace", machine=machine)["run"]] = night
        if step % 11 == 10:
            perfledger.run("delete", gone := rng.choice(list(nights)))
            del nights[gone]
    perfledger.run("worker", "--drain")
    assert_nothing_unused(database)
    for run in rng.sample(list(nights), 8):
        assert_stored(perfledger, database, run, nights[run])

    kept = rng.choice(list(nights))
    perfledger.run("delete", *set(nights) - {kept})
    assert_nothing_unused(database)
    assert_stored(perfledger, database, kept, nights[kept])
    for machine in ("bot", "other"):
        perfledger.run("delete", "--machine", machine)
    perfledger.run("worker", "--drain")
    assert row_counts(database) == empty and stored_files(tmp_path / "data/store") == []


def test_a_night_in_a_new_folder_adds_no_names_until_its_span_is_full(perfledger, database, tmp_path):
    counts = []
    for night in range(34):
        ingest(perfledger, random_night(tmp_path / f"build-{night}", random.Random(1), ["one"]), night, *ALL)
        counts += [row_counts(database)] if night in (0, 31, 33) else []
    first, full, later = ([each[table] for table in ("symbol", "code", "span_symbol")] for each in counts)
    assert full == first and later == [*first[:2], 2 * first[2]]
    assert database.value('SELECT count(DISTINCT "binary") FROM symbol_totals') == 2 * 34
    assert_stored(perfledger, database, 34, tmp_path / "build-33")


def test_binaries_in_another_order_add_no_symbols(perfledger, database, tmp_path):
    programs = [write_elf(tmp_path / name, "x86-64", {f"in_{name}": bytes(16)}) for name in "ab"]
    for order, step in enumerate((1, -1)):
        recording = Recording()
        for number, program in enumerate(programs[::step]):
            recording.map(1, 1, BASE << number, str(program), program.stat().st_size)
            recording.sample(1, 2, (BASE << number) + START)
        ingest(perfledger, recording.write(tmp_path / f"{order}" / "test.perf_data").parent, order, "--symfs", "/")
    rows = database.query('SELECT DISTINCT symbol, "binary" FROM symbol_totals ORDER BY 1')
    assert rows == [{"symbol": f"in_{path.name}", "binary": str(path)} for path in programs]
    assert row_counts(database)["span_symbol"] == 2


def test_a_triaged_step_keeps_its_test_until_its_machine_goes(perfledger, database, tmp_path):
    ingest_nights(perfledger, tmp_path, 8 * [1] + 3 * [2])
    perfledger.run("triage", "--state", "acknowledged", perfledger.json("regressions")[0]["id"])
    perfledger.run("prune", "--runs", 0)
    assert database.query("SELECT name FROM test") == [{"name": "a"}]
    perfledger.run("delete", "--machine", "bot")
    assert row_counts(database)["test"] == 0


def test_deleting_and_storing_the_same_names_at_once_loses_none(perfledger, database, tmp_path):
    night = random_night(tmp_path / "night", random.Random(3), TESTS)
    wanted = totals_of(recorded_profiles(perfledger, night))

    def come_and_go(machine):
        for order in range(12):
            run = ingest(perfledger, night, order, *ALL, machine=machine)["run"]
            assert totals_in_view(database, f"run = {run}") == wanted
            assert perfledger.json("annotate", "--test", "one", run)["after"]["note"] is None
            assert perfledger.json("db", "check")["lost"] == []
            perfledger.run("delete", run)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(come_and_go, "abc"))


def test_a_name_that_a_run_is_about_to_use_outlives_its_last_user(perfledger, database):
    ingest(perfledger, NIGHTS[1])
    with locked(database, "lost_file"):
        arriving = perfledger.start("ingest", "--machine", "new", "--order", 1, NIGHTS[1], stdout=subprocess.DEVNULL)
        wait_until(lambda: blocked_queries(database), "the run to have written its totals")
        perfledger.run("delete", 1)
    assert arriving.wait(120) == 0
    assert database.value("SELECT samples FROM symbol_totals WHERE symbol = 'transform' AND revision = '1'") == 800
    assert perfledger.json("annotate", "new@1")["after"]["note"] is None


def test_a_killed_ingests_files_are_pruned_without_listing_the_store(on_mock_s3, mock_s3, database):
    ingest(on_mock_s3, NIGHTS[1])
    kept = set(mock_s3.objects)
    with locked(database, "lost_file"):
        killed = on_mock_s3.start("ingest", "--machine", "bot", "--order", 2, NIGHTS[2])
        wait_until(lambda: len(mock_s3.objects) == 4, "its files")
        killed.kill()
        killed.wait()
    mock_s3.objects["prefix/a key that only a listing shows"] = b""
    pruned = on_mock_s3.json("prune")
    assert pruned["files"] == 2 and pruned["bytes"] > 0 and len(set(mock_s3.objects) - kept) == 1
    assert database.value("SELECT count(*) FROM released_files") == 0


@pytest.mark.parametrize("queue", [(), ("--queue",)])
def test_every_file_that_nothing_needs_is_known_without_a_listing(perfledger, tmp_path, queue):
    app, unused = Compiled(tmp_path / "app", 2, "-g"), Compiled(tmp_path / "unused", 3)
    night = night_of(tmp_path / "night", [app], binaries=False)
    app.copy(night / "app", "--strip-all")
    app.copy(night / "debug" / "app.debug", "--only-keep-debug")
    unused.copy(night / "unused")
    write(night / "report.json", report(1, [{"name": "app", "execution_time": 1}]))
    for source in (night, NIGHTS[1]):
        ingest(perfledger, source, 1, "--merge", "replace", *queue)
        perfledger.run("worker", "--drain")
    assert perfledger.json("prune")["files"] >= 3 and len(stored_files(tmp_path / "data/store")) == 2


def test_much_code_is_stored_before_the_run_ends(perfledger, database, tmp_path):
    """Twenty functions of 4 MiB are more than wait in memory."""
    size, rng = 4 << 20, random.Random(6)
    functions = {f"giant{number}": rng.randbytes(8) + bytes(size - 8) for number in range(20)}
    recording = mapped(write_elf(tmp_path / "night" / "giants.so", "aarch64", functions))
    for number in range(len(functions)):
        recording.sample(1, 2, BASE + START + number * size + 16, 1000)
    recording.write(tmp_path / "night" / "giants.perf_data")
    for order in (1, 2):
        ingest(perfledger, tmp_path / "night", order)
    assert database.value("SELECT count(*) FROM span_symbol JOIN code ON key = code_key") == 20
    assert row_counts(database)["code"] == 20


def test_only_a_whole_store_sweep_finds_a_file_that_was_put_there_by_hand(perfledger, tmp_path):
    ingest(perfledger, NIGHTS[1])
    known = stored_files(tmp_path / "data/store")[0]
    shutil.copy(known, known.with_name(known.name[:2] + 62 * "0"))
    assert [perfledger.json("prune", *words)["files"] for words in ([], ["--whole-store"])] == [0, 1]


def test_a_deletion_over_http_is_finished_by_a_worker(perfledger, serve, database, tmp_path):
    ingest(perfledger, NIGHTS[1])
    serve("--workers", 0).request("DELETE", "/api/db_default/v4/nts/runs/1", scope="admin", status=200)
    assert perfledger.json("runs") == [] and len(stored_files(tmp_path / "data/store")) == 2
    perfledger.run("worker", "--drain")
    assert stored_files(tmp_path / "data/store") == [] and row_counts(database)["symbol"] == 0


def expected_search(database, latest, words):
    rows = database.query(f"SELECT * FROM symbol_totals WHERE run IN {tuple(latest)} ORDER BY percent DESC, run DESC")
    by_name = collections.defaultdict(list)
    for row in rows:
        if all(word.casefold() in row["symbol"].casefold() for word in words.split()):
            by_name[row["symbol"]].append(row)
    found = [(name, rows[0]["percent"] / 100, len({row["test"] for row in rows})) for name, rows in by_name.items()]
    return sorted(found, key=lambda each: (-each[1], each[0].encode()))[:50]


def test_a_search_agrees_with_the_view(perfledger, serve, database, tmp_path):
    rng = random.Random(4)
    for number, (machine, order) in enumerate([("a", 2), ("b", 1), ("a", 3), ("a", 1), ("c", 1), ("c", 2)]):
        ingest(perfledger, random_night(tmp_path / f"{number}", rng, TESTS), order, *ALL, machine=machine)
    server = serve("--workers", 0)

    def check(latest):
        for words in ("_", "PARSE", "1 emit", "%_", "2.ISRA", "inner", "Größe", "GRÖßE", "nothing", "0_"):
            found = server.get(f"/api/v1/search?q={urllib.parse.quote(words)}").json["functions"]
            wanted = expected_search(database, latest, words)
            assert [row["share"] for row in found] == pytest.approx([share for _, share, _ in wanted])
            tests = {name: count for name, _, count in wanted}
            assert all(tests.get(row["name"], row["tests"]) == row["tests"] for row in found)
            assert len(found) == 50 or {row["name"] for row in found} == set(tests)

    check([2, 3, 6])
    assert row_counts(database)["search_list"] == 3
    server.request("DELETE", "/api/db_default/v4/nts/runs/6", scope="admin", status=200)
    check([2, 3, 5])
    perfledger.run("worker", "--drain")
    assert {row["run_id"] for row in database.query("SELECT run_id FROM search_list")} == {2, 3, 5}
    check([2, 3, 5])

    clones = server.get("/api/v1/runs/3/function-tests?symbol=emit_1").json
    assert sum(row["period"] for row in clones) == pytest.approx(
        database.value(
            "SELECT coalesce(sum(period), 0) FROM symbol_totals WHERE run = 3 AND symbol ~ '^emit_1(.cold)?$'"
        )
    )


BY_RUN = "result profile profile_event profile_unresolved symbol_total run_artifact symbol_want".split()


def test_the_big_tables_can_be_partitioned(perfledger, database, tmp_path):
    views = {name: database.value(f"SELECT pg_get_viewdef('{name}')") for name in ("event_totals", "symbol_totals")}
    for table, key in [*((table, "run_id") for table in BY_RUN), ("profile_detail", "profile_id")]:
        database.execute(
            f"""ALTER SEQUENCE profile_ids OWNED BY NONE;
            ALTER TABLE {table} RENAME TO whole;
            CREATE TABLE {table} (LIKE whole INCLUDING ALL) PARTITION BY RANGE ({key});
            CREATE TABLE {table}_old PARTITION OF {table} FOR VALUES FROM (0) TO (2);
            CREATE TABLE {table}_new PARTITION OF {table} DEFAULT;
            DROP TABLE whole CASCADE"""
        )
    for name, definition in views.items():
        database.execute(f"CREATE VIEW {name} AS {definition}")
    rng = random.Random(5)
    nights = [random_night(tmp_path / f"{night}", rng, TESTS) for night in range(3)]
    for order, night in enumerate(nights):
        ingest(perfledger, night, order, *ALL)
    perfledger.run("delete", 2)
    assert_nothing_unused(database)
    for run in (1, 3):
        assert_stored(perfledger, database, run, nights[run - 1])
