"""Storing and sending nights of full size, with fsync on."""

import pathlib
import statistics

from harness import Bench, processor_seconds, run, time_once, time_perf_once

SIZES, NIGHTS = (20, 200, 2000), 6


def cached_night(bench: Bench, number: int, tests: int) -> pathlib.Path:
    """As a bot has it just after its run: in memory, and no longer waiting to be written."""
    folder = bench.night(number, tests)
    run(["sync"])
    for file in folder.glob("*/*"):
        file.read_bytes()
    return folder


def measure_size(bench: Bench, tests: int) -> None:
    is_full = tests == SIZES[-1]
    perf = {"perf": time_perf_once(cached_night(bench, 1, tests))}
    with bench.database() as env:
        first, *later = (
            time_once([bench.program, "ingest", cached_night(bench, number, tests)], env) for number in range(NIGHTS)
        )
        copy = ["sh", "-c", 'cp -r "$0" "$1" && sync', cached_night(bench, 1, tests), env["PERFLEDGER_DATA"]]
        peers = {**perf, "cp and sync": time_once(copy)}
    bench.against(f"ingest of the first night, {tests} tests", first, perf)
    bench.against(f"ingest of a later night, {tests} tests", statistics.median(later), peers, 25 if is_full else None)

    with bench.database() as env, bench.server(env) as (url, _):
        submit = [bench.program, "submit", "--wait", url]
        times = [time_once([*submit, cached_night(bench, number, tests)], env) for number in range(NIGHTS)]
    bench.against(f"submit --wait of a later night, {tests} tests", statistics.median(times[1:]), perf)

    with bench.database() as env, bench.server(env, "--workers", 0) as (url, _):
        submit = [bench.program, "submit", url]
        times = [processor_seconds([*submit, cached_night(bench, number, tests)], env) for number in range(NIGHTS)]
    bench.against(
        f"the bot's processor time in submit, {tests} tests",
        statistics.median(times[1:]),
        perf,
        49 if is_full else None,
    )


def measure(bench: Bench) -> None:
    for tests in SIZES[: bench.sizes]:
        measure_size(bench, tests)
