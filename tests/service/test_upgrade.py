"""The conversion of the profiles that migrations 0001 to 0011 hold."""

import concurrent.futures
import signal
import subprocess

import pytest

from support.db_fixtures import wait_until
from support.program import Program
from support.stalls import blocked_queries, in_transaction, locked

VIEWS = ("runs", "metric_samples", "event_totals", "symbol_totals", "unresolved_totals")

# 70 runs of two machines, with three events, up to 300 symbols, twins, dated paths, and periods of every kind.
CONTENT = """
SELECT setseed(0.5);
INSERT INTO machine (suite_id, name, fields) VALUES (1, 'a', '{}'), (1, 'b', '{}');
INSERT INTO run_order (suite_id, name) SELECT 1, n FROM generate_series(1, 70) n;
INSERT INTO test (suite_id, name) SELECT 1, 'test ' || n FROM generate_series(1, 41) n;
INSERT INTO run (machine_id, order_id, position, tests, profiles, failed_profiles, start_time, end_time, order_time,
                 fields, machine_fields)
SELECT 1 + (n % 3 = 0)::int, n, n, 1, 1, 0, now(), now(), now(), '{}', '{}' FROM generate_series(1, 70) n;
INSERT INTO result SELECT run.id, n, '{2}', '{0}', ARRAY[random()], '{}'
FROM run, generate_series(1, 40) n WHERE n < 3 OR run.id % 23 = 0;
INSERT INTO profile (run_id, test_id, incomplete, has_code, has_stacks, threshold, lost, origin, file, notes, error)
SELECT run_id, test_id, false, true, false, 0.1, 0, CASE WHEN test_id <> 40 THEN 'perf' END, 'perf.data',
       CASE WHEN run_id = 1 THEN '{"A note."}' ELSE '{}'::text[] END, CASE WHEN test_id = 40 THEN 'torn' END
FROM result;
INSERT INTO profile_event SELECT id, e, (ARRAY['cycles', 'instructions', 'faults'])[e + 1], 900, 2e19::numeric / 2, 1, 1
FROM profile, generate_series(0, 2) e WHERE error IS NULL AND e <= test_id % 3;
INSERT INTO binary_path SELECT run.id * 2 + n, '/build-' || run.id || '/bin' || n FROM run, generate_series(0, 1) n;
INSERT INTO profile_binary SELECT profile_id, run_id * 2 + n, n + 1, n, position, 7, CASE WHEN n = 0 THEN 'abcd' END
FROM profile JOIN profile_event ON profile_id = id, generate_series(0, 1) n WHERE position <> 1 OR n = 1;
INSERT INTO symbol SELECT id * 1000 + n, id, 'f' || n || CASE WHEN n % 9 = 0 THEN '.cold' ELSE '' END,
       CASE WHEN n % 2 = 0 THEN '_Z' || n END
FROM binary_path, generate_series(0, 199) n;
INSERT INTO symbol_total SELECT id, (run_id * 2 + n % 2) * 1000 + floor(random() * 200), 0, n, n % 2, 0, 0
FROM profile, generate_series(0, CASE WHEN id % 20 = 0 THEN 299 ELSE id % 20 END) n WHERE error IS NULL;
INSERT INTO symbol_total SELECT profile_id, symbol_id, 1, total.position, binary_position, event.position, 1
FROM symbol_total total JOIN profile_event event USING (profile_id) WHERE event.position > 0 AND random() < 0.5;
UPDATE symbol_total SET samples = samples + floor(random() * 9);
UPDATE symbol_total SET period = CASE profile_id % 3 WHEN 0 THEN samples * 250000 WHEN 1 THEN samples * 7 + position
                                 ELSE 9223372036854775808 + samples END;
INSERT INTO profile_unresolved SELECT profile_id, 3, n, nullif(n, 1), position, 30,
       CASE n WHEN 0 THEN 'no-symbol' ELSE 'no-mapping' END
FROM profile_event, generate_series(0, 1) n WHERE position = 0 OR n = 0;
INSERT INTO code SELECT md5(n::text)::uuid, '' FROM generate_series(0, 3) n;
INSERT INTO profile_detail SELECT profile_id, array_agg(md5(nullif(symbol_id % 4, 3)::text)::uuid ORDER BY position), ''
FROM symbol_total WHERE event = 0 GROUP BY 1;
"""
OLD_SYMBOLS = """SELECT name, coalesce(raw_name, name) AS raw_name, samples, path AS binary
FROM symbol_total JOIN symbol ON symbol.id = symbol_id JOIN binary_path ON binary_path.id = path_id
WHERE profile_id = 20 AND event = 0 AND (samples > 0 OR period > 0) ORDER BY position"""


