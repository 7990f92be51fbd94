"""Renames among 20 bots × 365 nights × 2,000 tests. Ingest waits for about as long as each takes."""

import pathlib
import tempfile

from harness import Bench, run, time_command, time_once, write_report

BOTS, NIGHTS, TESTS = 20, 365, 2000
# From these nights on, a test or a bot has the name NAME-new. Only these tests have profiles, of 256 functions.
RENAMED = {"week": NIGHTS - 6, "half": NIGHTS // 2}

# Copies the one stored run, which is much quicker than ingesting 7,300.
MULTIPLY = f"""
CREATE TEMP TABLE renamed(name, night) AS VALUES {", ".join(map(str, RENAMED.items()))};
INSERT INTO test (suite_id, name) SELECT 1, name || '-new' FROM renamed;
INSERT INTO run_order (suite_id, name) SELECT 1, generate_series(2, {NIGHTS});
CREATE TEMP TABLE bot AS
SELECT row_number() OVER () AS number, *
FROM (TABLE renamed UNION ALL SELECT 'bot' || generate_series(3, {BOTS}), NULL) bots;
INSERT INTO machine (suite_id, name, fields)
SELECT 1, name, json '{{}}' FROM bot UNION ALL SELECT 1, name || '-new', '{{}}' FROM renamed;
INSERT INTO run (machine_id, order_id, position, span_id, tests, profiles, failed_profiles, start_time, end_time,
    order_time, fields, machine_fields)
SELECT machine.id, o.id, place, 100 * machine.id + place / 32, {TESTS}, 0, 0, time, time, time, '{{}}', '{{}}'
FROM run_order o, bot, machine,
    LATERAL (SELECT o.name::int, now() + (o.name::int - 400) * interval '1 day') at(place, time)
WHERE machine.name = bot.name || CASE WHEN place >= night THEN '-new' ELSE '' END
ORDER BY place;
CREATE TEMP TABLE model AS
SELECT result.*, night, (SELECT id FROM test WHERE name = renamed.name || '-new') AS new_id
FROM result JOIN test ON id = test_id LEFT JOIN renamed USING (name);
CREATE TEMP VIEW copies AS
SELECT id, span_id, CASE WHEN position >= night THEN new_id ELSE test_id END AS test, model.*
FROM run, model WHERE id > 1;
INSERT INTO result SELECT id, test, metrics, samples, numbers, hashes FROM copies;
INSERT INTO span_test SELECT DISTINCT span_id, test FROM copies;
INSERT INTO packed_results SELECT id, run.stored_at, packed FROM run, packed_results WHERE id > 1;
INSERT INTO profile (run_id, test_id, id, threshold, incomplete, has_stacks, lost, binaries, build_ids, binary_samples,
    binary_periods)
SELECT id, test, nextval('profile_ids'), 0, false, false, 0, '{{}}', '{{}}', '', '' FROM copies WHERE night > 0;
INSERT INTO profile_event SELECT run_id, 0, 0, test_id, 0, 'cycles', 0, 0 FROM profile;
INSERT INTO span_symbol
SELECT (span_id * 10000 + test) * 4::bigint + number / 64, number + 1, span_id, test, number % 64 + 1
FROM (SELECT DISTINCT span_id, test FROM copies WHERE night > 0) spans, generate_series(0, 255) number;
INSERT INTO symbol_total
SELECT id, (span_id * 10000 + test) * 4::bigint + generate_series(0, 3), -1, test, 0, '', repeat('12,', 64)
FROM copies WHERE night > 0;
ANALYZE; CHECKPOINT
"""


def measure(bench: Bench) -> None:
    names = [*RENAMED, *(f"test{number}" for number in range(len(RENAMED), TESTS))]
    tests = [{"name": name, "execution_time": [1, 1.01, 1.02], "code_size": 1000} for name in names]
    with bench.database() as env, tempfile.TemporaryDirectory() as folder:
        run([bench.program, "ingest", write_report(pathlib.Path(folder) / "report.json", "model", 1, tests)], env)
        bench.sql(env, MULTIPLY)
        trend = [bench.program, "history", "--all-tests", "--machine", "bot3"]
        before = time_command(trend, env)
        for kind, old in (("test", "test2"), ("machine", "bot4")):
            rename = [bench.program, "rename", kind]
            bench.within(f"rename {kind}, to an unused name", time_once([*rename, old, "unused"], env), 0.1)
            for name, since in (("week", "a week"), ("half", "half a year")):
                bench.within(
                    f"rename {kind}, after {since} under the new name", time_once([*rename, name, f"{name}-new"], env)
                )
        bench.figure(
            "history --all-tests, against before the renames", time_command(trend, env) / before, "×", most=1.3
        )
