"""Bots that send nights in any sequence, and a webhook that notes what it is told."""

import datetime
import json
import random

import pytest

from support.runs import report, write

LONG_AGO = datetime.datetime(2020, 1, 1)


def days_ago(days):
    return datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None) - datetime.timedelta(days=days)


class Bots:
    """A night is dated by its order, long ago, unless it is given a date."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def report(self, order, levels, machine="bot", date=None, **fields):
        """`levels` is that of the test `a`, or maps tests to levels, with None for a failure."""
        rng = random.Random(f"{machine} {order}")

        def result(level):
            samples = level and [level * rng.gauss(1, 0.002) for _ in range(3)]
            return {"execution_time": samples} if level else {"execution_status": 1}

        tests = [
            {"name": name, **result(level)}
            for name, level in {"steady": 1, **(levels if isinstance(levels, dict) else {"a": levels})}.items()
        ]
        date = (date or LONG_AGO + datetime.timedelta(days=order)).strftime("%F %T")
        sent = report(order, tests, machine, date, **fields)
        sent["run"]["end_time"] = date
        return sent

    def store(self, nights, *options, dates=None, **more):
        """Stores {order: levels} in that sequence, without a worker. `dates` gives an order's date."""
        for order, levels in nights.items():
            sent = self.report(order, levels, date=dates and dates(order), **more)
            self.program.run("ingest", *options, write(self.folder / "report.json", sent))

    def drain(self):
        self.program.run("worker", "--drain")

    def send(self, nights, *options, **more):
        """The same with a worker's turn after each."""
        for order, levels in nights.items():
            self.store({order: levels}, *options, **more)
            self.drain()


def nights(levels, first=1, every=1):
    return {first + index * every: level for index, level in enumerate(levels)}


class Hook:
    def __init__(self, program, site):
        self.program, self.site = program, site
        site.pages["/hook"] = 200

    def add(self, *options):
        self.program.run("alert", "add", "ci", f"{self.site.url}/hook", *options)
        return self

    @property
    def messages(self):
        return [json.loads(body) for _, _, body in self.site.posted]

    @property
    def told(self):
        """The machine, test and order of each regression in each message."""
        rows = [row for message in self.messages for row in message.get("regressions", [])]
        return sorted((row["machine"], row["test"], row["order"]) for row in rows)


@pytest.fixture
def bots(perfledger, tmp_path):
    return Bots(perfledger, tmp_path)


@pytest.fixture
def hook(perfledger, site):
    """Call `add` to make it an alert."""
    return Hook(perfledger, site)
