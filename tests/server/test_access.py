"""Tokens, limits, slow clients and monitoring."""

import base64
import contextlib
import json
import socket
import ssl
import urllib.request

from support.peers import output, tool
from support.runs import NIGHTS, ingest, report

TRIAGE = {"ids": [1], "state": "ignored"}


def test_every_way_to_show_a_token_and_none_is_logged_or_stored(serve, database):
    server = serve("--log-json")
    token = server.token()
    basic = base64.b64encode(f"anyone:{token}".encode()).decode()
    ways = [
        ("", {"Authorization": f"Bearer {token}"}),
        ("", {"Authorization": f"Basic {basic}"}),
        ("", {"AuthToken": token}),
        (f"?token={token}", {}),
    ]
    for order, (query, headers) in enumerate(ways):
        server.post_form(f"/submitRun{query}", {"input_data": json.dumps(report(order))}, headers=headers, scope=None)
    server.post_form("/submitRun", {"input_data": json.dumps(report(9))}, scope=None, status=401)
    server.post_form("/submitRun", {"input_data": json.dumps(report(9))}, scope="read", status=403)
    server.program.run("token", "revoke", "submit-token")
    server.post_form("/submitRun", {"input_data": json.dumps(report(9))}, status=401)
    assert token not in server.log + database.execute("TABLE token")
    assert all(json.loads(line)["level"] for line in server.log.splitlines())


def test_beyond_loopback_reading_needs_a_token(serve):
    closed = serve("--listen", "0.0.0.0:0", "--workers", 0)
    for path in ("/api/v1/runs", "/metrics", "/api/db_default/v4/nts/machines"):
        closed.get(path, 401)
        closed.get(path, scope="read")
    closed.get("/healthz")
    serve("--listen", "0.0.0.0:0", "--workers", 0, "--public-read").get("/api/v1/runs")


def test_another_sites_page_gets_nothing(server):
    server.get("/api/v1/runs", 401, headers={"Host": "rebound.example.org"})
    cookie = server.post("/api/v1/session").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite" in cookie
    session = {"Cookie": cookie.split(";")[0]}
    assert server.post("/api/v1/regressions/triage", TRIAGE, None, None, headers=session).status in (401, 403)
    server.post("/api/v1/regressions/triage", TRIAGE, 404, None, headers={**session, "X-Requested-With": "perfledger"})


def test_a_body_past_the_limit_is_refused_before_it_is_sent(server):
    with socket.create_connection(server.address, 30) as client:
        client.sendall(
            f"POST /submitRun?token={server.token()} HTTP/1.1\r\n"
            f"Host: localhost\r\nContent-Length: {2**40}\r\n\r\n".encode()
        )
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_idle_and_slow_clients_starve_nobody(server):
    with contextlib.ExitStack() as stack:
        for number in range(700):
            stack.enter_context(socket.create_connection(server.address, 30)).sendall(
                b"GET /api/v1/runs HT" * (number % 2)
            )
        assert server.post_form("/submitRun", {"input_data": json.dumps(report())}).json["success"]


def test_metrics_and_readiness(server, database, cluster):
    ingest(server.program, NIGHTS[1])
    metrics = server.get("/metrics").text
    for name in ("queue_jobs", "queue_oldest_age_seconds", "unresolved", "http_requests_total"):
        assert name in metrics
    server.get("/readyz")
    cluster.admin.execute(
        f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false; "
        f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{database.name}'"
    )
    server.get("/readyz", 503)
    server.get("/healthz")
    cluster.admin.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")
    assert len(server.get("/api/v1/runs").json) == 1


def test_tls(serve, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    output(
        tool("openssl"),
        *"req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        "-keyout",
        key,
        "-out",
        certificate,
    )
    server = serve("--tls-cert", certificate, "--tls-key", key)
    with urllib.request.urlopen(
        f"{server.url}/api/v1/runs", context=ssl.create_default_context(cafile=certificate)
    ) as reply:
        assert server.url.startswith("https:") and json.load(reply) == []
