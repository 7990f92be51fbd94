-- Branches and patch runs.

-- These change nothing. They lock the views before their tables, as a dashboard's query does, so the two cannot deadlock.
ALTER VIEW symbol_totals RESET (check_option);
ALTER VIEW unresolved_totals RESET (check_option);
ALTER VIEW metric_samples RESET (check_option);
ALTER VIEW event_totals RESET (check_option);
ALTER VIEW runs RESET (check_option);

-- A row of `machine` is now a series: a machine's main line (NULL), one of its branches, or its patch runs ('try').
ALTER TABLE machine ADD branch text COLLATE "C";

ALTER TABLE suite
    ADD main_branch text COLLATE "C", -- NULL for main, master and trunk.
    ADD commit_url  text,
    ADD range_url   text;

ALTER TABLE token
    DROP CONSTRAINT token_scope_check,
    ADD CHECK (scope IN ('read', 'try', 'submit', 'admin'));

-- model/run.h describes the columns. The run's order is 'try/LABEL', or 'try/LABEL~1' once it has been replaced.
CREATE TABLE patch (
    run_id   bigint PRIMARY KEY REFERENCES run ON DELETE CASCADE,
    label    text COLLATE "C" NOT NULL,
    revision text COLLATE "C",
    branch   text COLLATE "C",
    against  text COLLATE "C",
    fork     text COLLATE "C",
    latest   text COLLATE "C" -- The latest order of its machine's branch or main line when it was stored.
);

CREATE OR REPLACE VIEW runs AS
SELECT run.id, suite.name AS suite, machine.name AS machine, run_order.name AS revision, run.position,
       run.start_time, run.end_time, run.tests, run.profiles, run.failed_profiles, run.fields, run.machine_fields,
       machine.branch
FROM run
JOIN machine ON machine.id = run.machine_id
JOIN suite ON suite.id = machine.suite_id
JOIN run_order ON run_order.id = run.order_id
WHERE machine.branch IS DISTINCT FROM 'try';

CREATE OR REPLACE VIEW metric_samples AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, metric.name AS metric,
       item.sample, CASE WHEN item.hash IS NULL THEN item.number END AS value, item.hash, branch
FROM runs
JOIN result ON result.run_id = runs.id
JOIN test ON test.id = result.test_id
CROSS JOIN LATERAL unnest(result.metrics, result.samples, result.numbers, result.hashes) AS item(metric, sample, number, hash)
JOIN metric ON metric.suite_id = test.suite_id AND metric.position = item.metric;

CREATE OR REPLACE VIEW event_totals AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, event.name AS event,
       event.samples, event.period, event.below_samples, event.below_period, profile.incomplete,
       profile.id AS profile_id, event.position AS event_position, branch
FROM runs
JOIN profile ON profile.run_id = runs.id
JOIN test ON test.id = profile.test_id
JOIN profile_event event ON (event.run_id, event.test_id) = (profile.run_id, profile.test_id);

-- The tables are one flat list, since the planner reorders no more than eight JOINs, and may have to start from a run or
-- from a symbol. It drops the LEFT JOIN where "binary" is not asked for.
CREATE OR REPLACE VIEW symbol_totals AS
SELECT run, suite, machine, revision, position, start_time, test, event, profile.binaries[binary_position + 1] AS "binary",
       symbol, raw_name, samples, period, (100 * period / nullif(whole, 0))::double precision AS percent, branch
FROM (
    SELECT run.id AS run, suite.name AS suite, machine.name AS machine, run_order.name AS revision, run.position,
           run.start_time, test.id AS test_id, test.name AS test, event.name AS event, event.period AS whole,
           symbol.name AS symbol, coalesce(symbol.raw_name, symbol.name) AS raw_name,
           ('0' || split_part(total.binaries, ',', item.slot))::integer AS binary_position,
           split_part(total.samples, ',', item.slot)::bigint AS samples,
           split_part(coalesce(total.periods, total.samples), ',', item.slot)::numeric
               * coalesce(total.period_per_sample, 1) AS period,
           machine.branch
    FROM run, machine, suite, run_order, test, profile_event event, symbol_total total, span_symbol item, symbol
    WHERE machine.id = run.machine_id AND suite.id = machine.suite_id AND run_order.id = run.order_id
      AND machine.branch IS DISTINCT FROM 'try'
      AND total.run_id = run.id AND test.id = total.test_id
      AND (event.run_id, event.test_id, event.position) = (total.run_id, total.test_id, total.event)
      AND item.block_id = total.block_id AND (total.slots >> item.slot - 1) & 1 <> 0
      AND symbol.id = item.symbol_id
) totals
LEFT JOIN profile ON (profile.run_id, profile.test_id) = (totals.run, totals.test_id);

CREATE OR REPLACE VIEW unresolved_totals AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, event.name AS event,
       profile.binaries[part.binary_position + 1] AS "binary", part.reason, part.samples, part.period, branch
FROM runs
JOIN profile_unresolved part ON part.run_id = runs.id
JOIN test ON test.id = part.test_id
JOIN profile_event event ON (event.run_id, event.test_id, event.position) = (part.run_id, part.test_id, part.event)
LEFT JOIN profile ON (profile.run_id, profile.test_id) = (part.run_id, part.test_id);

CREATE VIEW patch_runs AS
SELECT run.id, suite.name AS suite, machine.name AS machine, patch.label, run_order.name <> 'try/' || patch.label AS replaced,
       patch.revision, patch.branch, patch.against, run.start_time, run.end_time, run.tests, run.profiles,
       run.failed_profiles, run.fields, run.machine_fields
FROM patch
JOIN run ON run.id = patch.run_id
JOIN machine ON machine.id = run.machine_id
JOIN suite ON suite.id = machine.suite_id
JOIN run_order ON run_order.id = run.order_id;

CREATE VIEW patch_samples AS
SELECT patch_runs.id AS run, suite, machine, label, replaced, revision, branch, start_time, test.name AS test,
       metric.name AS metric, item.sample, CASE WHEN item.hash IS NULL THEN item.number END AS value, item.hash
FROM patch_runs
JOIN result ON result.run_id = patch_runs.id
JOIN test ON test.id = result.test_id
CROSS JOIN LATERAL unnest(result.metrics, result.samples, result.numbers, result.hashes) AS item(metric, sample, number, hash)
JOIN metric ON metric.suite_id = test.suite_id AND metric.position = item.metric;
