"""A thousand nights of 2,000 tests, and then ten million symbol totals."""

import gzip
import json
import urllib.parse

from browser import time_page
from harness import Bench, run, time_call, time_command, time_once
from reports_bench import time_submissions, with_profiles
from servers import fetch

NIGHTS = 1000

# Copies the latest run's profiles into earlier runs, which is much quicker than ingesting them. They share its blocks.
MULTIPLY = """
CREATE TEMP TABLE copies AS SELECT id AS run_id, nextval('profile_ids') * 1e7::bigint AS first_id
FROM run WHERE profiles = 0
ORDER BY id DESC LIMIT 1e7 / (SELECT count(*) FROM symbol_totals WHERE run = {model}) + 1;
INSERT INTO profile
SELECT c.run_id, first_id + id, threshold, test_id, incomplete, has_stacks, lost, origin, file, notes, binaries,
       build_ids, binary_samples, binary_periods
FROM copies c, profile p WHERE p.run_id = {model};
INSERT INTO profile_event SELECT c.run_id, samples, below_samples, test_id, position, name, period, below_period
FROM copies c, profile_event e WHERE e.run_id = {model};
INSERT INTO profile_detail SELECT first_id + id, hits, stacks
FROM copies c, profile p JOIN profile_detail ON profile_id = id WHERE p.run_id = {model};
INSERT INTO symbol_total
SELECT c.run_id, block_id, slots, test_id, event, binaries, samples, periods, period_per_sample, positions
FROM copies c, symbol_total t WHERE t.run_id = {model} ORDER BY c.run_id;
ANALYZE; CHECKPOINT
"""


def page_calls(run_id: int, test: str, symbol: str) -> list[str]:
    of_test, at = f"test={urllib.parse.quote(test)}", f"runs/{run_id}"
    return [
        *"overview daily queue jobs machines machines/1/trend runs?last=2000 search?q=huffman".split(),
        "regressions/by-revision?state=open&verdict=regressed&limit=500",
        f"{at}/summary",
        f"{at}/comparison?detail=lean",
        f"{at}/comparison?{of_test}",
        f"{at}/annotation?{of_test}",
        f"{at}/function-tests?symbol={symbol}",
        f"history?{of_test}&last=365",
        f"history/symbols?{of_test}&last=365",
    ]


def measure(bench: Bench) -> None:
    reports, suite = bench.reports(NIGHTS + 3), bench.profiles("suite")
    with bench.database() as env:

        def ingest_suite() -> float:
            return time_command(
                [bench.program, "ingest", "--machine", "bot", "--order", 1, "--merge", "append", suite], env
            )

        run([bench.program, "ingest", *reports[:NIGHTS]], env)
        run([bench.program, "worker", "--drain"], env)
        bench.sql(env, "ANALYZE; CHECKPOINT")
        with bench.server(env, "--workers", 0) as (url, _):
            submit = f"{url}/submitRun?token={env['PERFLEDGER_TOKEN']}"
            bench.within(f"a submission on {NIGHTS} nights", time_submissions(submit, reports[NIGHTS:]))
            bench.within("its change detection", time_once([bench.program, "worker", "--drain"], env), 0.5)
            latest = with_profiles(bench, NIGHTS + 3, 340, suite / "bench000.perf_data")
            run_id = json.loads(run([bench.program, "ingest", "--json", latest], env))["run"]
            before = ingest_suite()
            bench.sql(env, MULTIPLY.format(model=run_id))
            run([bench.program, "worker", "--drain"], env)
            totals = int(bench.sql(env, "SELECT sum(bit_count(slots::bit(64))) FROM symbol_total"))
            bench.figure("symbol totals stored", totals / 1e6, " million")
            bench.figure("ingest of the suite, against before they were stored", ingest_suite() / before, "×", most=1.5)

            test = next(test for test in json.loads(fetch(f"{url}/api/v1/runs/{run_id}"))["tests"] if test["profile"])
            for call in page_calls(run_id, test["name"], test["profile"]["symbols"][0]["name"]):
                label = call.replace(str(run_id), "RUN").replace(urllib.parse.quote(test["name"]), "TEST")
                bench.within(f"GET {label}", time_call(lambda: fetch(f"{url}/api/v1/{call}")), 0.1)
            lean = fetch(f"{url}/api/v1/runs/{run_id}/comparison?detail=lean")
            bench.figure("the run page's data, compressed", len(gzip.compress(lean, 1)) / 1000, " kB", most=250)
            if seconds := time_page(f"{url}/runs/{run_id}"):
                bench.within("the run page, drawn in Chromium", seconds, 0.5)
        quick: dict[str, list[object]] = {
            "runs": ["runs"],
            "show": ["show", run_id],
            "history of a year": ["history", "--last", 365, test["name"]],
            "history of all nights": ["history", test["name"]],
        }
        for label, words in quick.items():
            bench.within(label, time_command([bench.program, *words], env), 0.05)
        others: list[list[object]] = [
            ["diff", run_id],
            ["regressions", "--limit", 100],
            ["jobs"],
            ["export", "--format", "lnt-report", run_id],
            ["prune", "--dry-run"],
        ]
        for words in others:
            bench.within(
                " ".join(word for word in map(str, words[:3]) if not word.isdigit()),
                time_command([bench.program, *words], env, 3),
            )
