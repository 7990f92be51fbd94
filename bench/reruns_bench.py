"""False alarms between recordings of unchanged programs on a disturbed machine."""

import itertools
import json
import pathlib
import sys
from typing import Any

from harness import Bench, run

MOST_ALARMS = 2


def recorded_runs(bench: Bench) -> list[pathlib.Path]:
    """The folders of make_reruns.py. They stay where they were recorded, since they name their programs by path."""
    folder = bench.workloads / "reruns"
    if not folder.exists():
        print("recording the reruns", file=sys.stderr)
        run([sys.executable, bench.generators / "make_reruns.py", folder, "--seed", bench.seed])
    return sorted(path for path in folder.iterdir() if path.is_dir())


def compared_tests(bench: Bench, *operands: object, env: dict[str, str] | None = None) -> list[Any]:
    return list(json.loads(run([bench.program, "diff", "--json", *operands], env))["tests"])


def has_verdict(test: Any) -> bool:
    """The test or any of its functions, in either direction."""
    rows = [test, *(row for event in test["events"] for row in event["symbols"])]
    return any(row["verdict"] != "unchanged" for row in rows)


def report(bench: Bench, label: str, tests: list[Any]) -> None:
    bench.figure(f"false alarms in {len(tests)} reruns, {label}", sum(map(has_verdict, tests)), most=MOST_ALARMS)


def measure(bench: Bench) -> None:
    runs = recorded_runs(bench)
    files = [
        test
        for before, after in itertools.pairwise(runs)
        for recording in sorted(after.glob("*.perf_data"))
        for test in compared_tests(bench, before / recording.name, recording)
    ]
    report(bench, "as files", files)

    with bench.database() as env:
        nights = []
        for order, folder in enumerate(runs, 1):
            run([bench.program, "ingest", "--machine", "bot", "--order", order, folder], env)
            run([bench.program, "worker", "--drain"], env)
            if order > 1:
                nights += compared_tests(bench, f"bot@{order}", env=env)
        report(bench, "night by night", nights)
        later = [test for order in range(2, len(runs) + 1) for test in compared_tests(bench, f"bot@{order}", env=env)]
        report(bench, "once all nights are stored", later)
