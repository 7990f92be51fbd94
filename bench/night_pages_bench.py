"""Comparisons and pages of full nights, with 20 bots."""

import pathlib
import shutil
import time
import urllib.parse
import urllib.request

from browser import time_page
from harness import Bench, run, time_call, time_command, time_perf_once
from servers import fetch
from storage_bench import BOTS, Lab, copy_bots

NIGHTS = 25  # As many as a comparison of 2,000 tests looks at, and one more.
TARGET, PAGE_SECONDS, CALL_SECONDS = 300, 0.5, 0.1
TEST, SYMBOL = urllib.parse.quote("group17/bench00777"), "bench_00777_step_01"


def forget_answers(lab: Lab) -> pathlib.Path:
    folder = pathlib.Path(lab.env["PERFLEDGER_DATA"]) / "answers"
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def fetch_gzipped(url: str) -> None:
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})) as reply:
        reply.read()


def time_comparisons(lab: Lab, url: str, perf: dict[str, float]) -> None:
    bench = lab.bench
    for detail in ("full", "lean", "findings"):
        address = f"{url}/api/v1/runs/bot@latest/comparison?detail={detail}"
        first = time_call(lambda: (forget_answers(lab), fetch(address)), 3)
        bench.against(f"comparison by API, {detail}, first", first, perf)
        bench.against(f"comparison by API, {detail}, again", time_call(lambda: fetch(address), 15), perf, TARGET)
        if detail == "full":
            bench.against("the same, gzipped", time_call(lambda: fetch_gzipped(address), 15), perf, TARGET)
    bench.against("diff, again", time_command([bench.program, "diff", "bot@latest"], lab.env), perf)


def time_warming(lab: Lab) -> None:
    """The server makes two comparisons for each bot by itself."""
    folder, start = forget_answers(lab), time.perf_counter()
    while len(list(folder.glob("?" * 64))) < 2 * BOTS:
        if time.perf_counter() - start > 900:
            raise RuntimeError("the server has not prepared the day's comparisons")
        time.sleep(0.1)
    lab.bench.within("from the server's start until the day's comparisons are ready", time.perf_counter() - start)


def time_pages(bench: Bench, url: str) -> None:
    pages = {
        "the run page": "runs/bot1@latest",
        "the daily report": "daily",
        "the overview": "",
        "a test's history": f"history?test={TEST}",
    }
    for label, path in pages.items():
        for how, rounds in ((" in a new browser", 1), ("", 7)):
            if seconds := time_page(f"{url}/{path}", rounds):
                bench.within(f"{label}, drawn in Chromium{how}", seconds, PAGE_SECONDS)
    for call in (
        f"history?test={TEST}&last=1",
        f"history/series?test={TEST}",
        f"runs/bot1@latest/function-tests?symbol={SYMBOL}",
    ):
        bench.within(
            f"GET {call.replace(TEST, 'TEST')}", time_call(lambda: fetch(f"{url}/api/v1/{call}")), CALL_SECONDS
        )


def measure(bench: Bench) -> None:
    with bench.database() as env:
        lab = Lab(bench, env)
        for number in range(NIGHTS - 1):
            lab.ingest(number)
        lab.call("worker", "--drain")
        night = lab.night(NIGHTS - 1)
        run([bench.program, "ingest", night], env)
        bench.within("change detection on a night", lab.call("worker", "--drain"), 0.5)
        perf = {"perf": time_perf_once(night)}
        copy_bots(lab)
        with bench.server(env, "--workers", 0) as (url, _):
            time_warming(lab)
            time_pages(bench, url)
            time_comparisons(lab, url, perf)
