"""From a regression's alert or page to its commit, and back."""

import json

import pytest

from support.db_fixtures import wait_until
from support.openapi import check_reply
from support.peers import output
from support.program import BUILD as PROGRAMS
from support.runs import write
from support.subjects import BUILD, Project

GUILTY = 11
TEST = "a'; $(touch ran)"


@pytest.fixture
def project(perfledger, bots, hook, server, tmp_path):
    """Nights measure the first ten commits and the last three. The code grows between them."""
    project = Project(tmp_path / "project")
    project.hashes = [project.add(table=int(number >= GUILTY)) for number in range(17)]
    perfledger.env.update(HOME=str(tmp_path), PERFLEDGER_TOKEN=server.token())
    hook.add("--link", server.url)
    for number in (*range(10), 14, 15, 16):
        report = bots.report(number, {})
        report["tests"].append({"name": TEST, "code_size": 400 + 1024 * (number >= GUILTY)})
        sent = write(tmp_path / "report.json", report)
        perfledger.run("ingest", "--repo", project.folder, "--order", project.hashes[number], sent)
        bots.drain()
    return project


def test_the_command_of_the_alert_and_the_page_notes_the_commit(perfledger, project, hook, server, browser):
    (entry,) = perfledger.json("regressions")
    command = f"perfledger bisect --regression {entry['id']} --server {server.url}"
    (message,) = wait_until(lambda: hook.messages, "the alert")
    assert command in message["text"] and message["regressions"][0]["bisect"] == command and not entry["commit"]
    browser.visit(f"{server.url}/regressions")
    assert browser.texts(".bisect code") == [command]

    project.git("config", "perfledger.build", f'{BUILD} && [ "$PERFLEDGER_TEST" = "$WANTED" ]')
    project.git("config", "perfledger.run", 'X=1 "./$NAME" 1000 >/dev/null')
    perfledger.run("suite", "set", "nts", "--commit-url", "https://git.example.org/{commit}")
    env = {**perfledger.env, "PATH": f"{PROGRAMS}:{perfledger.env['PATH']}", "WANTED": TEST, "NAME": "app"}
    del env["PERFLEDGER_DB"]
    guilty = project.hashes[GUILTY]
    assert guilty in output("sh", "-c", command, cwd=project.folder, env=env)

    reply = server.get("/api/v1/regressions")
    check_reply("/api/v1/regressions", reply)
    assert reply.json[0]["commit"] == {
        "hash": guilty,
        "subject": "Change 12",
        "url": f"https://git.example.org/{guilty}",
    }
    assert f"commit {guilty[:10]} Change 12" in perfledger.run("regressions", "--server", server.url).stdout
    browser.visit(f"{server.url}/regressions")
    assert browser.texts(".bisect") == [] and browser.texts("td .commits") == [f"{guilty[:10]} Change 12"]


def test_without_a_token_or_a_server(perfledger, project, server):
    (entry,) = perfledger.json("regressions")
    words = ["bisect", "--json", "--repo", project.folder, "--build", BUILD, "--regression"]
    del perfledger.env["PERFLEDGER_TOKEN"]
    done = perfledger.run(*words, entry["id"], "--server", server.url, "--", "./app")
    assert "will not be noted" in done.stderr and json.loads(done.stdout)["commit"] == project.hashes[GUILTY]
    assert perfledger.json("regressions")[0]["commit"] is None
    assert "no regression 999" in perfledger.fails(*words, 999, "--", "./app")

    perfledger.run(*words, entry["id"], "--", "./app")
    done = perfledger.run(*words, entry["id"], "--metric", "status", "--", "sh", "-c", "! grep -q 'skip 1' app.c")
    assert "another change than this" in done.stderr
    perfledger.run("triage", entry["id"], "--state", "acknowledged")
    assert perfledger.json("regressions")[0]["commit"]["subject"] == "Change 12"
    assert "whole hash" in perfledger.fails("triage", entry["id"], "--commit", "HEAD")
    perfledger.run("triage", entry["id"], "--commit", "")
    assert perfledger.json("regressions")[0]["commit"] is None
