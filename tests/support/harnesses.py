"""Storing a harness's output, and seeing what became of it."""

from support.nights import by_name
from support.runs import ingest


def metrics_of(program, suite="nts"):
    return by_name(by_name(program.json("suite", "list"))[suite]["metrics"])


def stored(program, run="bot@1"):
    """Each test's samples, by metric."""
    return {test["name"]: test["metrics"] for test in program.json("show", run)["tests"]}


def read(program, source, order=1):
    """Stores the source, and returns its tests and those warnings that are about its files."""
    warnings = ingest(program, source, order)["warnings"]
    return stored(program, f"bot@{order}"), [each for each in warnings if not each.startswith("added the metric")]


def statuses(tests):
    return {name: max(metrics.get("execution_status", [0])) for name, metrics in tests.items()}
