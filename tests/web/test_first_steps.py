"""The commands that an empty site and the sign-in form show, run as they stand."""

import re
import subprocess

import pytest

from support.program import PROGRAM, Program
from support.runs import report, write

PASSWORD = "hunter2"


def shell(script, folder, **variables):
    """As in another terminal, which knows nothing of the server's settings."""
    env = Program(HOME=folder, **variables).env
    env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def follow_first_steps(browser, server, folder, **variables):
    browser.visit(server.url)
    create, submit, _ = browser.texts("#first-steps pre")
    write(folder / "build" / "report.json", report())
    shell(submit.replace("…", shell(create, folder, **variables)), folder, REVISION=7)
    assert [(run["machine"], run["order"]) for run in server.get("/api/v1/runs").json] == [("my-bot", "7")]


def database_of(server, **options):
    return server.get("/api/v1/session", **options).json["database"]


@pytest.fixture
def bare(tmp_path):
    """The program with no database named in its environment."""
    return Program(HOME=tmp_path)


def test_with_a_data_folder(bare, serve, browser, tmp_path):
    folder = tmp_path / "it's my $data"
    server = serve("--data-dir", folder, program=bare)
    try:
        follow_first_steps(browser, server, tmp_path)
    finally:
        server.stop()
        bare.run("db", "stop", "--data-dir", folder)


@pytest.mark.parametrize("given_as", ["option", "variable"])
def test_with_a_database_server(given_as, bare, serve, database, browser, tmp_path):
    server = serve("--db", database.conninfo, program=bare) if given_as == "option" else serve("--public-read")
    follow_first_steps(browser, server, tmp_path)


def test_a_password_is_asked_for_and_never_shown(bare, serve, database, browser, tmp_path):
    conninfo = f"{database.conninfo} password={PASSWORD}"
    server = serve("--db", conninfo, program=bare)
    browser.visit(server.url)
    assert browser.says("First set PERFLEDGER_DB")
    made = bare.run("token", "create", "x", "--db", conninfo)
    assert PASSWORD not in browser.page_source + server.log + made.stderr + str(database_of(server))
    follow_first_steps(browser, server, tmp_path, PERFLEDGER_DB=conninfo)


def test_the_sign_in_forms_command_makes_a_token_that_it_takes(server, browser, tmp_path):
    browser.visit(f"{server.url}/sign-in")
    browser.one("input[name=token]").send_keys(shell(browser.one(".sign-in code").text, tmp_path) + "\n")
    assert browser.says("Sign out")
    browser.delete_all_cookies()


def test_only_readers_learn_where_the_database_is(serve, server, database, browser, tmp_path):
    closed, public = serve("--public-url", "https://perf.example.org"), serve("--public-read")
    assert database.conninfo in database_of(public)["option"]
    assert database_of(closed) is None
    assert database_of(server, headers={"X-Forwarded-For": "192.0.2.1"}) is None
    assert database_of(closed, scope="try") is None
    assert database_of(public) is None
    assert database_of(closed, scope="read") == database_of(public, scope="read") == database_of(server) is not None

    browser.visit(closed.url)
    assert browser.says("which its log shows") and database.name not in browser.page_source
    token = shell(re.search("to make a token: (.*)", closed.log)[1], tmp_path)
    closed.get("/api/v1/runs", headers={"AuthToken": token})
    assert "another database" in closed.get("/api/v1/runs", 401, headers={"AuthToken": token + "0"}).json["error"]


def test_a_public_site_that_needs_no_token_hides_its_database_too(perfledger, serve, tmp_path):
    perfledger.run("ingest", write(tmp_path / "report.json", report()))
    assert database_of(serve("--public-read")) is None
