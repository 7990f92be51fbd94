-- Points the views at the tables of 0012, which now hold all profiles, and drops the old ones.
-- The views are replaced, not dropped, so that they keep their grants and whatever users have built on them.

-- These change nothing. They lock the views before their tables, as a dashboard's query does, so the two cannot deadlock.
ALTER VIEW symbol_totals RESET (check_option);
ALTER VIEW unresolved_totals RESET (check_option);
ALTER VIEW metric_samples RESET (check_option);
ALTER VIEW event_totals RESET (check_option);
ALTER VIEW runs RESET (check_option);

CREATE OR REPLACE VIEW event_totals AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, event.name AS event,
       event.samples, event.period, event.below_samples, event.below_period, profile.incomplete,
       profile.id AS profile_id, event.position AS event_position
FROM runs
JOIN profile ON profile.run_id = runs.id
JOIN test ON test.id = profile.test_id
JOIN profile_event event ON (event.run_id, event.test_id) = (profile.run_id, profile.test_id);

-- The tables are one flat list, since the planner reorders no more than eight JOINs, and may have to start from a run or
-- from a symbol. It drops the LEFT JOIN where "binary" is not asked for.
CREATE OR REPLACE VIEW symbol_totals AS
SELECT run, suite, machine, revision, position, start_time, test, event, profile.binaries[binary_position + 1] AS "binary",
       symbol, raw_name, samples, period, (100 * period / nullif(whole, 0))::double precision AS percent
FROM (
    SELECT run.id AS run, suite.name AS suite, machine.name AS machine, run_order.name AS revision, run.position,
           run.start_time, test.id AS test_id, test.name AS test, event.name AS event, event.period AS whole,
           symbol.name AS symbol, coalesce(symbol.raw_name, symbol.name) AS raw_name,
           ('0' || split_part(total.binaries, ',', item.slot))::integer AS binary_position,
           split_part(total.samples, ',', item.slot)::bigint AS samples,
           split_part(coalesce(total.periods, total.samples), ',', item.slot)::numeric
               * coalesce(total.period_per_sample, 1) AS period
    FROM run, machine, suite, run_order, test, profile_event event, symbol_total total, span_symbol item, symbol
    WHERE machine.id = run.machine_id AND suite.id = machine.suite_id AND run_order.id = run.order_id
      AND total.run_id = run.id AND test.id = total.test_id
      AND (event.run_id, event.test_id, event.position) = (total.run_id, total.test_id, total.event)
      AND item.block_id = total.block_id AND (total.slots >> item.slot - 1) & 1 <> 0
      AND symbol.id = item.symbol_id
) totals
LEFT JOIN profile ON (profile.run_id, profile.test_id) = (totals.run, totals.test_id);

CREATE OR REPLACE VIEW unresolved_totals AS
SELECT runs.id AS run, suite, machine, revision, runs.position, start_time, test.name AS test, event.name AS event,
       profile.binaries[part.binary_position + 1] AS "binary", part.reason, part.samples, part.period
FROM runs
JOIN profile_unresolved part ON part.run_id = runs.id
JOIN test ON test.id = part.test_id
JOIN profile_event event ON (event.run_id, event.test_id, event.position) = (part.run_id, part.test_id, part.event)
LEFT JOIN profile ON (profile.run_id, profile.test_id) = (part.run_id, part.test_id);

SELECT setval('block_ids', max(block_id)) FROM span_symbol;
DROP FUNCTION convert_some_profiles, list_commas, varint;
DROP TABLE unconverted_test, old_symbol_total, old_profile_unresolved, old_profile_event, profile_binary, old_profile,
    old_symbol, binary_path;
ALTER TABLE profile_detail DROP code_keys;
ALTER TABLE run_source DROP manifest, ALTER packed_manifest SET NOT NULL;

-- XRay's event now counts as a time, and tracepoints whose names end in "time" do not. A missing blob is made again.
DELETE FROM packed_results
WHERE run_id IN (SELECT run_id FROM profile_event WHERE name LIKE 'xray%' OR name ILIKE '%:%time%');

-- What replaced runs left behind. From now on, released_test and released_files name it.
DELETE FROM code WHERE NOT EXISTS (SELECT FROM span_symbol WHERE code_key = key);
INSERT INTO released_test SELECT 0, id FROM test WHERE NOT EXISTS (SELECT FROM span_test WHERE test_id = test.id);
INSERT INTO released_files (hashes) SELECT NULL WHERE EXISTS (SELECT FROM machine) OR EXISTS (SELECT FROM job);

-- `cleanup` also makes the search lists, and `compress` converts the store's files.
INSERT INTO job (kind, payload, label, housekeeping, tries, due_at)
SELECT 'cleanup', '{}', NULL, true, 14, now() WHERE EXISTS (SELECT FROM run);
INSERT INTO job (kind, payload, label, housekeeping, tries, due_at)
SELECT 'compress', '{}', 'compressing the store', true, 14, now()
WHERE EXISTS (SELECT FROM run_artifact) OR EXISTS (SELECT FROM job_artifact) OR EXISTS (SELECT FROM symbol_file);

-- Without statistics, the views would be slow until autovacuum came by. Those of empty tables would mislead.
DO $$
BEGIN
    IF EXISTS (SELECT FROM profile) THEN
        ANALYZE run, span_test, symbol, span_symbol, profile, profile_event, profile_unresolved, symbol_total;
    END IF;
END $$;
