-- The runs that pull-lnt has dealt with. The row outlives a run that is deleted here, so that it does not come back.
CREATE TABLE lnt_copy (
    source      text COLLATE "C" NOT NULL, -- The suite's URL, without secrets.
    remote_run  bigint NOT NULL,
    fingerprint text NOT NULL,             -- LNT gives a replaced run the old id.
    run_id      bigint REFERENCES run ON DELETE SET NULL,
    PRIMARY KEY (source, remote_run)
);
CREATE INDEX ON lnt_copy (run_id);
