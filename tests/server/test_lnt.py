"""LNT's protocol: requests of its clients' shape, its captures, and the real client and server."""

import json


import pytest
from servers import LNT_SUITE, lnt_server

from support.peers import LNT, needs_lnt, output
from support.program import SHARED, needs_shared
from support.recording import totals
from support.runs import copy_night, profile_of, report, write

API = "/api/db_default/v4/nts"


def submit(server, content, status=200, path=f"{LNT_SUITE}/submitRun", **fields):
    text = content if isinstance(content, str) else json.dumps(content)
    return server.post_form(
        f"{path}?token={server.token()}", {"input_data": text, "commit": 1, **fields}, status=status, scope=None
    ).json


@pytest.mark.parametrize("path", [f"{LNT_SUITE}/submitRun", "/v4/nts/submitRun", "/db_default/submitRun", "/submitRun"])
def test_every_path_stores_the_run_before_it_answers(server, perfledger, path):
    reply = submit(server, report(tests=[{"name": "a", "execution_status": 1}]), path=path)
    assert reply["success"] and len(perfledger.json("runs")) == 1
    assert [name for name, status, _ in reply["test_results"][0]["results"] if status != "UNCHANGED_PASS"] == [
        "a.execution_time"
    ]
    assert "<title>" in server.get(reply["result_url"]).text


def test_merge_and_select_machine(server):
    first = submit(server, report(os="a"))["run_id"]
    assert "Duplicate" in submit(server, report(os="a"), 400)["error"]
    replaced = submit(server, report(cpu="new"), merge="replace")
    assert (replaced["run_id"], replaced["added_runs"]) == (first, 0)
    assert "os" in submit(server, report(2, os="b"), 400)["error"]
    submit(server, report(2, os="b"), select_machine="update")
    submit(server, report(3, os="c"), select_machine="split")
    old, new = server.get("/api/v1/machines").json
    assert (old["fields"], new["fields"]) == ({"os": "b", "cpu": "new"}, {"os": "c"})
    assert [(change["field"], change["before"], change["after"]) for change in old["history"]] == [("os", "a", "b")]


@pytest.mark.parametrize(
    "content, fields, named",
    [
        ("", {}, "input_data"),
        ("{", {}, "line 1"),
        (report(), {"merge": "maybe"}, "merge"),
        ({**report(), "run": {}}, {}, "llvm_project_revision"),
        ({**report(), "machine": {}}, {}, "name"),
        (report(start="yesterday"), {}, "start_time"),
        (report(tests=[{"name": "a", "execution_time": "slow"}]), {}, "execution_time"),
        (report(tests=[{"name": "a", "score": 1, "profile": "AAAA"}]), {}, "profile"),
    ],
)
def test_a_bad_submission_names_its_field(server, perfledger, content, fields, named):
    assert named in submit(server, content, 400, **fields)["error"]
    assert perfledger.json("runs") == []


def test_a_zero_byte_in_a_field_is_no_server_error(server):
    reply = server.post_form("/submitRun", {"input_data": json.dumps(report(note="a\0b"))}, status=None)
    assert reply.status in (200, 400)


def test_rest_runs_round_trip_and_machines_merge(server):
    submit(server, report(2, machine="old"))
    run = server.get(f"{API}/runs/1").json
    run["machine"]["name"], run["run"]["llvm_project_revision"] = "new", "1"
    posted = server.post(f"{API}/runs", json.dumps(run), status=301)
    assert [test["execution_time"] for test in server.get(posted.headers["Location"]).json["tests"]] == [
        1.0,
        1.01,
        1.02,
    ]
    server.post_form(f"{API}/machines/old", {"action": "merge", "into": "new"}, status=403)
    server.post_form(f"{API}/machines/old", {"action": "merge", "into": "new"}, scope="admin")
    server.post_form(f"{API}/machines/new", {"action": "rename", "name": "one"}, scope="admin")
    assert [each["llvm_project_revision"] for each in server.get(f"{API}/machines/one").json["runs"]] == ["1", "2"]
    server.request("DELETE", f"{API}/runs/1", scope="admin", status=200)
    server.request("DELETE", f"{API}/machines/one", scope="admin", status=200)
    assert server.get(f"{API}/machines").json["machines"] == []


