"""Slow and abandoned requests delay no other kind of request, and leave no work behind."""

import json
import os
import signal
import socket
import ssl

import pytest

from support.db_fixtures import wait_until
from support.peers import output, tool
from support.runs import NIGHTS, ingest, report
from support.stalls import blocked_queries, descendants, lane, locked, receive, send, wait_for_lane

# Nothing else reads the table `baseline`.
SLOW_READ = "/api/v1/baselines"
READS_AT_ONCE, MOST_WAITING_READS = 6, 256
SOURCE = "http://127.0.0.1/results/"


@pytest.fixture
def server(serve):
    """Without workers, so that hooks are queued and nothing is fetched. Its reads outlast any test."""
    return serve("--workers", 0, "--allow-source", SOURCE, "--read-timeout", 3600)


def hook(server, order=1):
    server.post("/hooks/run", {"url": f"{SOURCE}night.tar", "machine": "hooked", "order": str(order)}, 202)


def test_any_number_of_slow_reads_delays_neither_writes_nor_health(server, database):
    server.token("read")
    with locked(database, "baseline"):
        clients = [send(server, SLOW_READ, scope="read") for _ in range(READS_AT_ONCE + MOST_WAITING_READS)]
        wait_for_lane(server, "reads", READS_AT_ONCE, MOST_WAITING_READS)
        refused = server.get(SLOW_READ, 503)
        assert "limit of 256 waiting reads" in refused.json["error"] and refused.headers["Retry-After"] == "5"

        server.get("/readyz")
        assert "perfledger_database_up 1" in server.get("/metrics").text
        hook(server)
        for order in (1, 2):
            reply = server.post("/submitRun", report(order)).json
        assert reply["warnings"] == []
        assert ["a.execution_time", "UNCHANGED_PASS", "UNCHANGED_PASS"] in reply["test_results"][0]["results"]
        assert blocked_queries(database) == READS_AT_ONCE
    assert {receive(client) for client in clients} == {(200, b"[]\n")}


def send_during_a_slow_token_check(server, database, kind, requests):
    """The replies to requests that all arrive before the first token has been checked."""
    with locked(database, "token"):
        clients = [send(server, **request) for request in requests]
        wait_until(
            lambda: sum(lane(server, f"token checks for {kind}")) + server.log.count("status=503") == len(clients),
            "every request to wait or be refused",
        )
    return [receive(client) for client in clients]


def test_a_slow_token_check_refuses_no_read_within_the_limit(server, database):
    server.token("read")
    requests = [{"path": SLOW_READ, "scope": "read"}] * (READS_AT_ONCE + MOST_WAITING_READS)
    assert set(send_during_a_slow_token_check(server, database, "reads", requests)) == {(200, b"[]\n")}


def test_a_slow_token_check_refuses_no_write_within_the_limits(server, database):
    server.token("submit")
    # The bodies are refused, but only by the handlers, each in its own lane.
    requests = [{"path": path, "body": "{}", "scope": "submit"} for path in ("/hooks/run", "/submitRun")] * 130
    assert {status for status, _ in send_during_a_slow_token_check(server, database, "writes", requests)} == {400}


def check_cancellation(clients, database, log):
    wait_until(lambda: blocked_queries(database) == READS_AT_ONCE, "the reads to start")
    for client in clients:
        client.close()
    wait_until(lambda: log().count("status=499") == len(clients), "every read to end")
    wait_until(lambda: blocked_queries(database) == 0, "their queries to end")


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_abandoned_reads_end_with_their_queries(server, database, version):
    with locked(database, "baseline"):
        check_cancellation([send(server, SLOW_READ, version=version) for _ in range(20)], database, lambda: server.log)
        assert server.get("/api/v1/runs").json == []
    assert server.get(SLOW_READ).json == []


