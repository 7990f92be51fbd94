"""A loopback web server that stands in for artifact hosts, debuginfod and webhook receivers."""

import http.server
import threading

import pytest


class Site(http.server.ThreadingHTTPServer):
    """`pages` maps a path to its bytes, a status, a function of the handler, or a list of those to go through."""

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.requests = []
        self.posted = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients that hang up are a part of the tests."""


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path, 404)
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        if callable(page):
            page(self)
        else:
            self.reply(*([page] if isinstance(page, int) else [200, page]))

    def do_POST(self):
        self.server.posted.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.do_GET()

    def log_message(self, *words):
        pass


@pytest.fixture
def site():
    with Site() as running:
        yield running
        running.shutdown()
