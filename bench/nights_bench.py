"""Storing and sending nights of full size, with fsync on."""

import pathlib
import statistics
from collections.abc import Callable, Mapping

from harness import Bench, Command, processor_seconds, run, time_once, time_perf_once, usage_of

SIZES, NIGHTS = (20, 200, 2000), 6


def cached_night(bench: Bench, number: int, tests: int) -> pathlib.Path:
    """As a bot has it just after its run: in memory, and no longer waiting to be written."""
    folder = bench.night(number, tests)
    run(["sync"])
    for file in folder.glob("*/*"):
        file.read_bytes()
    return folder


def time_submissions(
    bench: Bench, tests: int, timer: Callable[[Command, Mapping[str, str]], float], workers: int = 0
) -> float:
    """The median of the nights after the first."""
    with bench.database() as env, bench.server(env, "--workers", workers) as (url, _):
        times = [timer([bench.program, "submit", url, cached_night(bench, n, tests)], env) for n in range(NIGHTS)]
    return statistics.median(times[1:])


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

    waited = time_submissions(bench, tests, lambda command, env: time_once([*command, "--wait"], env), workers=2)
    bench.against(f"submit --wait of a later night, {tests} tests", waited, perf)
    whole = time_submissions(bench, tests, processor_seconds)
    bench.against(f"the bot's processor time in submit, {tests} tests", whole, perf)
    if is_full:
        own = time_submissions(bench, tests, lambda command, env: usage_of(command, env)[0])
        bench.against("the same without the child that reads the recordings", own, perf, 49)


def measure(bench: Bench) -> None:
    for tests in SIZES[: bench.sizes]:
        measure_size(bench, tests)
