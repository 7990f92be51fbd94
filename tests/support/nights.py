"""Seeded nights of metrics, for the tests of verdicts."""

import datetime
import random

from support.runs import report, write


class Nights:
    """Stores a machine's nights, at the orders 1, 2, ..."""

    def __init__(self, program, folder, machine="bot", seed=1):
        self.program, self.folder, self.machine = program, folder, machine
        self.random = random.Random(seed)
        self.order = 0

    def noisy(self, level, noise=0.002, samples=3):
        """Samples around a level, which itself is off by about `noise` tonight."""
        level *= self.random.lognormvariate(0, noise)
        return [level * self.random.lognormvariate(0, noise / 2) for _ in range(samples)]

    def write(self, tests):
        """The next night's report. `tests` maps a name to its metrics, or to just its execution_time."""
        self.order += 1
        rows = [
            {"name": name, **(value if isinstance(value, dict) else {"execution_time": value})}
            for name, value in tests.items()
        ]
        start = datetime.datetime(2024, 1, 1) + datetime.timedelta(days=self.order)
        content = report(self.order, rows, self.machine, str(start))
        return write(self.folder / f"{self.machine}-{self.order}.json", content)

    def add(self, count, tests_at):
        """Stores so many more nights. `tests_at(order)` gives a night's tests."""
        self.program.run("ingest", *[self.write(tests_at(self.order + 1)) for _ in range(count)])


def by_name(rows):
    return {row["name"]: row for row in rows}
