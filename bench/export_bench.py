"""Exporting stored runs."""

import pathlib

from harness import Bench, peak_megabytes, run, time_command, time_perf_once

NIGHT_SIZES = (20, 200, 2000)
TARGET = 15


def measure_report(bench: Bench, label: str, folder: pathlib.Path, target: float | None = None) -> float:
    """Times the folder's run as an LNT report, and gives the export's peak memory."""
    with bench.database() as env:
        run([bench.program, "ingest", "--machine", "bot", "--order", 1, folder], env)
        command = [bench.program, "export", "--format", "lnt-report", "bot@1"]
        ours, megabytes = time_command(command, env), peak_megabytes(command, env)
    bench.against(f"export lnt-report, {label}", ours, {"perf": time_perf_once(folder)}, target)
    return megabytes


def measure(bench: Bench) -> None:
    megabytes = [
        measure_report(bench, f"{tests} tests", bench.night(0, tests), TARGET if tests == NIGHT_SIZES[-1] else None)
        for tests in NIGHT_SIZES
    ]
    bench.figure(f"its memory, {NIGHT_SIZES[-1]} tests", megabytes[-1], " MB")
    bench.figure("its memory for ten times the tests", megabytes[-1] / megabytes[-2], "×", most=1.2)
    measure_report(bench, "suite", bench.profiles("suite"))