def test_put_replaces_a_machines_fields(server):
    def put(body, status=200, machine="bot", scope="admin"):
        return server.request("PUT", f"{API}/machines/{machine}", body, scope=scope, status=status).json

    submit(server, report(os="a", cpu="old"))
    whole = server.get(f"{API}/machines/bot").json
    put(whole, 403, scope="submit")
    assert put({**whole, "machine": {"id": 9, "name": "bot", "os": "b", "hardware": None, "cores": [1, 2]}}) is None
    assert server.get(f"{API}/machines/1").json["machine"] == {"id": 1, "name": "bot", "os": "b", "cores": [1, 2]}
    history = server.get("/api/v1/machines").json[0]["history"]
    assert [(each["run"], each["field"], each["before"], each["after"]) for each in history] == [(None, "os", "a", "b")]
    submit(server, report(2, os="b"))
    assert "name" in put({"machine": {"name": "other"}}, 400)["msg"]
    assert "machine" in put({"os": "c"}, 400)["msg"]
    assert "limit" in put({"machine": {"os": "c" * 300000}}, 413)["msg"]
    put({"machine": {}}, 404, "other")
    assert server.get(f"{API}/machines/1").json["machine"]["os"] == "b"


def test_a_sample_has_one_id_everywhere(server):
    for order in (1, 2):
        tests = [{"name": "b", "score": [order, None, "NaN"], "hash": "h"}, {"name": "a", "score": order + 10}]
        submit(server, report(order, tests))
    listed = server.get(f"{API}/samples?runid=1&runid=2").json["samples"]
    of_runs = [sample for run in (1, 2) for sample in server.get(f"{API}/runs/{run}").json["tests"]]
    assert [sample.get("score") for sample in listed] == [11, 1, None, "NaN", 12, 2, None, "NaN"]
    assert [sample["id"] for sample in listed] == [sample["id"] for sample in of_runs]
    test_ids = {test["name"]: test["id"] for test in server.get(f"{API}/tests").json["tests"]}
    for sample in listed:
        expected = {key: sample[key] for key in ("id", "score", "hash") if key in sample}
        found = server.get(f"{API}/samples/{sample['id']}").json["samples"]
        assert found == [{**expected, "test_id": test_ids[sample["name"]]}]
    for unknown in (listed[0]["id"] - 1, listed[-1]["id"] + 1, 1, -1, 2**63 - 1, "x"):
        server.get(f"{API}/samples/{unknown}", 404)


def test_a_lines_regressions_have_lnts_states(server, perfledger):
    for order in range(1, 17):
        times = [(2 if order > 10 else 1) + order % 3 / 1000]
        submit(server, report(order, [{"name": "a", "execution_time": times}]))
    (step,) = perfledger.json("regressions")
    found = {"title": "Regression of a", "id": step["id"], "state": 0, "end_point": ["11", pytest.approx(2, abs=0.01)]}
    assert server.get(f"{API}/regression/1/1/2").json == [found]
    perfledger.run("triage", step["id"], "--state", "acknowledged")
    assert server.get(f"{API}/regression/1/1/2").json == [{**found, "state": 10}]
    assert server.get(f"{API}/regression/1/1/0").json == []
    for unknown in ("2/1/2", "1/2/2", "1/1/9"):
        server.get(f"{API}/regression/{unknown}", 404)


