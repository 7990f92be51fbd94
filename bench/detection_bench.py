"""Finding what was planted."""

import json
import pathlib
import tempfile
from typing import Any

from harness import Bench, run


def regressed(bench: Bench, pair: pathlib.Path, after: str) -> list[Any]:
    """The main event's symbols that have a verdict, the first in the diff's order or not."""
    (test,) = json.loads(run([bench.program, "diff", "--json", pair / "base.data", pair / after]))["tests"]
    return [
        (place, row["name"], row["verdict"])
        for place, row in enumerate(test["events"][0]["symbols"])
        if row["verdict"] != "unchanged"
    ]


def measure_steps(bench: Bench, label: str, reports: list[pathlib.Path], least: tuple[float, float]) -> None:
    planted = {
        (step["test"], step["revision"])
        for step in json.loads((bench.reports(40)[0].parent / "changes.json").read_text())
    }
    with bench.database() as env:
        for report in reports:
            run([bench.program, "ingest", report], env)
            run([bench.program, "worker", "--drain"], env)
        steps = json.loads(run([bench.program, "regressions", "--json", "--metric", "execution_time"], env))
    found = {(step["test"], step["order"]) for step in steps}
    bench.figure(f"precision of steps, {label}", len(found & planted) / len(found), least=least[0])
    bench.figure(f"recall of steps, {label}", len(found & planted) / len(planted), least=least[1])


def measure(bench: Bench) -> None:
    pairs = sorted(bench.profiles("pairs").iterdir())
    bench.figure(
        f"false alarms in {len(pairs)} pairs", sum(bool(regressed(bench, pair, "again.data")) for pair in pairs), most=1
    )
    named = sum(
        (0, (pair / "culprit").read_text().strip(), "regressed") in regressed(bench, pair, "slow.data")
        for pair in pairs
    )
    bench.figure(f"culprits named first in {len(pairs)} pairs", named, least=27)

    reports = bench.reports(40)
    measure_steps(bench, "with hashes", reports, (0.98, 0.96))
    with tempfile.TemporaryDirectory() as folder:
        for report in reports:
            content = json.loads(report.read_text())
            for test in content["tests"]:
                test.pop("hash", None)
            pathlib.Path(folder, report.name).write_text(json.dumps(content))
        measure_steps(bench, "without hashes", sorted(pathlib.Path(folder).iterdir()), (0.95, 0.93))