def test_abandoned_reads_end_over_tls(serve, database, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()
    output(tool("openssl"), *words, "-keyout", key, "-out", certificate)
    server = serve("--tls-cert", certificate, "--tls-key", key, "--read-timeout", 3600)
    context = ssl.create_default_context(cafile=certificate)

    def wrap(plain):
        return context.wrap_socket(plain, server_hostname="localhost")

    with locked(database, "baseline"):
        check_cancellation([send(server, SLOW_READ, wrap=wrap) for _ in range(20)], database, lambda: server.log)
    assert receive(send(server, SLOW_READ, wrap=wrap)) == (200, b"[]\n")


def test_a_read_that_waits_for_its_turn_is_cancelled_too(server, database):
    with locked(database, "baseline"):
        patient = [send(server, SLOW_READ) for _ in range(READS_AT_ONCE)]
        wait_for_lane(server, "reads", READS_AT_ONCE)
        with send(server, SLOW_READ):
            wait_for_lane(server, "reads", READS_AT_ONCE, 1)
        wait_for_lane(server, "reads", READS_AT_ONCE, 0)
    assert {receive(client) for client in patient} == {(200, b"[]\n")}


def test_a_client_that_has_only_finished_sending_gets_its_reply(server, database):
    with locked(database, "baseline"):
        client = send(server, SLOW_READ)
        client.shutdown(socket.SHUT_WR)
        assert client.recv(100, socket.MSG_PEEK).startswith(b"HTTP/1.1 100 Continue")
    assert receive(client) == (200, b"[]\n")


def test_a_read_past_its_time_is_refused_and_its_query_ends(serve, database):
    server = serve("--read-timeout", 1)
    with locked(database, "baseline"):
        refused = server.get(SLOW_READ, 503)
        assert "time limit of 1 s" in refused.json["error"] and refused.headers["Retry-After"]
        wait_until(lambda: blocked_queries(database) == 0, "the query to end")
    assert server.get(SLOW_READ).json == []


def test_a_query_in_the_servers_own_process_has_a_time_limit(serve, database):
    server = serve("--read-timeout", 1)
    server.token("read")
    with locked(database, "token"):
        server.get("/api/v1/runs", 503, scope="read")
        server.get("/readyz", scope="read")
    wait_until(lambda: "a query's time limit is 1 s" in server.log, "the cause in the log")
    server.get("/api/v1/runs", scope="read")


def test_slow_submissions_starve_neither_hooks_nor_health_and_land_without_their_clients(server, database):
    server.post("/submitRun", report(0))
    with locked(database, "result"):
        clients = [
            send(server, "/submitRun", json.dumps(report(1, machine=f"bot{number}")), scope="submit")
            for number in range(20)
        ]
        wait_for_lane(server, "submissions", 4, 16)
        for client in clients:
            client.close()
        hook(server)
        server.get("/readyz")
        assert len(server.get("/api/v1/runs").json) == 1
    wait_for_lane(server, "submissions", 0)
    assert database.value("SELECT count(*) FROM run JOIN result ON run_id = run.id") == 21


def test_a_submission_that_is_cut_short_leaves_nothing(server, database):
    body = json.dumps(report()).encode()
    head = (
        f"POST /submitRun?token={server.token()} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body) + 1}\r\n\r\n"
    )
    with socket.create_connection(server.address, 60) as client:
        client.sendall(head.encode() + body)
        wait_until(lambda: database.value("SELECT used_at FROM token"), "the request to be admitted")
    wait_until(lambda: "status=499" in server.log, "the request to end")
    assert server.get("/api/v1/runs").json == []


def test_a_comparison_past_its_time_leaves_the_submission_a_success(serve, database):
    server = serve("--workers", 0, "--read-timeout", 1)
    ingest(server.program, NIGHTS[1])
    with locked(database, "symbol_total"):
        reply = server.post("/submitRun", report(2, [{"name": "a", "execution_time": 1, "execution_status": 1}])).json
    assert reply["success"] and "time limit of 1 s" in reply["warnings"][0]
    assert ["a.execution_time", "REGRESSED", None] in reply["test_results"][0]["results"]
    assert server.get("/api/v1/runs/bot@2/summary").json["id"] == reply["run_id"]


def test_a_killed_read_process_is_replaced(server):
    server.get("/api/v1/runs")
    os.kill(descendants(server.process.pid)[-1], signal.SIGKILL)
    assert server.get("/api/v1/runs").json == []


def test_a_read_starts_the_private_cluster_again_without_its_own_limits(serve, private, tmp_path):
    server = serve("--workers", 0, "--read-memory", 64, program=private)
    server.get("/api/v1/runs")
    private.run("db", "stop")
    assert server.get("/api/v1/runs").json == []
    postgres = int((tmp_path / "data/postgres/data/postmaster.pid").read_text().split()[0])
    with open(f"/proc/{postgres}/limits") as limits:
        assert str(64 << 20) not in next(line for line in limits if "data size" in line)
    server.stop()
