"""Branches, tags and patches in the hooks."""

import json

import pytest

from support.program import FIXTURES
from support.runs import report

HASH = "3f1c9a7e5b2d4c6a8e0f1a2b3c4d5e6f7a8b9c0d"
PATCH = {"patchid": 1, "level": 1, "subdir": "", "author": "", "comment": "", "body": None}
GITLAB = {"source_branch": "faster", "source_project_id": 7, "target_branch": "release", "target_project_id": 7}
GERRIT = {"event.patchSet.ref": "refs/changes/34/1234/2", "event.change.branch": "release"}
STORED = """SELECT machine.branch AS series, run_order.name, patch.branch AS base, against, fork
FROM run JOIN machine ON machine.id = machine_id JOIN run_order ON run_order.id = order_id
LEFT JOIN patch ON run_id = run.id WHERE machine.name = '{}'"""


def ordinary(branch=None, order=HASH):
    return {"series": branch, "name": order, "base": None, "against": None, "fork": None}


def patch(label, base=None, against=None, fork=None):
    return {"series": "try", "name": f"try/{label}", "base": base, "against": against, "fork": fork}


# The properties, the source stamps, and what is stored.
BUILDS = {
    "no branch": ({"branch": None}, [{"branch": None}], ordinary()),
    "main": ({"branch": "main"}, [{"branch": "main"}], ordinary()),
    "HEAD": ({"branch": "HEAD"}, [], ordinary()),
    "branch": ({"branch": "refs/heads/release/18.x"}, [], ordinary("release/18.x")),
    "only stamp": ({}, [{"branch": "release"}], ordinary("release")),
    "stamps agree": ({}, [{"branch": "release"}, {"branch": "release"}], ordinary("release")),
    "stamps differ": ({}, [{"branch": "release"}, {"branch": "main"}], ordinary()),
    "chosen branch": ({"perfledger_branch": "main", "branch": "develop"}, [], ordinary()),
    "like a ref": ({"branch": "pull/faster"}, [], ordinary("pull/faster")),
    "tag": ({"branch": "refs/tags/v18.1.0"}, [], ordinary("tags", "v18.1.0")),
    "tag with order": ({"branch": "refs/tags/v1", "perfledger_order": 7}, [], ordinary("tags", "7")),
    "label": ({"perfledger_try": 12, "perfledger_against": "v1"}, [], patch("12", against="v1")),
    "against alone": ({"perfledger_against": "v1"}, [], ordinary()),
    "check box": ({"perfledger_try": True}, [], patch("buildset-5")),
    "check box off": ({"perfledger_try": False}, [], ordinary()),
    "try": ({"branch": "release"}, [{"patch": PATCH}], patch("buildset-5", "release", fork=HASH)),
    "try, box off": ({"perfledger_try": False}, [{}, {"patch": PATCH}], patch("buildset-5", fork=HASH)),
    "try with label": ({"perfledger_try": "mine", "order": "7"}, [{"patch": PATCH}], patch("mine", fork="7")),
    "the branch try": ({"branch": "try"}, [], patch("buildset-5")),
    "under try": ({"branch": "refs/heads/try/faster"}, [], patch("faster")),
    "GitHub": ({"branch": "refs/pull/12/merge", "basename": "release"}, [], patch("pr-12", "release")),
    "GitHub, chosen branch": ({"branch": "refs/pull/12/head", "perfledger_branch": "main"}, [], patch("pr-12")),
    "GitHub, copied branch": ({"perfledger_branch": "refs/pull/12/head"}, [], patch("pr-12")),
    "GitHub, one codebase": ({}, [{"branch": "main"}, {"branch": "refs/pull/12/merge"}], patch("pr-12")),
    "poller": ({"branch": "main", "pullrequesturl": "https://git.example.org/a/b/pull/12"}, [], patch("pr-12")),
    "Bitbucket": ({"branch": "refs/pull-requests/12/merge"}, [], patch("pr-12")),
    "GitLab": ({"branch": "release", **GITLAB}, [], patch("mr-faster", "release")),
    "GitLab fork": ({"branch": "release", **GITLAB, "source_project_id": 9}, [], patch("mr-9-faster", "release")),
    "GitLab ref": ({"branch": "refs/merge-requests/12/head"}, [], patch("mr-12")),
    "Gerrit": ({"branch": "refs/changes/34/1234/2", "target_branch": "main"}, [], patch("change-1234")),
    "Gerrit event": ({"branch": "release", **GERRIT}, [], patch("change-1234", "release")),
    "Gerrit merged": ({"branch": "release", **GERRIT, "event.type": "change-merged"}, [], ordinary("release")),
    "Gerrit forced": ({"branch": "main", "gerrit_change": "1234/2"}, [], patch("change-1234")),
}


