-- The documented views, for psql and Grafana. docs/sql.md describes their columns.

CREATE VIEW runs AS
SELECT run.id, suite.name AS suite, machine.name AS machine, run_order.name AS revision, run.position,
       run.start_time, run.end_time, run.tests, run.profiles, run.failed_profiles, run.fields, run.machine_fields
FROM run
JOIN machine ON machine.id = run.machine_id
JOIN suite ON suite.id = machine.suite_id
JOIN run_order ON run_order.id = run.order_id;

CREATE VIEW metric_samples AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, metric.name AS metric,
       item.sample, CASE WHEN item.hash IS NULL THEN item.number END AS value, item.hash
FROM runs
JOIN result ON result.run_id = runs.id
JOIN test ON test.id = result.test_id
CROSS JOIN LATERAL unnest(result.metrics, result.samples, result.numbers, result.hashes) AS item(metric, sample, number, hash)
JOIN metric ON metric.suite_id = test.suite_id AND metric.position = item.metric;

CREATE VIEW event_totals AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, event.name AS event,
       event.samples, event.period, event.below_samples, event.below_period, profile.incomplete,
       profile.id AS profile_id, event.position AS event_position
FROM runs
JOIN profile ON profile.run_id = runs.id
JOIN test ON test.id = profile.test_id
JOIN profile_event event ON event.profile_id = profile.id;

CREATE VIEW symbol_totals AS
SELECT run, suite, machine, revision, event.position, start_time, test, event.event, binary_path.path AS "binary",
       symbol.name AS symbol, coalesce(symbol.raw_name, symbol.name) AS raw_name, total.samples, total.period,
       (100 * total.period / nullif(event.period, 0))::double precision AS percent
FROM event_totals event
JOIN symbol_total total ON total.profile_id = event.profile_id AND total.event = event.event_position
JOIN symbol ON symbol.id = total.symbol_id
JOIN binary_path ON binary_path.id = symbol.path_id;

CREATE VIEW unresolved_totals AS
SELECT run, suite, machine, revision, event.position, start_time, test, event.event,
       (SELECT path FROM profile_binary b JOIN binary_path ON binary_path.id = b.path_id
        WHERE b.profile_id = gap.profile_id AND b.position = gap.binary_position LIMIT 1) AS "binary",
       gap.reason, gap.samples, gap.period
FROM event_totals event
JOIN profile_unresolved gap ON gap.profile_id = event.profile_id AND gap.event = event.event_position;
