"""What one request, and all together, may take of the server's memory."""

import base64
import collections
import concurrent.futures
import json
import math
import pickle
import random
import socket
import zlib

import pytest

from support.big_programs import stacks_recording
from support.db_fixtures import wait_until
from support.runs import ingest, report, write
from support.stalls import descendants, long_names, needs_memory_limits, peak_megabytes, receive, send

pytestmark = needs_memory_limits

LNT = "/api/db_default/v4/nts"
BUDGET = ("--read-memory", 64)


def test_reads_past_the_budget_are_refused_by_name_and_commands_are_not(serve, perfledger, tmp_path):
    perfledger.run("ingest", write(tmp_path / "large.json", report(1, long_names(25_000))))
    server = serve("--workers", 0, *BUDGET)
    paths = ["/api/v1/runs/1", "/api/v1/runs/1/comparison", f"{LNT}/runs/1", f"{LNT}/samples?runid=1", f"{LNT}/tests"]
    with concurrent.futures.ThreadPoolExecutor(20) as pool:
        for reply in pool.map(lambda path: server.get(path, 413), paths * 4):
            assert "budget of 64 MiB of memory" in reply.json["error"]
    assert peak_megabytes(server.process.pid) < 64
    assert len(server.get(f"/api/v1/runs/1?test={7:0>2000}").json["tests"]) == 1
    assert len(perfledger.json("show", 1)["tests"]) == 25_000


@pytest.mark.parametrize("tests", [5000, 7000, 9000, 11000, 13000])
def test_near_the_budget_a_reply_is_whole_or_refused(serve, perfledger, tmp_path, tests):
    perfledger.run("ingest", write(tmp_path / "large.json", report(1, long_names(tests))))
    server = serve("--workers", 0, *BUDGET)
    for path in ("/api/v1/runs/1", f"{LNT}/tests"):
        reply = server.get(path, None)
        assert reply.status == 413 or sorted(test["name"] for test in reply.json["tests"]) == [
            test["name"] for test in long_names(tests)
        ]


def test_a_comparison_past_the_budget_leaves_the_submission_a_success(serve):
    server = serve("--workers", 0, *BUDGET)
    large = server.post("/submitRun", report(1, long_names(25_000))).json
    assert large["success"] and large["test_results"][0]["results"] == []
    assert "budget of 64 MiB" in large["warnings"][0] and "The run is stored" in large["warnings"][0]
    small = server.post("/submitRun", report(2)).json
    assert small["success"] and "budget of 64 MiB" in small["warnings"][0]
    assert ["a.execution_time", "UNCHANGED_PASS", None] in small["test_results"][0]["results"]
    assert [run["tests"] for run in server.get("/api/v1/runs").json] == [25_000, 1]


def test_one_large_report_leaves_the_nights_around_it_cheap(serve, perfledger, database, tmp_path):
    chance = random.Random(1)
    levels = [round(chance.uniform(1, 2), 3) for _ in range(100)]
    for night, level in enumerate(levels):
        tests = [{"name": f"t{number}", "execution_time": level} for number in range(50_000 if night == 95 else 3)]
        write(tmp_path / f"{night:03}.json", report(night, tests))
    perfledger.run("ingest", *sorted(tmp_path.glob("*.json")))
    server = serve(*BUDGET)
    points = server.get("/api/v1/machines/1/trend?last=100").json["points"]
    for point, level in zip(points, levels, strict=True):
        assert math.isclose(point["index"], level / levels[0])
    assert server.get("/api/v1/runs/bot@99/comparison").json["summary"]["tests"] == 3

    assert server.post("/submitRun", report(100, tests)).json["warnings"] == []
    wait_until(lambda: database.value("SELECT count(*) FROM analysis_due") == 0, "the analysis")
    assert peak_megabytes(server.process.pid) < 64


def test_the_analysis_of_large_nights_takes_little_of_the_server(server, database):
    for night in range(30):
        tests = [{"name": f"t{number}", "execution_time": 1} for number in range(30_000 if night >= 28 else 3)]
        server.post("/submitRun", report(night, tests))
    wait_until(lambda: database.value("SELECT count(*) FROM analysis_due") == 0, "the analysis")
    assert peak_megabytes(server.process.pid) < 100


def test_a_process_that_has_grown_is_not_kept(serve, perfledger, tmp_path):
    perfledger.run("ingest", write(tmp_path / "large.json", report(1, long_names(4000))))
    server = serve("--workers", 0, *BUDGET)
    idle = descendants(server.process.pid)
    assert len(server.get("/api/v1/runs/1").json["tests"]) == 4000
    wait_until(lambda: descendants(server.process.pid) == idle, "the process to end")


