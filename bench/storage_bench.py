"""Full nights of 20 bots: 50 million symbol totals, and a million symbols."""

import pathlib
import shutil
import statistics
import subprocess
import sys
import time
import urllib.parse

from harness import Bench, run, time_call, time_command, time_once
from servers import fetch

BOTS, NIGHTS, TESTS = 20, 42, 2000
A_MILLION, SPAN = 17, 32  # In nights.

# Copies the first bot's rows for another, which is much quicker than ingesting them. Two functions of each test keep
# their names and the rest get new ones. The copies' files are not in the store.
COPY_BOT = """
INSERT INTO machine SELECT {bot} + 1, suite_id, name || {bot}, fields FROM machine WHERE id = 1;
INSERT INTO run
SELECT id + {bot}000, {bot} + 1, order_id, position, tests, profiles, failed_profiles, start_time, end_time, order_time,
       stored_at, fields, machine_fields, span_id + {bot}000
FROM run WHERE machine_id = 1;
INSERT INTO packed_results SELECT run_id + {bot}000, stored_at, packed FROM packed_results WHERE run_id < 1000;
INSERT INTO result SELECT run_id + {bot}000, test_id, metrics, samples, numbers, hashes FROM result WHERE run_id < 1000;
INSERT INTO span_test SELECT span_id + {bot}000, test_id FROM span_test WHERE span_id < 1000;
INSERT INTO symbol SELECT id + {bot}, name || '_v{bot}' FROM renamed;
INSERT INTO span_symbol
SELECT block_id + {bot}e7, coalesce(renamed.id + {bot}, symbol_id), span_id + {bot}000, test_id, slot, code_key
FROM span_symbol LEFT JOIN renamed ON id = symbol_id WHERE span_id < 1000 ORDER BY block_id, slot;
INSERT INTO profile
SELECT run_id + {bot}000, id + {bot}e7, threshold, test_id, incomplete, has_stacks, lost, origin, file, notes, binaries,
       build_ids, binary_samples, binary_periods
FROM profile WHERE run_id < 1000;
INSERT INTO profile_event
SELECT run_id + {bot}000, samples, below_samples, test_id, position, name, period, below_period
FROM profile_event WHERE run_id < 1000;
INSERT INTO symbol_total
SELECT run_id + {bot}000, block_id + {bot}e7, slots, test_id, event, binaries, samples, periods, period_per_sample,
       positions
FROM symbol_total WHERE run_id < 1000;
INSERT INTO profile_detail SELECT profile_id + {bot}e7, hits, stacks FROM profile_detail WHERE profile_id < 1e7::int;
INSERT INTO run_source SELECT run_id + {bot}000, packed_manifest FROM run_source WHERE run_id < 1000;
INSERT INTO run_artifact SELECT run_id + {bot}000, sha256(hash || '{bot}') FROM run_artifact WHERE run_id < 1000;
INSERT INTO symbol_want SELECT run_id + {bot}000, left({bot} || build_id, 40), recorded, binary_too, ask_at
FROM symbol_want WHERE run_id < 1000
"""
VIEW_QUERIES = {
    "one function in all tests and nights": "symbol = 'bench_00777_step_01'",
    "the same on one machine": "symbol = 'bench_00777_step_01' AND machine = 'bot7'",
    "one test's functions on one machine": "test = 'group17/bench00777' AND machine = 'bot7'",
    "one test's functions on all machines": "test = 'group17/bench00777'",
    "all of one run": "run = 7020",
    "one binary in one run": "run = 7020 AND \"binary\" LIKE '%00777'",
}
SEARCHES = ("bench_00777_step_05_v7", "step_29", "step_2", "e", "nothing", "STEP v19 007")


class Lab:
    """One database, and the first bot's nights."""

    def __init__(self, bench: Bench, env: dict[str, str]) -> None:
        self.bench, self.env = bench, env
        self.folder = pathlib.Path(env["PERFLEDGER_DATA"]) / "nights"

    def call(self, *words: object) -> float:
        return time_once([self.bench.program, *words], self.env)

    def sql(self, text: str) -> str:
        return self.bench.sql(self.env, text)

    def size(self) -> int:
        return int(self.sql("SELECT pg_database_size(current_database())"))

    def night(self, number: int) -> pathlib.Path:
        shutil.rmtree(self.folder, ignore_errors=True)
        script = self.bench.generators / "make_nights.py"
        run([sys.executable, script, self.folder, "--first", number, "--nights", 1, "--seed", self.bench.seed])
        run(["sync"])
        return self.folder / f"{number:04}"

    def ingest(self, number: int) -> float:
        return self.call("ingest", self.night(number))

    def time_deletion(self, number: int) -> float:
        """The night is stored again afterwards."""
        self.sql("CHECKPOINT")
        seconds = self.call("delete", f"bot@{1000 + number}")
        self.ingest(number)
        return seconds


