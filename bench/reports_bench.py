"""LNT submissions and comparisons of 2,000 tests, with LNT on the same PostgreSQL."""

import json
import pathlib
import statistics

from harness import Bench, process_usage, run, time_call, time_command, time_once
from servers import LNT_SUITE, fetch, form_of, lnt_server

HISTORY = 30


def time_submissions(url: str, reports: list[pathlib.Path]) -> float:
    return statistics.median(time_call(lambda: fetch(url, form), 1, False) for form in map(form_of, reports))


def lnt_times(bench: Bench, host: str, reports: list[pathlib.Path]) -> tuple[dict[str, float], dict[str, float]]:
    """Of a submission and of the comparison page."""
    if not bench.lnt:
        return {}, {}
    with lnt_server(bench.lnt, host) as url:
        for report in reports[:HISTORY]:
            fetch(f"{url}{LNT_SUITE}/submitRun?ignore_regressions=1", form_of(report) + b"&ignore_regressions=True")
        submission = time_submissions(f"{url}{LNT_SUITE}/submitRun", reports[HISTORY:])
        return {"LNT": submission}, {"LNT": time_call(lambda: fetch(f"{url}{LNT_SUITE}/{len(reports)}"), 2)}


def with_profiles(bench: Bench, night: int, count: int, recording: pathlib.Path) -> pathlib.Path:
    profile = bench.workloads / f"{recording.stem}.lntprof"
    run([bench.program, "export", "--format", "lnt", "-o", profile, recording])
    return bench.reports(1, "--first", night, "--profiles", count, "--profile-file", profile)[0]


def measure_memory(bench: Bench, env: dict[str, str]) -> None:
    recording = bench.profiles("large")
    each = with_profiles(bench, 0, 100, recording).stat().st_size / 100
    report = with_profiles(bench, 0, min(2000, int(64e6 / each) + 5), recording)
    with bench.server(env) as (url, process):
        fetch(f"{url}/submitRun?token={env['PERFLEDGER_TOKEN']}", form_of(report))
        _, peak = process_usage(process.pid)
    bench.figure(f"the server's memory for a report of {report.stat().st_size / 1e6:.0f} MB", peak, " MB", most=200)


def measure(bench: Bench) -> None:
    reports = bench.reports(HISTORY + 5)
    small = bench.profiles("suite") / "bench000.perf_data"
    with bench.database() as env:
        bench.sql(env, "CREATE DATABASE lnt")
        submission, page = lnt_times(bench, f"{env['PERFLEDGER_DATA']}/postgres/data", reports)
        run([bench.program, "ingest", *reports[:HISTORY]], env)
        run([bench.program, "worker", "--drain"], env)
        with bench.server(env, "--workers", 0) as (url, _):
            submit = f"{url}{LNT_SUITE}/submitRun?token={env['PERFLEDGER_TOKEN']}"
            bench.against(
                f"a submission on {HISTORY} nights", time_submissions(submit, reports[HISTORY:]), submission, 40
            )
            bench.within("its change detection", time_once([bench.program, "worker", "--drain"], env), 0.5)
            runs = [
                json.loads(fetch(submit, form_of(with_profiles(bench, night, 300, small))))["run_id"]
                for night in (40, 41)
            ]
            ours = time_call(lambda: fetch(f"{url}/api/v1/runs/{runs[1]}/comparison?detail=lean"))
            bench.against("comparing two runs with 300 profiles, API", ours, page, 20)
        bench.against("the same, diff", time_command([bench.program, "diff", *runs], env), page, 20)
        measure_memory(bench, env)