def test_replies_that_nobody_takes_share_one_budget(serve, perfledger, tmp_path):
    perfledger.run("ingest", write(tmp_path / "large.json", report(1, long_names(5000))))
    server = serve("--workers", 0, "--read-timeout", 3600, *BUDGET)
    clients = []
    for _ in range(6):
        clients.append(send(server, "/api/v1/runs/1"))
        assert clients[-1].recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert "their budget of 64 MiB" in server.get("/api/v1/runs/1", 503).json["error"]
    server.get("/api/v1/runs")
    assert server.post("/submitRun", report(1, long_names(100), machine="other")).json["success"]
    assert len(json.loads(receive(clients.pop())[1])["tests"]) == 5000
    server.get("/api/v1/runs/1")
    for client in clients:
        client.close()


def test_a_slow_taker_of_a_reply_gives_way(serve, perfledger, tmp_path):
    perfledger.run("ingest", write(tmp_path / "large.json", report(1, long_names(5000))))
    server = serve("--workers", 0, "--read-timeout", 2, *BUDGET)
    clients = []

    def is_one_pushed_out():
        clients.append(send(server, "/api/v1/runs/1"))
        clients[-1].recv(12, socket.MSG_PEEK)
        return "http_connections_dropped_total 0" not in server.get("/metrics").text

    wait_until(is_one_pushed_out, "a slow client to be dropped")
    assert len(receive(clients[0])[1]) < 5000 * 2000
    for client in clients:
        client.close()


def test_a_body_is_held_to_a_count_of_values_and_a_long_one_arrives_whole(server):
    refused = server.post("/api/v1/files/missing", '{"hashes":[' + "{}," * 10_000_000 + "{}]}", 413)
    assert "limit of 1000000 JSON values" in refused.json["error"]
    assert peak_megabytes(server.process.pid) < 100
    hashes = [f"{number:064x}" for number in range(10_000)]
    body = {"hashes": hashes, "note": '\\",[{' * 400_000}
    assert sorted(server.post("/api/v1/files/missing", body).json["missing"]) == hashes


def long_named_test(name, prefix):
    """A few kilobytes that hold 50 MB of functions' names."""
    functions = {
        f"{prefix}{n}" + "x" * 1_000_000: {"counters": {"cycles": 1.0 + n / 100}, "data": []} for n in range(50)
    }
    profile = pickle.dumps({"counters": {"cycles": 1e6}, "disassembly-format": "raw", "functions": functions}, 2)
    return {"name": name, "profile": base64.b64encode(zlib.compress(profile)).decode()}


def test_a_runs_names_have_a_limit_together(serve):
    server = serve("--workers", 0)
    tests = [long_named_test(f"t{number}", f"t{number}f") for number in range(8)]
    assert "limit of 256 MiB" in server.post("/submitRun", report(1, tests), 413).json["error"]
    assert peak_megabytes(server.process.pid) < 700 and server.get("/api/v1/runs").json == []


def test_an_alert_past_the_budget_goes_out_without_findings(perfledger, site, tmp_path):
    site.pages["/hook"] = 204
    test = long_named_test("", "f")
    tests = [{**test, "name": f"t{number}"} for number in range(6)]
    perfledger.run("ingest", write(tmp_path / "1.json", report(1, tests)))
    perfledger.run("alert", "add", "ci", f"{site.url}/hook", "--on", "run")
    perfledger.run("ingest", write(tmp_path / "2.json", report(2, tests)))
    perfledger.run("worker", "--drain")
    (message,) = [json.loads(body) for _, _, body in site.posted]
    assert message["subject"] == "bot@2: stored, but too large to compare in an alert" and message["run"]["id"] == 2


def test_deep_stacks_that_seldom_repeat_fit_a_small_budget(serve, perfledger, tmp_path):
    chance = random.Random(1)
    for night in (1, 2):
        stacks = [[0, *chance.choices(range(1, 4), k=60)] for _ in range(10_000)]
        ingest(perfledger, stacks_recording(tmp_path / str(night), stacks).parent, night)
    nodes = serve("--workers", 0, *BUDGET).get("/api/v1/runs/2/stacks?test=stacks").json["nodes"]
    paths = [[]]
    for node in nodes[1:]:
        paths.append([*paths[node["parent"]], int(node["name"][1:])])
    counts = collections.Counter(tuple(stack[:depth]) for stack in stacks for depth in range(12))
    assert [node["after"] / nodes[0]["after"] for node in nodes] == [counts[tuple(path)] / 10_000 for path in paths]
    assert {path for path, count in counts.items() if count > 5} <= set(map(tuple, paths))
