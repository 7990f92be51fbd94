"""perfledger's server, an installed LNT's and a receiver of alerts, on loopback, for the benchmarks and the tests."""

import contextlib
import http.server
import os
import pathlib
import socket
import subprocess
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence

LNT_SUITE = "/db_default/v4/nts"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def listening(
    command: Sequence[object], port: int, env: Mapping[str, str] | None = None, cwd: pathlib.Path | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a server from the moment that it takes connections."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as log, subprocess.Popen(words, env=env, cwd=cwd, stdout=log, stderr=log) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if process.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"{words[0]} ended: {log.read().decode(errors='replace')[-2000:]}")
                time.sleep(0.005)
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def lnt_server(lnt: str, postgres_host: str | None = None) -> Iterator[str]:
    """A new LNT instance's URL. With the socket folder of a PostgreSQL, it uses the database `lnt` there."""
    port = free_port()
    env = {**os.environ, "PGHOST": postgres_host or ""}
    where = ["--db-dir", "postgresql://perfledger@", "--default-db", "lnt"] if postgres_host else []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([lnt, "create", f"{folder}/instance", *where], env=env, check=True, capture_output=True)
        with listening([lnt, "runserver", f"{folder}/instance", "--hostname", "127.0.0.1", "--port", port], port, env):
            yield f"http://127.0.0.1:{port}"


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def receiver() -> Iterator[str]:
    """The URL of a server that takes every alert, and has no file to pull."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def form_of(report: pathlib.Path) -> bytes:
    """What `lnt submit` sends."""
    return urllib.parse.urlencode({"input_data": report.read_bytes(), "commit": 1, "merge": "replace"}).encode()


def fetch(url: str, body: bytes | None = None, method: str | None = None, token: str | None = None) -> bytes:
    headers = {"Accept": "application/json" if body else "*/*"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    request = urllib.request.Request(url, body, headers, method=method)
    with urllib.request.urlopen(request) as reply:
        return bytes(reply.read())
