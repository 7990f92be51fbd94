"""A statement that PostgreSQL refuses: a clear message, nothing partial, and the same connection goes on working."""

import contextlib

import pytest

from support.db_fixtures import wait_until
from support.runs import NIGHTS, ingest, report

TABLES = ("machine", "run_order", "run", "test", "result", "profile", "symbol_total", "run_artifact")
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'perfledger'"


@contextlib.contextmanager
def refusing(database, table, state="P0001"):
    """Every insert into the table fails with that SQLSTATE."""
    database.execute(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$ BEGIN RAISE 'the test refuses this row' USING ERRCODE = '{state}'; END $$;"
        f"CREATE TRIGGER refuse BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    yield
    database.execute("DROP FUNCTION refuse CASCADE")


def stored_rows(database):
    return sum(database.value(f"SELECT count(*) FROM {table}") for table in TABLES)


def connections(database):
    return {row["pid"] for row in database.query(f"SELECT pid {OTHERS}")}


def test_on_a_read_route(serve, database):
    server = serve("--workers", 0)
    ingest(server.program, NIGHTS[1])
    whole = server.get("/api/v1/runs/1", scope="read").json
    database.execute("ALTER TABLE symbol_total RENAME TO hidden")
    cause = 'database: relation "symbol_total" does not exist'
    assert server.get("/api/v1/runs/1", 500, scope="read").json == {"error": cause}
    assert "symbol_total" not in server.get("/api/v1/runs/1", 500).text
    assert database.value(f"SELECT count(*) {OTHERS} AND state <> 'idle'") == 0

    before = connections(database)
    database.execute("ALTER TABLE hidden RENAME TO symbol_total")
    assert server.get("/api/v1/runs/1").json == whole
    assert connections(database) <= before


@pytest.mark.parametrize("state, status", [("P0001", 500), ("53100", 503), ("22003", 400)])
def test_on_a_write_route(serve, database, state, status):
    server = serve("--workers", 0)
    with refusing(database, "result", state):
        reply = server.post("/submitRun", report(), status).json
        assert not reply["success"] and "database: the test refuses this row" in reply["error"]
    assert stored_rows(database) == 0

    (writer,) = database.query(f"SELECT pid {OTHERS} AND query = 'ROLLBACK'")
    assert server.post("/submitRun", report()).json["success"]
    assert writer["pid"] in connections(database) and database.value("SELECT count(*) FROM result") == 1


def test_in_a_submissions_comparison(serve, database):
    server = serve("--workers", 0)
    ingest(server.program, NIGHTS[1])
    database.execute("ALTER TABLE symbol_total RENAME TO hidden")
    reply = server.post("/submitRun", report(2)).json
    assert reply["success"] and 'relation "symbol_total" does not exist' in reply["warnings"][0]
    assert len(server.get("/api/v1/runs").json) == 2


@pytest.mark.parametrize("table", ["run", "result", "symbol_total", "run_artifact"])
def test_in_a_command(perfledger, database, table):
    with refusing(database, table):
        message = perfledger.fails("ingest", "--machine", "bot", "--order", 1, NIGHTS[1])
    assert "database: the test refuses this row" in message
    assert stored_rows(database) == 0
    ingest(perfledger, NIGHTS[1])
    assert len(perfledger.json("runs")) == 1


def test_in_a_workers_job(serve, database):
    server = serve("--workers", 1)

    def job_when(state):
        return wait_until(lambda: server.get(f"/api/v1/jobs?state={state}").json, f"the job to be {state}")[0]

    with refusing(database, "symbol_total"):
        ingest(server.program, NIGHTS[1], 1, "--queue")
        job = job_when("failed")
    assert "database: the test refuses this row" in job["error"] and job["attempts"] == 1
    assert stored_rows(database) == 0

    server.post(f"/api/v1/jobs/{job['id']}/retry")
    assert job_when("done")["id"] == job["id"]
    assert server.get("/api/v1/runs").json[0]["profiles"] > 0
    assert "lost the connection" not in server.log
