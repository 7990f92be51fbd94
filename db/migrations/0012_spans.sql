-- Compact tables for profiles, and queues that let deleting follow what is removed. docs/architecture.md explains them.
-- The old tables stay, with the views that read them, until convert_some_profiles() has copied them and 0013 drops them.

-- These change nothing. They lock the views before their tables, as a dashboard's query does, so the two cannot deadlock.
ALTER VIEW symbol_totals RESET (check_option);
ALTER VIEW unresolved_totals RESET (check_option);
ALTER VIEW metric_samples RESET (check_option);
ALTER VIEW event_totals RESET (check_option);
ALTER VIEW runs RESET (check_option);

ALTER TABLE ledger RENAME TO store_namespace;
ALTER TABLE run_digest RENAME TO packed_results;

DROP TRIGGER delete_results ON run;
DROP TRIGGER delete_profile_parts ON profile;
DROP FUNCTION delete_results, delete_profile_parts;

ALTER TABLE symbol RENAME TO old_symbol;
ALTER TABLE profile RENAME TO old_profile;
ALTER TABLE profile_event RENAME TO old_profile_event;
ALTER TABLE profile_unresolved RENAME TO old_profile_unresolved;
ALTER TABLE symbol_total RENAME TO old_symbol_total;

-- A span is about 32 runs of one machine, which share one list of symbols for each test.
ALTER TABLE run ADD span_id integer;
CREATE SEQUENCE span_ids AS integer OWNED BY run.span_id;

-- The tests that have a result in some run of the span.
CREATE TABLE span_test (
    span_id integer NOT NULL,
    test_id integer NOT NULL,
    PRIMARY KEY (span_id, test_id)
);
CREATE INDEX ON span_test (test_id);

-- The id is a hash of the two names. It does not depend on the binary, whose path may change every night.
CREATE TABLE symbol (
    id       bigint CONSTRAINT symbol_id PRIMARY KEY,
    name     text COLLATE "C" NOT NULL, -- Demangled.
    raw_name text COLLATE "C",          -- NULL if it is the name.
    identity text COLLATE "C"           -- As model/identity.h defines it. NULL if it is the name.
);
CREATE INDEX symbol_name ON symbol USING hash (name);
CREATE INDEX ON symbol USING hash (identity) WHERE identity IS NOT NULL;

-- The symbols that a test's profiles have within a span, in blocks of 64 slots.
CREATE TABLE span_symbol (
    block_id  bigint NOT NULL,
    symbol_id bigint NOT NULL,
    span_id   integer NOT NULL,
    test_id   integer NOT NULL,
    slot      smallint NOT NULL, -- From 1.
    code_key  uuid
);
CREATE SEQUENCE block_ids OWNED BY span_symbol.block_id;
CREATE INDEX ON span_symbol (span_id, test_id);
CREATE INDEX ON span_symbol (block_id);
CREATE INDEX ON span_symbol (symbol_id);
CREATE INDEX ON span_symbol (code_key) WHERE code_key IS NOT NULL;

-- Every unique index of the tables below has run_id, so they can be partitioned by it. They have no foreign keys,
-- since checking those would cost more than writing the rows.
--
-- A "list" is decimal numbers between commas, with nothing where there is no number. It takes a third of the room of
-- an array, and holds periods past 2^63.
CREATE TABLE profile (
    run_id         bigint NOT NULL,
    id             bigint NOT NULL, -- The key of profile_detail. It changes when the profile is resolved again.
    threshold      double precision NOT NULL, -- Percent.
    test_id        integer NOT NULL,
    incomplete     boolean NOT NULL,
    has_stacks     boolean NOT NULL,
    lost           numeric NOT NULL,
    origin         text CONSTRAINT known_origin CHECK (origin IN ('perf', 'lnt', 'xray')),
    file           text,
    notes          text[], -- NULL for none.
    binaries       text[] COLLATE "C" NOT NULL, -- Their paths.
    build_ids      text[] COLLATE "C" NOT NULL,
    binary_samples text NOT NULL, -- Two lists, by binary and then by event.
    binary_periods text NOT NULL,
    error          text, -- Why the recording could not be read. Such a profile has no origin and no rows below.
    CONSTRAINT profile_key PRIMARY KEY (run_id, test_id)
);
CREATE SEQUENCE profile_ids OWNED BY profile.id;
SELECT setval('profile_ids', nextval('profile_id_seq'));