def store_first_bot(lab: Lab) -> None:
    bench, times = lab.bench, []
    for number in range(NIGHTS):
        times.append(lab.ingest(number))
        if number == 0:
            first = lab.size()
        if number == SPAN:
            bench.figure("database bytes for a profile, nights 2 to 33", (lab.size() - first) / SPAN / TESTS, most=2000)
    bench.figure(f"the whole database after {NIGHTS} nights, for each profile", lab.size() / NIGHTS / TESTS)
    bench.within("ingest of the first night", times[0])
    bench.within("ingest of a later night", statistics.median(times))
    bench.within("ingest of a night that starts a span", times[SPAN])


def copy_bots(lab: Lab) -> None:
    lab.sql("CREATE TABLE renamed AS SELECT id, name FROM symbol WHERE name !~ 'step_0[01]$'; ANALYZE")
    for bot in range(1, BOTS):
        print(f"copying bot {bot}", file=sys.stderr)
        lab.sql(COPY_BOT.format(bot=bot))
    lab.sql("DROP TABLE renamed; ANALYZE")
    lab.call("prune")
    lab.sql("CHECKPOINT")
    totals = lab.sql("SELECT sum(bit_count(slots::bit(64))) FROM symbol_total")
    lab.bench.figure("symbol totals stored", int(totals) / 1e6, " million")
    lab.bench.figure("symbols stored", int(lab.sql("SELECT count(*) FROM symbol")) / 1e6, " million")


def time_reads(lab: Lab) -> None:
    bench = lab.bench
    for label, condition in VIEW_QUERIES.items():
        query = f"SELECT * FROM symbol_totals WHERE {condition}"
        seconds, rows = time_call(lambda: lab.sql(query)), lab.sql(query).count("\n")
        bench.within(f"psql: {label} ({rows} rows)", seconds, 0.2 if "symbol =" in condition else None)
    bench.within("top of a night", time_command([bench.program, "top", "bot@latest"], lab.env), 0.5)
    with bench.server(lab.env, "--workers", 0) as (url, _):
        for words in SEARCHES:
            search = f"{url}/api/v1/search?q={urllib.parse.quote(words)}"
            bench.within(f"search for {words}", time_call(lambda: fetch(search)), 0.2)
        tests = f"{url}/api/v1/runs/7020/function-tests?symbol=bench_00777_step_01"
        bench.within("the tests that have a function", time_call(lambda: fetch(tests)), 0.2)


def time_deletions(lab: Lab) -> None:
    """In turn with a database of a million totals."""
    bench = lab.bench
    with bench.database() as env:
        small = Lab(bench, env)
        for number in range(A_MILLION):
            small.ingest(number)
        small.sql("ANALYZE")
        times = [[each.time_deletion(number) for each in (small, lab)] for number in range(5, 14)]
    at_a_million, at_fifty = (statistics.median(each) for each in zip(*times))
    bench.within("deleting a run at a million totals", at_a_million)
    bench.within("deleting a run at 50 million", at_fifty, at_a_million)


def time_pruning(lab: Lab) -> None:
    bench = lab.bench
    bench.within("ingest at 50 million", statistics.median(lab.ingest(NIGHTS + more) for more in range(3)))
    bench.within("prune with nothing to remove", lab.call("prune", "--runs", "1y", "--recordings", "1y"))

    lab.sql("UPDATE run SET stored_at = now() - interval '2 years' WHERE position < 5")
    night = lab.night(NIGHTS + 3)
    start = time.perf_counter()
    with subprocess.Popen([bench.program, "prune", "--runs", "1y"], env=lab.env, stdout=subprocess.DEVNULL):
        time.sleep(1)
        bench.within("ingest beside a prune", lab.call("ingest", night))
    bench.within("that prune, for each of its 100 runs", (time.perf_counter() - start) / (5 * BOTS))


def measure(bench: Bench) -> None:
    with bench.database() as env:
        lab = Lab(bench, env)
        store_first_bot(lab)
        copy_bots(lab)
        time_reads(lab)
        time_deletions(lab)
        time_pruning(lab)
