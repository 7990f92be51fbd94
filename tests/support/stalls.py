"""Slow queries that do not depend on timing, large reports, and what a server does with them."""

import contextlib
import pathlib
import re
import socket
import subprocess

import pytest

from support.db_fixtures import postgres_program, wait_until
from support.program import BUILD

needs_memory_limits = pytest.mark.skipif(
    BUILD.name == "sanitized", reason="AddressSanitizer's memory is past any limit"
)


def long_names(count):
    """Tests that take 2 kB each, in any reply that names them."""
    return [{"name": f"{number:0>2000}", "execution_time": 1} for number in range(count)]


@contextlib.contextmanager
def in_transaction(database, sql):
    """Runs a statement that prints nothing, and keeps its transaction open until the block ends."""
    command = [postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", database.conninfo]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print(f"BEGIN; {sql}; SELECT 'held';", file=psql.stdin, flush=True)
        assert psql.stdout.readline() == "held\n"
        yield


def locked(database, table):
    """Every query that touches the table waits until the block ends."""
    return in_transaction(database, f"LOCK {table}")


def blocked_queries(database):
    return database.value(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )


def lane(server, name):
    """How many requests of that kind are running, and how many are waiting."""
    metrics = server.get("/metrics").text
    return tuple(map(int, re.findall(rf'http_lane_requests{{lane="{name}",state="\w+"}} (\d+)', metrics)))


def wait_for_lane(server, name, running, waiting=0):
    wait_until(lambda: lane(server, name) == (running, waiting), f"{running} running and {waiting} waiting {name}")


def send(server, path, body=None, version="1.1", scope=None, wrap=lambda plain: plain):
    """Sends a GET, or with a body a POST, and returns the socket."""
    head = [f"{'GET' if body is None else 'POST'} {path} HTTP/{version}", "Host: localhost", "Connection: close"]
    head += [f"Authorization: Bearer {server.token(scope)}"] if scope else []
    head += [] if body is None else [f"Content-Length: {len(body)}"]
    client = wrap(socket.create_connection(server.address, 60))
    client.sendall("\r\n".join([*head, "", body or ""]).encode())
    return client


def receive(client):
    """The final status and the body. Closes the socket."""
    with client, client.makefile("rb") as stream:
        head, _, body = re.sub(rb"^(HTTP/1.1 100 Continue\r\n\r\n)*", b"", stream.read()).partition(b"\r\n\r\n")
    return int(head.split()[1]), body


def descendants(pid):
    tasks = pathlib.Path(f"/proc/{pid}/task")
    children = [int(child) for listed in tasks.glob("*/children") for child in listed.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def peak_megabytes(pid):
    return int(re.findall(r"VmHWM:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[0]) / 1024
