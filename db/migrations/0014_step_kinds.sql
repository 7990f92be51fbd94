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

-- A triaged step that was no longer found used to be hidden. It is listed again, and an analysis says if it is fixed.
INSERT INTO analysis_due SELECT DISTINCT machine_id, order_id FROM step WHERE status = 'withdrawn' AND order_id IS NOT NULL;
UPDATE step SET status = CASE WHEN confirmed_at IS NULL THEN 'provisional' ELSE 'confirmed' END
WHERE status = 'withdrawn' OR (status = 'provisional' AND confirmed_at IS NOT NULL);
ALTER TABLE step
    DROP CONSTRAINT step_status_check,
    ADD CHECK (status IN ('provisional', 'confirmed'));