-- `event` below is a profile_event.position. Positions count from 0, in the profile's own order.
CREATE TABLE profile_event (
    run_id        bigint NOT NULL,
    samples       bigint NOT NULL,
    below_samples bigint NOT NULL,
    test_id       integer NOT NULL,
    position      smallint NOT NULL,
    name          text COLLATE "C" NOT NULL,
    period        numeric NOT NULL,
    below_period  numeric NOT NULL,
    CONSTRAINT profile_event_key PRIMARY KEY (run_id, test_id, position)
);

CREATE TABLE profile_unresolved (
    run_id          bigint NOT NULL,
    samples         bigint NOT NULL,
    test_id         integer NOT NULL,
    position        integer NOT NULL,
    binary_position integer, -- NULL without a mapping.
    event           smallint NOT NULL,
    period          numeric NOT NULL,
    reason          text NOT NULL
);
CREATE INDEX ON profile_unresolved (run_id, test_id);

-- One profile's totals in one event, for the symbols of one block. The lists go by slot. Event 0 has every symbol of
-- the profile, and the other events have those that cost something.
CREATE TABLE symbol_total (
    run_id            bigint NOT NULL,
    block_id          bigint NOT NULL,
    slots             bigint NOT NULL, -- Has bit slot - 1 for each number in the lists.
    test_id           integer NOT NULL,
    event             smallint NOT NULL,
    binaries          text NOT NULL, -- Positions in profile.binaries, from 0. Zeros are left out.
    samples           text NOT NULL,
    periods           text,    -- NULL where all samples have the same period,
    period_per_sample numeric, -- which is then this.
    positions         bytea    -- For event 0: each symbol's place in the profile, as a varint.
);
CREATE INDEX ON symbol_total (run_id, test_id);
CREATE INDEX ON symbol_total (block_id);

-- The names in a machine's latest run with profiles, packed as db/profiles/search_list.h says. It can be made again.
CREATE TABLE search_list (
    run_id bigint PRIMARY KEY REFERENCES run ON DELETE CASCADE,
    packed bytea NOT NULL
);
ALTER TABLE search_list ALTER packed SET STORAGE EXTERNAL;

-- Tests that have lost a result or a profile, so that the span may have symbols, code and tests that nothing uses.
CREATE TABLE released_test (
    span_id integer NOT NULL,
    test_id integer NOT NULL
);
CREATE INDEX ON released_test (span_id, test_id);

-- Files that may be in the store without a reference to them. NULL stands for any file.
CREATE TABLE released_files (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hashes bytea[]
);
ALTER TABLE released_files ALTER hashes SET STORAGE EXTERNAL;

-- The manifest becomes a zstd frame. db/migrate.c converts the old ones.
ALTER TABLE run_source ALTER manifest DROP NOT NULL, ADD packed_manifest bytea;
ALTER TABLE run_source ALTER packed_manifest SET STORAGE EXTERNAL;

-- Smaller indexes. No key need be unique, since a run's rows are written under the lock on its row of run_source.
ALTER TABLE run_artifact DROP CONSTRAINT run_artifact_pkey, DROP CONSTRAINT run_artifact_run_id_fkey;
DROP INDEX run_artifact_hash_idx;
CREATE INDEX ON run_artifact (substr(hash, 1, 7), run_id);
CREATE INDEX ON run_artifact (run_id);
ALTER TABLE symbol_want
    DROP CONSTRAINT symbol_want_pkey,
    DROP CONSTRAINT symbol_want_run_id_fkey,
    ALTER recorded DROP NOT NULL, -- NULL if it is build_id.
    ALTER tried DROP NOT NULL,    -- NULL for none.
    ALTER tried DROP DEFAULT;
