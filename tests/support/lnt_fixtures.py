"""An LNT server to pull from: a mock that answers as the real one does, and the real one where it is installed."""

import html
import http.cookiejar
import itertools
import json
import re
import urllib.parse
import urllib.request

import pytest
from servers import LNT_SUITE, fetch, lnt_server

from support.peers import LNT, needs_lnt
from support.site_fixtures import Handler, Site

API = f"/api{LNT_SUITE}"
REVISION = "llvm_project_revision"
FIELDS = {"compile_time": "Real", "compile_status": "Status", "execution_time": "Real"}


class MockHandler(Handler):
    def do_GET(self):
        if self.path in self.server.pages:
            return super().do_GET()
        self.server.requests.append(self.path)
        if not self.path.startswith(API):
            return self.reply(200, self.server.page(self.path.removeprefix(LNT_SUITE)).encode())
        self.reply(200, json.dumps(self.server.answer(self.path.removeprefix(API))).encode())


class MockLnt(Site):
    """`pages` overrides its answers. Like LNT on SQLite, it gives the last id again once that is free."""

    def __init__(self):
        super().__init__(MockHandler)
        self.machines, self.runs, self.orders, self.baselines = {}, {}, {}, {}

    def submit(self, report, select_machine="split", merge="append"):
        given = report["machine"]
        named = [machine for _, machine in sorted(self.machines.items())[::-1] if machine["name"] == given["name"]]
        fitting = [
            machine for machine in named if all(machine.get(key, value) == value for key, value in given.items())
        ]
        if fitting or (named and select_machine == "update"):
            machine = (fitting or named)[0]
        else:
            number = max(self.machines, default=0) + 1
            machine = self.machines[number] = {"id": number}
        machine.update(given)
        order = self.orders.setdefault(report["run"][REVISION], len(self.orders) + 1)
        replaced = [run["id"] for run in self.runs_of(machine["id"]) if merge == "replace" and run["order_id"] == order]
        for number in replaced:
            del self.runs[number]
        number = max(replaced, default=max(self.runs, default=0) + 1)
        times = {key: report["run"][key].replace(" ", "T") for key in ("start_time", "end_time")}
        run = {**report["run"], **times, "id": number, "order_by": REVISION, "order_id": order}
        self.runs[number] = {"machine": machine, "run": run, "tests": report["tests"]}

    def runs_of(self, machine):
        return [entry["run"] for _, entry in sorted(self.runs.items()) if entry["machine"]["id"] == machine]

    def promote(self, order_id, name, description=""):
        self.baselines[order_id] = html.escape(name).replace("&#x27;", "&#39;"), html.escape(description)

    def page(self, path):
        if path == "/all_orders":
            cells = "<td>None</td><td>None</td>"
            return "".join(
                f'<tr><td><a href="order/{number}">{number}</a></td>{cells}<td>{order}</td></tr>'
                for order, number in self.orders.items()
            )
        if path.startswith("/order/"):
            name, description = self.baselines.get(int(path.removeprefix("/order/")), ("", ""))
            inputs = f'<input name="name" value="{name}"><input name="description" value="{description}">'
            return f'<section id="baseline">{inputs}</section>'
        links = (f'<a href="/set_baseline/{number}">\n {name}\n</a>' for number, (name, _) in self.baselines.items())
        return f"<ul>Select baseline:{''.join(links)}</ul>"

    def answer(self, path):
        if path == "/fields":
            return {"fields": [{"column_id": index, "column_name": name} for index, name in enumerate(FIELDS)]}
        if path.startswith("/orders/"):
            names = {number: order for order, number in self.orders.items()}
            return {"orders": [{REVISION: names[int(path.removeprefix("/orders/"))]}]}
        if path == "/schema":
            return {
                "format_version": "2",
                "name": "nts",
                "machine_fields": [{"name": "hardware"}, {"name": "os"}],
                "run_fields": [{"name": REVISION, "order": True}],
                "metrics": [
                    {"name": name, "type": FIELDS[name], "bigger_is_better": True, "unit": None}
                    for name in sorted(FIELDS)
                ],
            }
        if path == "/machines":
            return {"machines": [machine for _, machine in sorted(self.machines.items())]}
        kind, number = re.fullmatch(r"/(machines|runs)/(\d+)", path).groups()
        if kind == "machines":
            return {"machine": self.machines[int(number)], "runs": self.runs_of(int(number))}
        entry, sample_ids = self.runs[int(number)], itertools.count(1)
        samples = [
            {"id": next(sample_ids), "run_id": int(number), "name": test["name"], "execution_time": time, "hash": None}
            for test in entry["tests"]
            for time in test["execution_time"]
        ]
        return {**entry, "tests": samples}


class RealLnt:
    def __init__(self, url):
        self.url = url

    def submit(self, report, select_machine="split", merge="append"):
        form = {"input_data": json.dumps(report), "commit": 1, "select_machine": select_machine, "merge": merge}
        fetch(f"{self.url}{LNT_SUITE}/submitRun", urllib.parse.urlencode(form).encode())

    def promote(self, order_id, name, description=""):
        """As a user does, through the form on the order's page."""
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()))
        url = f"{self.url}{LNT_SUITE}/order/{order_id}"
        token = re.search(r'name="csrf_token"[^>]*value="([^"]*)"', browser.open(url).read().decode())
        form = {"name": name, "description": description, "promote": "Promote", "csrf_token": token and token[1]}
        browser.open(url, urllib.parse.urlencode(form).encode()).close()


@pytest.fixture
def mock_lnt():
    with MockLnt() as running:
        yield running
        running.shutdown()


@pytest.fixture(params=["mock", pytest.param("real", marks=needs_lnt)])
def lnt(request):
    if request.param == "mock":
        yield request.getfixturevalue("mock_lnt")
    else:
        with lnt_server(LNT) as url:
            yield RealLnt(url)
