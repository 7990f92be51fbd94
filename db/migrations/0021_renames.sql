-- What tests and machines used to be called.

-- Manifests, packed results and search lists stay as they were written, and are read through this table.
CREATE TABLE test_rename (
    test_id    integer NOT NULL REFERENCES test ON DELETE CASCADE,
    joined_id  integer, -- If two tests were joined, the id that is no longer used.
    old_name   text COLLATE "C" NOT NULL,
    renamed_at timestamptz NOT NULL, -- Later than the stored_at of every run that there was.
    forwards   boolean NOT NULL      -- Whether a new run's results under the old name go to this test.
);
CREATE INDEX ON test_rename (test_id);

CREATE TABLE machine_rename (
    suite_id integer NOT NULL REFERENCES suite ON DELETE CASCADE,
    old_name text COLLATE "C" NOT NULL,
    new_name text COLLATE "C" NOT NULL
);