@needs_shared
def test_the_captured_requests_get_lnts_statuses(server):
    # Where LNT answers a form page or a 500, the cause is said. The uploaded file is a duplicate.
    ours = {"16": 400, "17": 400, "18": 400}
    differences = {}
    for path in sorted((SHARED / "interop/lnt/wire").glob("*.request")):
        head, body = path.read_bytes().split(b"\r\n\r\n", 1)
        first, *lines = head.decode().split("\r\n")
        headers = {
            name: value
            for name, value in (line.split(": ", 1) for line in lines)
            if name.lower() in ("content-type", "accept")
        }
        reply = server.request(
            *first.split()[:2], body or None, headers=headers, scope=None if "no-token" in path.name else "admin"
        )
        expected = ours.get(path.name[:2]) or int(path.with_suffix(".response").read_bytes().split()[1])
        if reply.status != expected:
            differences[path.name] = (expected, reply.status, reply.text[:200])
    assert differences == {}


def test_pull_lnt_resumes_and_follows(server, cluster, tmp_path):
    """The source is our own REST API, which has no profile pages."""
    copy = type(server.program)(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=tmp_path / "copy")
    words = ["pull-lnt", "--no-profiles", server.url]
    submit(server, report(1, os="a"))
    submit(server, report(1, os="a"), merge="append")
    assert "copied 2 runs" in copy.run(*words).stdout
    submit(server, report(2))
    assert "copied 1 run with 0 profiles; 2 were here" in copy.run(*words).stdout
    submit(server, report(2, [{"name": "b", "score": 7}], start="2026-03-02 02:00:00"), merge="replace")
    copy.run(*words)
    assert (
        len(copy.json("runs")) == 3
        and copy.json("show", "bot@2")["tests"] == server.program.json("show", "bot@2")["tests"]
    )


@needs_lnt
def test_the_real_client(server, tmp_path):
    url = f"{server.url}{LNT_SUITE}/submitRun?token={server.token()}"
    said = output(
        LNT, "submit", "-v", url, write(tmp_path / "r.json", report(tests=[{"name": "a", "execution_status": 1}]))
    )
    assert "Import succeeded" in said and "FAIL: a.execution_time" in said and f"{server.url}/runs/1" in said
    output(LNT, "submit", "--merge", "reject", url, tmp_path / "r.json", status=1)
    (tmp_path / "lntadmin.yaml").write_text(
        f"lnt_url: {server.url}\ndatabase: default\ntestsuite: nts\nauth_token: {server.token('admin')}\n"
    )

    def admin(*words):
        return output(LNT, "admin", *words, cwd=tmp_path)

    admin("get-run", 1)
    assert "/runs/" in admin("post-run", "--merge", "append", "run_1.json")
    admin("rename-machine", "bot", "renamed")
    admin("rm-run", 1)
    assert admin("list-machines").startswith("renamed:") and admin("list-runs", "renamed").split() == [
        "llvm_project_revision=1",
        "2",
    ]
    admin("rm-machine", "renamed")
    assert admin("list-machines") == ""


@needs_lnt
def test_a_run_goes_to_the_real_lnt_and_is_pulled_back(perfledger, cluster, tmp_path):
    write(
        copy_night(tmp_path / "run") / "report.json",
        report(tests=[{"name": "regress", "execution_time": [1, 2]}, {"name": "plain", "score": 3}]),
    )
    perfledger.run("ingest", tmp_path / "run")
    perfledger.run("export", "--format", "lnt-report", "-o", tmp_path / "out.json", 1)
    copy = type(perfledger)(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=tmp_path / "copy")
    with lnt_server(LNT) as url:
        output(LNT, "submit", f"{url}{LNT_SUITE}/submitRun", tmp_path / "out.json")
        assert "copied 1 run with 1 profile" in copy.run("pull-lnt", f"{url}{LNT_SUITE}/recent_activity").stdout
    assert [test["metrics"] for test in copy.json("show", 1)["tests"]] == [
        test["metrics"] for test in perfledger.json("show", 1)["tests"]
    ]
    assert totals(profile_of(copy, 1), "period")["parse"] == pytest.approx(
        totals(profile_of(perfledger, 1), "period")["parse"], rel=1e-5
    )
    assert copy.json("annotate", 1)["rows"][0]["after"]["text"].startswith("cbz")
