-- What a symbol file offers, what a run has tried, the store's losses, and the places that queued runs hold.

-- Until the job `reindex` has read a file again, its figures are only guesses.
ALTER TABLE symbol_file RENAME has_symbols TO has_lines;
ALTER TABLE symbol_file ADD functions bigint NOT NULL DEFAULT 0; -- Names for code in its .symtab.
UPDATE symbol_file SET functions = 1 WHERE has_lines;

-- The index's files that the run has been resolved with, in vain.
ALTER TABLE symbol_want ADD tried bytea[] NOT NULL DEFAULT '{}';

-- Files that a reader found missing or damaged, and that nobody has sent since. There is no unique key, so readers
-- never wait for each other.
CREATE TABLE lost_file (
    hash bytea NOT NULL
);

-- Format 1 paired build ids with the wrong hashes. These are all the files that may be ELF, for `reindex` to read.
CREATE TABLE unindexed_file (
    hash     bytea PRIMARY KEY,
    uploaded boolean NOT NULL,
    added_at timestamptz NOT NULL
);

WITH recording AS (
    SELECT decode(file ->> 'hash', 'hex') AS hash
    FROM run_source, json_array_elements(manifest -> 'files') AS file
    WHERE file ->> 'role' IN ('recording', 'part')
), candidate AS (
    SELECT hash, false AS uploaded, stored_at AS added_at
    FROM run_artifact
    JOIN run ON run.id = run_id
    WHERE NOT EXISTS (SELECT FROM recording WHERE recording.hash = run_artifact.hash)
    UNION ALL
    SELECT hash, true, added_at FROM symbol_file WHERE uploaded
)
INSERT INTO unindexed_file SELECT hash, bool_or(uploaded), min(added_at) FROM candidate GROUP BY hash;

DELETE FROM symbol_file WHERE NOT EXISTS (SELECT FROM unindexed_file WHERE hash = symbol_file.hash);

INSERT INTO job (kind, payload, label, housekeeping, tries, due_at)
SELECT 'reindex', '{}', 'the index of build ids', true, 14, now()
WHERE EXISTS (SELECT FROM unindexed_file);

-- Format 1 believed every bot's clock. db/run_dates.h has the rule.
INSERT INTO job (kind, payload, label, housekeeping, tries, due_at)
SELECT 'redate', '{}', 'the runs that a wrong clock dated', true, 14, now()
WHERE EXISTS (SELECT FROM run WHERE start_time NOT BETWEEN '2005-01-01Z' AND stored_at + interval '1 day');

-- The suite, machine and order at which a job will store its run. It counts while the job is queued or running.
CREATE TABLE job_place (
    job_id     bigint PRIMARY KEY REFERENCES job ON DELETE CASCADE,
    turn       bigint GENERATED ALWAYS AS IDENTITY, -- The order in which the jobs were accepted.
    machine    text COLLATE "C" NOT NULL,           -- A hash of the suite's name and the machine's.
    order_name text COLLATE "C" NOT NULL,
    appends    boolean NOT NULL,
    splits     boolean NOT NULL,
    fields     json NOT NULL                        -- The machine's, as the run reports them.
);
CREATE INDEX ON job_place (machine);

ALTER TABLE token ADD machines text; -- A shell pattern, or NULL for all.
