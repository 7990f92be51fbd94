"""Exporting stored runs."""

import pathlib
import sys

from harness import PERF_REPORT, Bench, peak_megabytes, run, time_call, time_command

NIGHT_SIZES = (20, 200, 2000)
TARGET = 15


def night_of(bench: Bench, tests: int) -> pathlib.Path:
    """A run's folder from make_nights.py."""
    folder = bench.workloads / f"night-{tests}"
    if not (folder / "0000" / "report.json").exists():
        script = bench.generators / "make_nights.py"
        run([sys.executable, script, folder, "--seed", bench.seed, "--nights", 1, "--tests", tests])
    return folder / "0000"


def measure_report(bench: Bench, label: str, folder: pathlib.Path, target: float | None = None) -> float:
    """Times the folder's run as an LNT report, and gives the export's peak memory."""
    files = sorted(folder.rglob("*.perf_data"))
    with bench.database() as env:
        run([bench.program, "ingest", "--machine", "bot", "--order", 1, folder], env)
        command = [bench.program, "export", "--format", "lnt-report", "bot@1"]
        ours, megabytes = time_command(command, env), peak_megabytes(command, env)
    theirs = time_call(lambda: [time_command([*PERF_REPORT, file], rounds=1, warm=False) for file in files], 1, False)
    bench.against(f"export lnt-report, {label}", ours, {"perf": theirs}, target)
    return megabytes


def measure(bench: Bench) -> None:
    megabytes = [
        measure_report(bench, f"{tests} tests", night_of(bench, tests), TARGET if tests == NIGHT_SIZES[-1] else None)
        for tests in NIGHT_SIZES
    ]
    bench.figure(f"its memory, {NIGHT_SIZES[-1]} tests", megabytes[-1], " MB")
    bench.figure("its memory for ten times the tests", megabytes[-1] / megabytes[-2], "×", most=1.2)
    measure_report(bench, "suite", bench.profiles("suite"))