@pytest.fixture
def old(cluster):
    database = cluster.create_as_of(11)
    database.execute(CONTENT)
    yield database
    cluster.drop(database)


def view_contents(database):
    """The columns that the old views lack are left out where they are empty."""
    digest = """SELECT count(*) || ' ' || md5(string_agg(line, '' ORDER BY line))
        FROM {} x, regexp_replace(to_json(x)::text, ',"(branch|size|source_file)":null|,"aliases":..', '', 'g') line"""
    return [database.value(digest.format(view)) for view in VIEWS]


def test_every_row_of_every_view_is_as_it_was(old, tmp_path):
    program = Program(PERFLEDGER_DB=old.conninfo, PERFLEDGER_DATA=tmp_path)
    old.execute("CREATE VIEW own AS SELECT count(*) FROM symbol_totals; GRANT SELECT ON symbol_totals TO pg_monitor")
    before, count, symbols = view_contents(old), old.value("SELECT * FROM own"), old.query(OLD_SYMBOLS)
    (place,) = old.query("SELECT run_id, name FROM profile JOIN test ON test.id = test_id WHERE profile.id = 20")
    program.run("db", "migrate")

    assert view_contents(old) == before and old.value("SELECT * FROM own") == count > 5000
    assert old.value("SELECT has_table_privilege('pg_monitor', 'symbol_totals', 'SELECT')")
    profile = program.json("show", "--test", place["name"], place["run_id"])["tests"][0]["profile"]
    rows = [row for row in profile["symbols"] if row["event"] == "cycles"]
    assert [{key: row[key] for key in symbols[0]} for row in rows] == symbols and len(symbols) > 200
    assert [row["build_id"] for row in profile["binaries"] if row["event"] == "cycles"] == ["abcd", None]
    assert old.value("SELECT count(*) FROM symbol") == 200
    assert old.value("SELECT identity FROM symbol WHERE name = 'f9.cold'") == "f9"
    program.run("worker", "--drain")
    assert [old.value(f"SELECT count(*) FROM {table}") for table in ("code", "test", "search_list")] == [3, 40, 2]
    assert program.json("jobs") == []


def test_a_dashboards_query_does_not_deadlock_with_the_upgrade(old, tmp_path):
    program = Program(PERFLEDGER_DB=old.conninfo, PERFLEDGER_DATA=tmp_path)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        with locked(old, "symbol"):
            query = pool.submit(old.value, "SELECT count(*) FROM symbol_totals")
            wait_until(lambda: blocked_queries(old) == 1, "the query to start")
            upgrade = pool.submit(program.run, "db", "migrate")
            wait_until(lambda: blocked_queries(old) == 2, "the upgrade to start")
            later = pool.submit(old.value, "SELECT count(*) FROM symbol_totals")
        assert upgrade.result() and query.result() == later.result() > 5000


def test_an_interrupted_upgrade_goes_on_where_it_was(old, tmp_path):
    program = Program(PERFLEDGER_DB=old.conninfo, PERFLEDGER_DATA=tmp_path)
    before = view_contents(old)
    # The last step of the upgrade needs this table to itself.
    with in_transaction(old, "LOCK binary_path IN ACCESS SHARE MODE"):
        first = program.start("db", "migrate", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert "converting profiles" in first.stderr.readline()
        first.send_signal(signal.SIGKILL)
        first.wait()
    assert old.value("SELECT count(*) FROM profile") > 0 and view_contents(old) == before
    both = [program.start("runs", stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [each.wait(120) for each in both] == [0, 0] and view_contents(old) == before
