-- Drifts, failures and moves of the whole suite are listed beside the steps.

ALTER TABLE step
    -- A drift runs from previous_order_id on. A failure has the metric 'status', and NaN for its levels.
    -- A move of the suite has no test, and the levels 1 and the ratio by which the tests moved.
    ADD kind            text NOT NULL DEFAULT 'step' CHECK (kind IN ('step', 'drift', 'failure', 'suite')),
    ADD machine_changes text[] NOT NULL DEFAULT '{}', -- The machine's fields that differ from the previous order's.
    ADD last_order_id   integer REFERENCES run_order ON DELETE SET NULL, -- How far a drift has been seen to go.
    ALTER test_id DROP NOT NULL,
    ADD CHECK ((test_id IS NULL) = (kind = 'suite'));

CREATE INDEX ON step (last_order_id) WHERE last_order_id IS NOT NULL;