@pytest.fixture
def url(site):
    site.pages["/report.json"] = json.dumps(report()).encode()
    return f"{site.url}/report.json"


@pytest.fixture
def server(serve, site):
    return serve("--workers", 0, "--allow-source", site.url)


def event(number, url, properties, stamps=(), **buildset):
    properties = {"perfledger_url": url, "got_revision": HASH, **properties}
    return {
        **json.loads((FIXTURES / "hooks/buildbot-1.json").read_text()),
        "buildid": number,
        "properties": {name: [value, "Build"] for name, value in properties.items()},
        "buildset": {"bsid": 5, "sourcestamps": list(stamps), **buildset},
    }


def test_buildbots_builds_go_where_they_belong(server, database, url):
    for number, (name, (properties, stamps, _)) in enumerate(BUILDS.items()):
        server.post("/hooks/buildbot", event(number, url, {"machine": name, **properties}, stamps), 202)
    server.program.run("worker", "--drain")
    assert {name: database.query(STORED.format(name)) for name in BUILDS} == {
        name: [stored] for name, (_, _, stored) in BUILDS.items()
    }


def test_a_try_job_needs_neither_a_diff_nor_a_revision(server, database, url):
    sent = event(1, url, {"got_revision": None}, [{"patch": None}], reason="'try' job by user someone")
    server.post("/hooks/buildbot", sent, 202)
    assert "try" in server.post("/hooks/buildbot", event(2, url, {"perfledger_try": "a~1"}), 400).json["error"]
    server.program.run("worker", "--drain")
    assert database.query(STORED.format("perf-armv7")) == [patch("buildset-5")]


def test_the_plain_hook(server, database, url):
    cases = {
        "branch": ({"order": "7", "branch": "release"}, ordinary("release", "7")),
        "tag": ({"branch": "refs/tags/v1"}, ordinary("tags", "v1")),
        "patch": ({"try": "pr-1", "against": "6", "branch": "release"}, patch("pr-1", "release", "6")),
        "ref": ({"order": "7", "branch": "refs/pull/12/merge"}, patch("pr-12")),
        "null": ({"order": "7", "try": None}, ordinary(order="7")),
    }
    for name, (fields, _) in cases.items():
        server.post("/hooks/run", {"url": url, "machine": name, **fields}, 202)
    server.program.run("worker", "--drain")
    for name, (_, stored) in cases.items():
        assert database.query(STORED.format(name)) == [stored], name
    for field, value in [("try", ""), ("try", True), ("against", "6"), ("branch", "try"), ("commit_time", "soon")]:
        refusal = server.post("/hooks/run", {"url": url, "machine": "bot", "order": "7", field: value}, 400)
        assert refusal.json["error"].startswith(field)


def test_a_request_is_a_repeat_only_on_its_branch_and_never_for_a_patch(server, url):
    def job(**fields):
        return server.post("/hooks/run", {"url": url, "machine": "bot", "order": "7", **fields}, 202).json["job"]

    jobs = [job(), job(branch="release"), job(**{"try": "pr-1"}), job(**{"try": "pr-1"})]
    assert len(set(jobs)) == 4 and [job(), job(branch="release")] == jobs[:2]


def test_a_commits_time_places_its_run(server, url):
    for order, time in [("b" * 40, "2026-02-02T00:00:00+01:00"), ("c" * 40, 1800000000), ("a" * 40, "1700000000")]:
        server.post("/hooks/run", {"url": url, "machine": "perf-armv7", "order": order, "commit_time": time}, 202)
    server.post("/hooks/buildbot", event(1, url, {"perfledger_commit_time": "1600000000"}), 202)
    server.program.run("worker", "--drain")
    assert [run["order"][0] for run in server.program.json("runs")] == list("3abc")


def test_lnts_url_can_name_a_branch_or_a_patch(server, database):
    def submit(machine, query, status=200):
        form = {"input_data": json.dumps(report(machine=machine))}
        server.post_form(f"/db_default/v4/nts/submitRun?{query}", form, status=status)
        return database.query(STORED.format(machine))

    assert submit("a", "branch=release") == [ordinary("release", "1")]
    assert submit("b", "try=pr-1&against=1") == [patch("pr-1", against="1")]
    assert submit("c", "try=", 400) == []
