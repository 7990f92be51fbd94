"""A team that changes its database in every way, at random."""

import random
from subprocess import DEVNULL

from support.repositories import Repository
from support.runs import report, write


class Team:
    """Makes random changes of every kind, with commands as users do. Some are refused, which is no matter."""

    def __init__(self, program, database, programs, folder, seed):
        self.program, self.database, self.programs, self.folder = program, database, programs, folder
        self.random = random.Random(seed)
        self.repository = Repository(folder / "repository", seed=seed)
        self.commits = self.repository.chain(12)
        self.tests = {each.name: each for each in programs}
        self.machines = ["bot", "other"]
        self.count = 0

    def attempt(self, *words):
        assert self.program.start(*words, stdout=DEVNULL, stderr=DEVNULL).wait() in (0, 1), words

    def send(self, order, *options, machine=None, level=None):
        """The recordings come without their binaries."""
        self.count += 1
        folder, rows = self.folder / f"night{self.count}", []
        for name in self.random.sample(sorted(self.tests), len(self.tests) - (not level and self.count % 3 == 0)):
            cost = level or self.random.choice([1, 1, 2])
            rows.append({"name": name, "execution_time": [cost * self.random.gauss(1, 0.002) for _ in range(3)]})
            self.tests[name].record(folder / f"{name}.perf_data", hidden=200 * cost + self.count, shown=100)
        start = f"2026-01-{self.random.randint(1, 28):02} 02:00:00"
        write(folder / "report.json", report(order, rows, machine or self.machines[0], start))
        self.attempt("ingest", *options, folder)

    def some(self, column, table):
        return self.random.choice([row[column] for row in self.database.query(f"SELECT * FROM {table}")] or [1])

    def rename(self, kind, old):
        new = f"{kind}{self.count}"
        self.count += 1
        self.attempt("rename", kind, old, new)
        return new

    def rename_test(self):
        old = self.random.choice(sorted(self.tests))
        self.tests[self.rename("test", old)] = self.tests.pop(old)

    def join_tests(self):
        old, new = self.random.choice(sorted(self.tests)), f"joined{self.count}"
        self.tests[new] = self.tests.pop(old)
        self.send(self.random.choice(self.commits), "--merge", "replace")
        self.attempt("rename", "test", old, new)

    def rename_machine(self):
        self.machines[0] = self.rename("machine", self.machines[0])

    def changes(self):
        choice, attempt, send = self.random.choice, self.attempt, self.send
        metric = ("suite", "set", "nts", "--metric", "execution_time")
        return [
            lambda: send(choice(self.commits), "--merge", "append"),
            lambda: send(choice(self.commits[:8]), "--merge", "replace"),
            lambda: send(choice(self.commits), "--merge", "append", machine=self.machines[1]),
            lambda: send(choice(self.commits), "--try", "fix"),
            lambda: send(choice(self.commits), "--branch", "release"),
            lambda: attempt("delete", self.some("id", "run")),
            lambda: attempt("add-symbols", choice(self.programs).path),
            lambda: attempt("commits", "add", "--repo", self.repository.folder),
            lambda: attempt("mute", choice(sorted(self.tests))),
            lambda: attempt("unmute", self.some("test", "mute")),
            lambda: attempt(*metric, "--threshold", f"{choice([1, 150])}%", "--statistic", choice(["best", "median"])),
            lambda: attempt(*metric, "--gate", choice(["yes", "no"])),
            lambda: attempt("suite", "set", "nts", "--commit-url", f"https://example.org/{self.count}/{{commit}}"),
            lambda: attempt("worker", "--drain"),
            lambda: attempt("triage", self.some("id", "step"), "--state", "ignored"),
            lambda: self.database.execute("DELETE FROM packed_results WHERE run_id % 2 = 0"),
            lambda: self.database.execute("UPDATE profile SET lost = 1000, incomplete = id % 3 = 0"),
            self.rename_test,
            self.join_tests,
            self.rename_machine,
        ]
