-- What the artifact store must keep, and which symbols it can supply. Hashes are SHA-256 and build ids hex.

-- The name under which this database's blobs are stored. A dump carries it along.
CREATE TABLE ledger (
    name text NOT NULL
);
INSERT INTO ledger VALUES (gen_random_uuid()::text);

-- How to resolve a run again: its recordings, and its own list from path to hash. Gone once they are pruned.
CREATE TABLE run_source (
    run_id   bigint PRIMARY KEY REFERENCES run ON DELETE CASCADE,
    manifest json NOT NULL
);

CREATE TABLE run_artifact (
    run_id bigint NOT NULL REFERENCES run_source ON DELETE CASCADE,
    hash   bytea NOT NULL,
    PRIMARY KEY (run_id, hash)
);
CREATE INDEX ON run_artifact (hash);

-- Kept until the job is done, so that a failed one can be retried.
CREATE TABLE job_artifact (
    job_id bigint NOT NULL REFERENCES job ON DELETE CASCADE,
    hash   bytea NOT NULL,
    PRIMARY KEY (job_id, hash)
);
CREATE INDEX ON job_artifact (hash);

-- ELF files by the build id that is inside them. Anybody can forge one, so of several, the first to come counts.
CREATE TABLE symbol_file (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    build_id    text COLLATE "C" NOT NULL, -- Padded with zeros to 40 digits, as old recorders do.
    hash        bytea NOT NULL,
    has_code    boolean NOT NULL,
    has_symbols boolean NOT NULL,
    uploaded    boolean NOT NULL, -- Added by itself, perhaps ahead of its runs, and not as a part of one.
    added_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (build_id, hash)
);
CREATE INDEX ON symbol_file (hash);
CREATE INDEX ON symbol_file (added_at) WHERE uploaded;

-- A build id for which a run lacked the binary or the debug file.
CREATE TABLE symbol_want (
    run_id   bigint NOT NULL REFERENCES run_source ON DELETE CASCADE,
    build_id text COLLATE "C" NOT NULL, -- As in symbol_file.
    recorded text NOT NULL,             -- As it was recorded.
    binary_too boolean NOT NULL,
    ask_at   timestamptz DEFAULT now(), -- When to ask debuginfod next; NULL for never.
    PRIMARY KEY (run_id, build_id)
);
CREATE INDEX ON symbol_want (build_id);
CREATE INDEX ON symbol_want (ask_at) WHERE ask_at IS NOT NULL;
