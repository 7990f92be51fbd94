"""The gate on real histories: each night is first sent as patches, as it is and slowed down."""

import datetime
import json
import lzma
import pathlib
import random
import subprocess
import tempfile

from harness import Bench, run

TESTS, FIRST_NIGHT, NIGHTS = 150, 30, 100
# The factor on one test, and that on all.
PATCHES = {"unchanged": (1, 1), "one test +20%": (1.2, 1), "all tests +3%": (1, 1.03), "all tests +10%": (1, 1.1)}

Samples = dict[str, list[float]]


def write_report(path: pathlib.Path, night: int, tests: Samples) -> pathlib.Path:
    time = (datetime.datetime(2024, 1, 1) + datetime.timedelta(days=night)).isoformat()
    report = {
        "format_version": "2",
        "machine": {"name": "bot"},
        "run": {"llvm_project_revision": str(night), "start_time": time, "end_time": time},
        "tests": [{"name": name, "execution_time": samples} for name, samples in tests.items()],
    }
    path.write_text(json.dumps(report))
    return path


def slowed(tests: Samples, chosen: str, one: float, every: float) -> Samples:
    return {name: [x * every * (one if name == chosen else 1) for x in samples] for name, samples in tests.items()}


def count_red_gates(bench: Bench, history: dict[str, list[list[float] | None]]) -> dict[str, int]:
    chance = random.Random(bench.seed)
    names = chance.sample(sorted(history), min(TESTS, len(history)))
    red = dict.fromkeys(PATCHES, 0)
    with bench.database() as env, tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "report.json"
        gate = [str(bench.program), "diff", "--fail-on-regression", "bot@try/patch"]
        for night in range(FIRST_NIGHT + NIGHTS):
            tests = {name: samples for name in names if (samples := history[name][night])}
            for patch, factors in PATCHES.items() if night >= FIRST_NIGHT else []:
                write_report(path, night, slowed(tests, chance.choice(list(tests)), *factors))
                run([bench.program, "ingest", "--try", "patch", path], env)
                red[patch] += subprocess.run(gate, env=env, capture_output=True).returncode == 3
            run([bench.program, "ingest", write_report(path, night, tests)], env)
            run([bench.program, "worker", "--drain"], env)
    return red


def measure(bench: Bench) -> None:
    for path in sorted((bench.generators.parent / "history").glob("*.json.xz")):
        history = json.loads(lzma.decompress(path.read_bytes()))
        for patch, count in count_red_gates(bench, history).items():
            bench.figure(f"{path.name.removesuffix('.json.xz')}, {patch}: red gates", 100 * count / NIGHTS, "%")