CREATE INDEX ON symbol_want (run_id);

-- The rest converts what is stored.

WITH numbered AS (
    SELECT id, machine_id, (row_number() OVER (PARTITION BY machine_id ORDER BY id) - 1) / 32 AS part
    FROM run
), spans AS (
    SELECT id, dense_rank() OVER (ORDER BY part, machine_id) AS span_id
    FROM numbered
)
UPDATE run SET span_id = spans.span_id FROM spans WHERE run.id = spans.id;
SELECT setval('span_ids', max(span_id)) FROM run;
ALTER TABLE run ALTER span_id SET NOT NULL;
CREATE INDEX ON run (span_id);
CREATE INDEX ON run (machine_id, span_id);

INSERT INTO span_test SELECT DISTINCT span_id, test_id FROM result JOIN run ON run.id = run_id ORDER BY 1, 2;

CREATE TABLE unconverted_test AS
SELECT row_number() OVER (ORDER BY span_id, test_id) AS number, span_id, test_id
FROM (SELECT DISTINCT span_id, test_id FROM old_profile JOIN run ON run.id = run_id) pairs;
CREATE INDEX ON unconverted_test (number);

-- What goes in front of a list's item at this place, after an item at the place before. Places count from 1.
CREATE FUNCTION list_commas(place bigint, before bigint) RETURNS text LANGUAGE sql IMMUTABLE
AS $$ SELECT repeat(',', (place - coalesce(before, 1))::int) $$;

CREATE FUNCTION varint(number integer) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
SELECT CASE WHEN number < 1 << 7 THEN substr(int4send(number), 4)
            WHEN number < 1 << 14 THEN substr(int4send(number | 128), 4) || substr(int4send(number >> 7), 4)
            WHEN number < 1 << 21 THEN substr(int4send(number | 128), 4) || substr(int4send(number >> 7 | 128), 4)
                || substr(int4send(number >> 14), 4)
            ELSE substr(int4send(number | 128), 4) || substr(int4send(number >> 7 | 128), 4)
                || substr(int4send(number >> 14 | 128), 4) || substr(int4send(number >> 21), 4) END
$$;

