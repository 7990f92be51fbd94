"""Seeded nights of metrics, for the tests of verdicts."""

import datetime
import random
import subprocess

from support.runs import report, write


class Nights:
    """Stores a machine's nights, at the orders 1, 2, ..."""

    def __init__(self, program, folder, machine="bot", seed=1, suite="nts"):
        self.program, self.folder, self.machine, self.suite_name = program, folder, machine, suite
        self.random = random.Random(seed)
        self.order = 0

    def noisy(self, level, noise=0.002, samples=3):
        """Samples around a level, which itself is off by about `noise` tonight."""
        level *= self.random.lognormvariate(0, noise)
        return [level * self.random.lognormvariate(0, noise / 2) for _ in range(samples)]

    def write(self, tests):
        """The next night's report. `tests` maps a name to its metrics, or to just its execution_time."""
        self.order += 1
        return self.report(self.order, tests)

    def report(self, order, tests, minutes=(0, 0), **machine_fields):
        """A report that starts and ends so many minutes into the last night."""
        rows = [
            {"name": name, **(value if isinstance(value, dict) else {"execution_time": value})}
            for name, value in tests.items()
        ]
        start, end = (
            str(datetime.datetime(2024, 1, 1) + datetime.timedelta(days=self.order, minutes=each)) for each in minutes
        )
        content = report(order, rows, self.machine, start, **machine_fields)
        content["run"]["end_time"] = end
        return write(self.folder / f"{self.machine}-{self.order}.json", content)

    def send(self, order, tests, *options, minutes=(720, 720), **machine_fields):
        """Stores a further run, by default at noon, and returns its id."""
        path = self.report(order, tests, minutes, **machine_fields)
        return self.program.json("ingest", "--suite", self.suite_name, *options, path)["run"]

    def suite(self, level=1, others=4, **noise):
        """The test `t` at a level, beside steady ones."""
        return {"t": self.noisy(level, **noise), **{f"other{n}": self.noisy(n + 1, **noise) for n in range(others)}}

    def levels(self, levels, others=4, **noise):
        first = self.order + 1
        self.add(len(levels), lambda order: self.suite(levels[order - first], others, **noise))

    def add(self, count, tests_at):
        """Stores so many more nights. `tests_at(order)` gives a night's tests."""
        paths = [self.write(tests_at(self.order + 1)) for _ in range(count)]
        self.program.run("ingest", "--suite", self.suite_name, *paths)

    def confirm(self, database, test, span, levels, kind="step", metric="execution_time"):
        """Stores a confirmed entry from one order to another, as the analysis would, and returns its id."""
        self.program.run("regressions")
        first, last = span
        order = "(SELECT id FROM run_order WHERE name = '{}')".format
        verdict = "regressed" if levels[1] > levels[0] else "improved"
        return int(
            database.execute(
                f"""INSERT INTO step (machine_id, test_id, metric, kind, previous_order_id, order_id, last_order_id,
                    before, after, verdict, status, same_binary, confirmed_at)
                SELECT id, (SELECT id FROM test WHERE name = '{test}'), '{metric}', '{kind}', {order(first)},
                    {order(first + 1 if kind == "drift" else last)}, {order(last) if kind == "drift" else "NULL"},
                    {levels[0]}, {levels[1]}, '{verdict}', 'confirmed', false, now()
                FROM machine WHERE name = '{self.machine}' RETURNING id"""
            )
        )


def speed_and_size(nights):
    """In night 12, `both` gets faster and bigger, `slower` slower, and `compiles` slower to compile."""

    def tests_at(order):
        changed = order == 12
        levels = {"both": (0.7, 1200, 1), "slower": (1.3, 1000, 1), "compiles": (1, 1000, 1.5), "steady": (1, 1000, 1)}
        return {
            name: {
                "execution_time": nights.noisy(time if changed else 1),
                "code_size": size if changed else 1000,
                "compile_time": nights.noisy(compile_time if changed else 1),
            }
            for name, (time, size, compile_time) in levels.items()
        }

    nights.add(12, tests_at)


def spike_tonight(nights):
    """2% of the values are spikes. In night 31, only `t0` has one."""

    def value(order, name):
        spikes = name == "t0" if order == 31 else order < 29 and name != "t0" and nights.random.random() < 0.02
        return nights.noisy(
            1.2 if order == 31 and spikes else nights.random.uniform(1.05, 1.5) if spikes else 1, samples=1
        )

    nights.add(31, lambda order: {f"t{n}": value(order, f"t{n}") for n in range(100)})


def faster_machine_tonight(nights):
    """A pool has machines of two speeds. Night 41 is on a fast one after a slow one, and `t0` gets 10% slower."""

    def tests_at(order):
        machine = 1.25 if order == 40 or (order < 40 and nights.random.random() < 0.5) else 1
        return {f"t{n}": nights.noisy(machine * (1.1 if (order, n) == (41, 0) else 1)) for n in range(30)}

    nights.add(41, tests_at)


def by_name(rows):
    return {row["name"]: row for row in rows}


def gate(program, *words):
    """The exit status of a gate."""
    return program.start("diff", "--fail-on-regression", *words, stdout=subprocess.DEVNULL).wait()
