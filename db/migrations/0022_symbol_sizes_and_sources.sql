-- A function's other names, source file and size. model/profile.h defines them. What is stored already has none.

-- This changes nothing. It locks the view before its tables, as a dashboard's query does, so the two cannot deadlock.
ALTER VIEW symbol_totals RESET (check_option);

-- Both count in the id's hash.
ALTER TABLE symbol
    ADD source_file text COLLATE "C", -- Empty for a global symbol, and NULL if unknown.
    ADD aliases text[] COLLATE "C";   -- NULL for none.
CREATE INDEX ON symbol (id) WHERE aliases IS NOT NULL;
ALTER TABLE span_symbol ADD size bigint; -- NULL if unknown.

-- The tables are one flat list, since the planner reorders no more than eight JOINs, and may have to start from a run or
-- from a symbol. It drops the LEFT JOIN where "binary" is not asked for.
CREATE OR REPLACE VIEW symbol_totals AS
SELECT run, suite, machine, revision, position, start_time, test, event, profile.binaries[binary_position + 1] AS "binary",
       symbol, raw_name, samples, period, (100 * period / nullif(whole, 0))::double precision AS percent, branch,
       size, source_file, aliases
FROM (
    SELECT run.id AS run, suite.name AS suite, machine.name AS machine, run_order.name AS revision, run.position,
           run.start_time, test.id AS test_id, test.name AS test, event.name AS event, event.period AS whole,
           symbol.name AS symbol, coalesce(symbol.raw_name, symbol.name) AS raw_name,
           item.size, nullif(symbol.source_file, '') AS source_file, coalesce(symbol.aliases, '{}') AS aliases,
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
