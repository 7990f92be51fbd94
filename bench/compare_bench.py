"""Two programs of 100 ms compared, beside hyperfine with the same time."""

import contextlib
import dataclasses
import json
import math
import pathlib
import random
import statistics
import tempfile
import time

from harness import Bench, Row, duration, run
from programs import FUNCTIONS, build, disturbance, source, steps_for

TRIALS = 20
SECONDS = 0.1
CHANGE = 0.02
LEAST_CHANGE = 0.01


@dataclasses.dataclass
class Trial:
    seconds: float
    ours: str
    theirs: str
    planted: str
    named: str | None


def hyperfine_verdict(programs: list[pathlib.Path], runs: int, report: pathlib.Path) -> str:
    """It gives no verdict, so this is Welch's test at 95% on its times, with our own least change."""
    run(["hyperfine", "--shell=none", "--warmup", 1, "--runs", runs, "--export-json", report, *programs])
    before, after = json.loads(report.read_text())["results"]
    change = after["mean"] - before["mean"]
    error = math.hypot(before["stddev"], after["stddev"]) / math.sqrt(runs)
    if abs(change) < max(2 * error, LEAST_CHANGE * before["mean"]):
        return "unchanged"
    return "regressed" if change > 0 else "improved"


def try_pair(bench: Bench, folder: pathlib.Path, steps: int, by: float, rng: random.Random) -> Trial:
    planted = rng.choice(FUNCTIONS)
    programs = [
        build(folder / "old", source(steps, salt=rng.randrange(100))),
        build(folder / "new", source(steps, planted, by, salt=rng.randrange(100))),
    ]
    start = time.perf_counter()
    (test,) = json.loads(run([bench.program, "compare", "--json", "--max-time", 30, *programs]))["tests"]
    seconds = time.perf_counter() - start
    theirs = hyperfine_verdict(programs, math.ceil(seconds / 2 / SECONDS), folder / "hyperfine.json")
    return Trial(seconds, test["verdict"], theirs, planted, test["culprit"] and test["culprit"]["name"])


def report(bench: Bench, where: str, changed: list[Trial], same: list[Trial]) -> None:
    def of(count: int) -> str:
        return f"{count} of {TRIALS}"

    def times(trials: list[Trial]) -> str:
        seconds = [trial.seconds for trial in trials]
        return f"{duration(statistics.median(seconds))}, at most {duration(max(seconds))}"

    found, theirs = (sum(getattr(trial, who) == "regressed" for trial in changed) for who in ("ours", "theirs"))
    bench.add(Row(f"2% found, {where}", of(found), f"hyperfine {of(theirs)}", "≥ 19", found / 19))
    alarms, theirs = (sum(getattr(trial, who) != "unchanged" for trial in same) for who in ("ours", "theirs"))
    bench.add(Row(f"false alarms, {where}", of(alarms), f"hyperfine {of(theirs)}", "≤ 1", 2 - alarms))
    right = sum(trial.named == trial.planted for trial in changed)
    wrong = sum(trial.named not in (None, trial.planted) for trial in changed)
    bench.add(Row(f"function named, {where}", f"{of(right)}, {wrong} wrong", "", "", None))
    bench.add(Row(f"time with a change, {where}", times(changed), "", "", None))
    bench.add(Row(f"time without, {where}", times(same), "", "", None))


def measure(bench: Bench) -> None:
    rng = random.Random(bench.seed)
    with tempfile.TemporaryDirectory(prefix="perfledger-bench-") as name:
        folder = pathlib.Path(name)
        steps = steps_for(SECONDS, folder / "old")
        for where, others in (("disturbed", disturbance(rng)), ("alone", contextlib.nullcontext())):
            with others:
                changed, same = ([try_pair(bench, folder, steps, by, rng) for _ in range(TRIALS)] for by in (CHANGE, 0))
            report(bench, where, changed, same)
