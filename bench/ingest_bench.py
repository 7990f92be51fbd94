"""Storing recordings, with fsync on."""

import itertools
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile
import time

from harness import Bench, run, time_call, time_command
from resolver_bench import time_lnt, time_perf

ROUNDS = 3


def first_night(bench: Bench, source: pathlib.Path, through_server: bool = False) -> float:
    """Each round has a new database and store, so that every file and name is new."""
    times = []
    for _ in range(ROUNDS):
        with bench.database() as env:
            labels = ["--machine", "bot", "--order", 1]
            if through_server:
                with bench.server(env) as (url, _):
                    times.append(time_command([bench.program, "submit", "--wait", *labels, url, source], env, 1, False))
            else:
                times.append(time_command([bench.program, "ingest", *labels, source], env, 1, False))
    return statistics.median(times)


def database_seconds(env: dict[str, str]) -> float:
    """The processor time of the cluster's connections that have ended."""
    time.sleep(0.5)
    pid = pathlib.Path(env["PERFLEDGER_DATA"], "postgres/data/postmaster.pid").read_text().split()[0]
    children = pathlib.Path(f"/proc/{pid}/stat").read_text().split()[15:17]
    return sum(map(int, children)) / os.sysconf("SC_CLK_TCK")


def measure_drain(bench: Bench, suite: pathlib.Path, workers: int, runs: int = 20) -> None:
    with bench.database() as env:
        for order in range(runs):
            run([bench.program, "ingest", "--queue", "--machine", f"bot{order % 4}", "--order", order, suite], env)

        def drain() -> None:
            command = [str(bench.program), "worker", "--drain"]
            for process in [subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) for _ in range(workers)]:
                process.wait()

        before = database_seconds(env)
        bench.within(f"one queued suite run, {workers} worker{'s' * (workers > 1)}", time_call(drain, 1, False) / runs)
        if workers == 1:
            bench.within("PostgreSQL's processor time for it", (database_seconds(env) - before) / runs)


def measure(bench: Bench) -> None:
    suite = bench.profiles("suite")
    files = sorted(suite.glob("*.perf_data"))
    direct, lnt = first_night(bench, suite), time_lnt(bench, files)
    bench.against("ingest, suite, first night", direct, {"perf": time_perf(files)}, 5)
    if lnt:
        bench.against("the same, against LNT's importer", direct, lnt, 50)
    bench.figure(
        "the same through submit --wait, against ingest", first_night(bench, suite, True) / direct, "×", most=2
    )

    for kind in ("large", "stacks"):
        file = bench.profiles(kind)
        folded = ["perf", "report", "--stdio", "--no-children", "-g", "folded", "-i", file]
        theirs = time_command(folded, rounds=3) if kind == "stacks" else time_perf([file])
        bench.against(f"ingest, {kind}", first_night(bench, file), {"perf": theirs}, 10)

    for workers in (1, 2):
        measure_drain(bench, suite, workers)

    with tempfile.TemporaryDirectory(dir=bench.workloads) as folder:
        for copy, file in itertools.product(range(10), files):
            # A byte past the end makes each copy a new file for the store.
            with open(shutil.copy(file, f"{folder}/{copy}-{file.name}"), "ab") as out:
                out.write(bytes([copy]))
        bench.figure("ten times the tests", first_night(bench, pathlib.Path(folder)) / direct, "×", most=12)