-- Copies the profiles of a few tests of a span, and gives the percentage that is done, or NULL once all is.
-- The new tables' statistics are no guide here, so OFFSET 0 and FULL JOIN fix the plan.
CREATE FUNCTION convert_some_profiles() RETURNS double precision
LANGUAGE sql SET search_path FROM CURRENT SET work_mem = '64MB' AS $$
WITH batch AS (
    DELETE FROM unconverted_test
    WHERE number < (SELECT min(number) + 25 FROM unconverted_test)
    RETURNING span_id, test_id
), chosen AS (
    SELECT span_id, p.*
    FROM batch
    JOIN run USING (span_id),
    LATERAL (SELECT * FROM old_profile WHERE run_id = run.id AND test_id = batch.test_id OFFSET 0) p
), profiles AS (
    INSERT INTO profile
    SELECT run_id, id, threshold, test_id, incomplete, has_stacks, lost, origin, file, nullif(notes, '{}'),
           coalesce(b.paths, '{}'), coalesce(b.build_ids, '{}'), coalesce(b.samples, ''), coalesce(b.periods, ''), error
    FROM chosen, LATERAL (
        SELECT array_agg((SELECT path FROM binary_path WHERE id = path_id) ORDER BY place) FILTER (WHERE event = 0) AS paths,
               array_agg(build_id ORDER BY place) FILTER (WHERE event = 0) AS build_ids,
               string_agg(commas || samples, '' ORDER BY place) AS samples,
               string_agg(commas || period, '' ORDER BY place) AS periods
        FROM (
            SELECT *, list_commas(place, lag(place) OVER (ORDER BY place)) AS commas
            FROM (
                SELECT *, position * (SELECT count(*) FROM old_profile_event WHERE profile_id = chosen.id) + event + 1 AS place
                FROM profile_binary
                WHERE profile_id = chosen.id
            ) placed
        ) items
    ) b
), events AS (
    INSERT INTO profile_event
    SELECT run_id, samples, below_samples, test_id, position, name, period, below_period
    FROM chosen, LATERAL (SELECT * FROM old_profile_event WHERE profile_id = chosen.id OFFSET 0) e
), unresolved AS (
    INSERT INTO profile_unresolved
    SELECT run_id, samples, test_id, position, binary_position, event, period, reason
    FROM chosen, LATERAL (SELECT * FROM old_profile_unresolved WHERE profile_id = chosen.id OFFSET 0) u
), total AS (
    SELECT span_id, run_id, test_id, t.*, s.name, s.raw_name,
           ('x' || encode(sha256(convert_to(s.name, 'UTF8') || coalesce('\x00'::bytea || convert_to(s.raw_name, 'UTF8'), '')), 'hex'))
               ::bit(64)::bigint AS new_id
    FROM chosen,
    LATERAL (
        SELECT position, binary_position, event, samples, period, symbol_id, code_key
        FROM (SELECT * FROM old_symbol_total WHERE profile_id = chosen.id) totals
        FULL JOIN (
            SELECT code_key, number - 1 AS position
            FROM profile_detail, unnest(code_keys) WITH ORDINALITY keys(code_key, number)
            WHERE profile_id = chosen.id
        ) keys USING (position)
        OFFSET 0
    ) t,
    LATERAL (SELECT * FROM old_symbol WHERE id = t.symbol_id OFFSET 0) s
), symbols AS (
    INSERT INTO symbol
    SELECT DISTINCT ON (new_id) new_id, name, raw_name FROM total
    ON CONFLICT DO NOTHING
), copies AS (
    -- Two functions of a profile may agree in name and code.
    SELECT span_id, run_id, test_id, position, binary_position, event, samples, period, new_id, code_key,
           dense_rank() OVER (PARTITION BY run_id, test_id, new_id, code_key ORDER BY position) AS copy
    FROM total
), numbered AS (
    SELECT *, dense_rank() OVER (PARTITION BY span_id, test_id ORDER BY new_id, code_key, copy) - 1 AS number
    FROM copies
), placed AS (
    SELECT *, (number % 64 + 1)::int AS slot,
           (SELECT coalesce(max(block_id), 0) FROM span_symbol) + dense_rank() OVER (ORDER BY span_id, test_id, number / 64) AS block_id
    FROM numbered
), span_symbols AS (
    INSERT INTO span_symbol
    SELECT DISTINCT ON (block_id, slot) block_id, new_id, span_id, test_id, slot, code_key
    FROM placed
    ORDER BY block_id, slot
), listed AS (
    SELECT run_id, block_id, bit_or(1::bigint << slot - 1) AS slots, test_id, event,
           rtrim(string_agg(commas || coalesce(nullif(binary_position, 0)::text, ''), '' ORDER BY slot), ',') AS binaries,
           string_agg(commas || samples, '' ORDER BY slot) AS samples,
           string_agg(commas || period, '' ORDER BY slot) AS periods,
           CASE WHEN bool_and(CASE WHEN samples > 0 THEN period % samples = 0 ELSE samples = 0 AND period = 0 END)
                 AND min(div(period, nullif(samples, 0))) = max(div(period, nullif(samples, 0)))
                THEN min(div(period, nullif(samples, 0))) END AS period_per_sample,
           string_agg(varint(position::int), '' ORDER BY slot) FILTER (WHERE event = 0) AS positions
    FROM (SELECT *, list_commas(slot, lag(slot) OVER (PARTITION BY run_id, test_id, block_id, event ORDER BY slot)) AS commas FROM placed) items
    GROUP BY run_id, test_id, block_id, event
)
INSERT INTO symbol_total
SELECT run_id, block_id, slots, test_id, event, binaries, samples, CASE WHEN period_per_sample IS NULL THEN periods END,
       period_per_sample, positions
FROM listed;

SELECT 100.0 * (min(number) - 1) / max(number) FROM unconverted_test;
$$;
