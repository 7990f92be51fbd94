"""Other harnesses' outputs of 2,000 tests, and what metrics that are not watched cost."""

import json
import pathlib
import random
from typing import Any

from harness import Bench, run, time_command, time_once

TESTS, REPETITIONS, NIGHTS, SECTIONS = 2000, 10, 30, 30


def outputs(rng: random.Random) -> dict[str, str]:
    times = [(f"Benchmark{n}", 100 * rng.lognormvariate(0, 0.01)) for n in range(TESTS) for _ in range(REPETITIONS)]
    rows = [{"name": name, "real_time": time, "cpu_time": time, "time_unit": "ns"} for name, time in times]
    go = "".join(f"{name}-8\t1000\t{time:.2f} ns/op\t112 B/op\t1 allocs/op\n" for name, time in times)
    rounds = [{"fullname": f"t{n}", "stats": {"data": [rng.random() for _ in range(100_000)]}} for n in range(20)]
    return {
        f"Google Benchmark, {REPETITIONS} repetitions": json.dumps({"context": {}, "benchmarks": rows}, indent=2),
        f"Go, -count {REPETITIONS}": go,
        "the same after 100 MB of a build log": "[12/345] Building CXX object src/CMakeFiles/part.o\n" * 2_000_000 + go,
        "pytest-benchmark, 20 tests of 100,000 rounds": json.dumps({"benchmarks": rounds}),
    }


def lit_results(rng: random.Random, sections: int) -> dict[str, Any]:
    def metrics(test: int) -> dict[str, float]:
        times = {name: rng.lognormvariate(0, 0.01) for name in ("exec_time", "compile_time")}
        return {**times, "size..text": 1000 + test, **{f"size..part{n}": test + n for n in range(sections)}}

    tests = [{"name": f"suite :: t{n}.test", "code": "PASS", "metrics": metrics(n)} for n in range(TESTS)]
    return {"__version__": [14], "tests": tests}


def measure_nights(bench: Bench, path: pathlib.Path, sections: int) -> None:
    rng = random.Random(bench.seed)
    with bench.database() as env:
        for night in range(NIGHTS + 1):
            if night == NIGHTS:
                run([bench.program, "worker", "--drain"], env)
            path.write_text(json.dumps(lit_results(rng, sections)))
            ingest = time_once([bench.program, "ingest", "--machine", "bot", "--order", night, path], env)
        analysis = time_once([bench.program, "worker", "--drain"], env)
        diff = time_command([bench.program, "diff", "bot@latest"], env)
    bench.within(f"lit's results with {sections} more metrics, night {NIGHTS + 1}: ingest", ingest)
    bench.within(f"with {sections} more: change detection", analysis, 0.5)
    bench.within(f"with {sections} more: diff", diff)


def measure(bench: Bench) -> None:
    path = bench.workloads / "harness-output.txt"
    with bench.database() as env:
        for job, text in outputs(random.Random(bench.seed)).items():
            path.write_text(text)
            command = [bench.program, "ingest", "--machine", "bot", "--order", 1, "--merge", "replace", path]
            bench.within(f"ingest: {job}", time_command(command, env, 3))
    for sections in (0, SECTIONS):
        measure_nights(bench, path, sections)
    path.unlink()
