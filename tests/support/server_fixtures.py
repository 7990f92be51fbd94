"""`perfledger serve` on a free loopback port, and a small client for it."""

import dataclasses
import http.client
import json
import pathlib
import re
import subprocess
import tempfile
import urllib.parse

import pytest

from support.db_fixtures import wait_until


@dataclasses.dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """A running server. `program` is a Program, and `options` are those of `serve`. Stop it when done."""

    def __init__(self, program, *options):
        self.program = program
        self.tokens = {}
        self.log_file = tempfile.NamedTemporaryFile(prefix="perfledger-serve-")
        listen = () if "--listen" in options else ("--listen", "127.0.0.1:0")
        self.process = program.start("serve", *listen, *options, stdout=subprocess.DEVNULL, stderr=self.log_file)
        self.url = wait_until(self._announced_url, "the server to listen").replace("0.0.0.0", "127.0.0.1")
        self.address = ("127.0.0.1", urllib.parse.urlsplit(self.url).port)

    def _announced_url(self):
        found = re.search(r"listening on (https?://[\w.:\[\]]+:\d+)\D", self.log)
        assert found or self.process.poll() is None, self.log
        return found and found[1]

    @property
    def log(self):
        return pathlib.Path(self.log_file.name).read_text()

    def token(self, scope="submit"):
        """The same token each time for one scope."""
        if scope not in self.tokens:
            self.tokens[scope] = self.program.run("token", "create", f"{scope}-token", "--scope", scope).stdout.strip()
        return self.tokens[scope]

    def request(self, method, path, body=None, *, scope=None, headers=None, status=None):
        """A dictionary or list is sent as JSON. `scope` adds such a token, and `status` is checked. Follows nothing."""
        headers = dict(headers or {})
        if scope:
            headers["Authorization"] = f"Bearer {self.token(scope)}"
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
            headers.setdefault("Content-Type", "application/json")
        connection = http.client.HTTPConnection(*self.address, timeout=120)
        try:
            connection.request(method, path.removeprefix(self.url), body, headers)
            answer = connection.getresponse()
            reply = Reply(answer.status, answer.headers, answer.read())
        finally:
            connection.close()
        assert status in (None, reply.status), f"{method} {path}: {reply.status} {reply.body[:500]!r}"
        return reply

    def get(self, path, status=200, **options):
        return self.request("GET", path, status=status, **options)

    def post(self, path, body=None, status=200, scope="submit", **options):
        return self.request("POST", path, body, status=status, scope=scope, **options)

    def post_form(self, path, fields, **options):
        headers = {"Content-Type": "application/x-www-form-urlencoded", **options.pop("headers", {})}
        return self.post(path, urllib.parse.urlencode(fields), headers=headers, **options)

    def stop(self):
        """Checks that it ends cleanly, unless the test has already seen it end."""
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(timeout=120) == 0, self.log[-4000:]


@pytest.fixture
def serve(perfledger):
    """`serve("--workers", 0)` starts a server on the test's database. `program=` names another."""
    started = []

    def start(*options, program=perfledger):
        started.append(Server(program, *options))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def server(serve):
    """A server with the default options."""
    return serve()
