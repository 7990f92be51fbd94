-- Whom a mail has reached, and which machine here each of an LNT server's is.

ALTER TABLE alert_notice
    ADD mail_id   uuid NOT NULL DEFAULT gen_random_uuid(), -- For the Message-ID of every attempt.
    ADD mailed_to text[] NOT NULL DEFAULT '{}';

-- Several rows share a machine once their machines have been merged here.
CREATE TABLE lnt_machine (
    source         text COLLATE "C" NOT NULL, -- As in lnt_copy.
    remote_machine bigint NOT NULL,
    remote_name    text COLLATE "C" NOT NULL, -- LNT may give a deleted machine's id to another.
    machine_id     integer NOT NULL REFERENCES machine ON DELETE CASCADE,
    PRIMARY KEY (source, remote_machine)
);
CREATE INDEX ON lnt_machine (machine_id);

ALTER TABLE lnt_copy
    -- run_id is no copy, but the same run as it was submitted here.
    ADD submitted_here boolean NOT NULL DEFAULT false,
    -- It is not known why there is no run: it was deleted here, submitted here too, or taken for a namesake's.
    ADD unexplained    boolean NOT NULL DEFAULT false;
UPDATE lnt_copy SET unexplained = true WHERE run_id IS NULL;
