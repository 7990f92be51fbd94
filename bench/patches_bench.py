"""The gate on real histories: each night is first sent as patches, as it is and slowed down."""

import collections
import datetime
import json
import lzma
import pathlib
import random
import tempfile

from harness import Bench, run, write_report

TESTS, FIRST_NIGHT, NIGHTS, RERUNS = 150, 30, 100, 2
# The factor on one test, and that on all.
PATCHES = {"unchanged": (1, 1), "one test +20%": (1.2, 1), "all tests +3%": (1, 1.03), "all tests +10%": (1, 1.1)}

Samples = dict[str, list[float]]


def write_night(path: pathlib.Path, night: int, tests: Samples) -> pathlib.Path:
    time = (datetime.datetime(2024, 1, 1) + datetime.timedelta(days=night)).isoformat()
    rows = [{"name": name, "execution_time": samples} for name, samples in tests.items()]
    return write_report(path, "bot", night, rows, start_time=time, end_time=time)


def slowed(tests: Samples, chosen: str, one: float, every: float) -> Samples:
    return {name: [x * every * (one if name == chosen else 1) for x in samples] for name, samples in tests.items()}


def judge_patch(bench: Bench, env: dict[str, str], path: pathlib.Path, night: int, runs: list[Samples]) -> list[bool]:
    """Whether the gate is red after each of the runs. The later ones have only the tests that were unconfirmed."""
    wanted, red = set(runs[0]), list[bool]()
    for tests in runs:
        if wanted:
            write_night(path, night, {name: samples for name, samples in tests.items() if name in wanted})
            run([bench.program, "ingest", "--try", "patch", "--merge", "append" if red else "replace", path], env)
            comparison = json.loads(run([bench.program, "diff", "--json", "bot@try/patch"], env))
        findings = {test["name"]: [metric["finding"] for metric in test["metrics"]] for test in comparison["tests"]}
        red.append(comparison["gate"]["result"] == "failed")
        wanted = set() if red[-1] else {name for name in findings if "unconfirmed" in findings[name]}
    return red


def count_red_gates(bench: Bench, history: dict[str, list[list[float] | None]]) -> collections.Counter[str]:
    chance = random.Random(bench.seed)
    names = chance.sample(sorted(history), min(TESTS, len(history)))
    nights = [
        {name: samples for name in names if (samples := history[name][night])}
        for night in range(FIRST_NIGHT + NIGHTS + RERUNS)
    ]
    counts = collections.Counter[str]()
    with bench.database() as env, tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "report.json"
        for night in range(FIRST_NIGHT + NIGHTS):
            for patch, factors in PATCHES.items() if night >= FIRST_NIGHT else []:
                chosen = chance.choice(list(nights[night]))
                # The next nights stand for running a test again.
                runs = [slowed(nights[night + later], chosen, *factors) for later in range(RERUNS + 1)]
                red = judge_patch(bench, env, path, night, runs)
                counts.update({f"{patch}: red": red[0], f"{patch}: red after reruns": red[-1]})
            run([bench.program, "ingest", write_night(path, night, nights[night])], env)
            run([bench.program, "worker", "--drain"], env)
    return counts


def measure(bench: Bench) -> None:
    for path in sorted((bench.generators.parent / "history").glob("*.json.xz")):
        history = json.loads(lzma.decompress(path.read_bytes()))
        for what, count in count_red_gates(bench, history).items():
            bench.figure(f"{path.name.removesuffix('.json.xz')}, {what}", 100 * count / NIGHTS, "%")
