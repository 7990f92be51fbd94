-- Muted tests, and the regressions that each alert has been told of.

-- Tests and machines are named, so that a mute outlives their runs and holds when they come back.
CREATE TABLE mute (
    suite_id integer NOT NULL REFERENCES suite ON DELETE CASCADE,
    test     text COLLATE "C" NOT NULL,
    machine  text COLLATE "C", -- NULL for all.
    reason   text,
    since    timestamptz NOT NULL DEFAULT now(),
    EXCLUDE USING hash ((suite_id::text || ' ' || length(test)::text || ' ' || test || coalesce(' ' || machine, '')) WITH =)
);
CREATE INDEX ON mute USING hash (test);

-- A machine's mutes follow it to a new name. A namesake that stays behind keeps them too.
CREATE FUNCTION move_mutes() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO mute (suite_id, test, machine, reason, since)
    SELECT suite_id, test, NEW.name, reason, since FROM mute WHERE suite_id = OLD.suite_id AND machine = OLD.name
    ON CONFLICT DO NOTHING;
    DELETE FROM mute
    WHERE suite_id = OLD.suite_id AND machine = OLD.name
     AND NOT EXISTS (SELECT FROM machine WHERE suite_id = OLD.suite_id AND name = OLD.name);
    RETURN NULL;
END
$$;
CREATE TRIGGER move_mutes AFTER UPDATE OF name ON machine FOR EACH ROW WHEN (OLD.name <> NEW.name)
    EXECUTE FUNCTION move_mutes();

-- A notice without a run is about regressions. Others at its order join it until the first attempt to send it.
ALTER TABLE alert_notice
    DROP CONSTRAINT alert_notice_check,
    DROP CONSTRAINT alert_notice_order_id_alert_id_key,
    DROP CONSTRAINT alert_notice_order_id_fkey,
    ADD FOREIGN KEY (order_id) REFERENCES run_order ON DELETE SET NULL,
    ADD gathering boolean NOT NULL DEFAULT false;
CREATE INDEX ON alert_notice (order_id);
CREATE UNIQUE INDEX ON alert_notice (alert_id, order_id) WHERE gathering;

-- A regression that the alert is done with.
CREATE TABLE alert_step (
    step_id   bigint NOT NULL REFERENCES step ON DELETE CASCADE,
    alert_id  integer NOT NULL REFERENCES alert ON DELETE CASCADE,
    notice_id bigint REFERENCES alert_notice ON DELETE CASCADE, -- NULL if its test was muted.
    PRIMARY KEY (step_id, alert_id)
);
CREATE INDEX ON alert_step (notice_id);

-- The alert has dealt with the machine's runs that were stored up to then.
CREATE TABLE alert_progress (
    alert_id   integer NOT NULL REFERENCES alert ON DELETE CASCADE,
    machine_id integer NOT NULL REFERENCES machine ON DELETE CASCADE,
    stored_at  timestamptz NOT NULL,
    PRIMARY KEY (machine_id, alert_id)
);

-- A message has listed all that was confirmed at its order.
INSERT INTO alert_step
SELECT step.id, alert.id, notice.id
FROM alert_notice notice
JOIN alert ON alert.id = notice.alert_id
JOIN step ON step.order_id = notice.order_id AND verdict = 'regressed' AND confirmed_at IS NOT NULL
JOIN machine ON machine.id = step.machine_id AND coalesce(alert.machine = machine.name, true);

-- Runs that were stored earlier are history, of which the alert hears nothing. For an alert that exists already, those
-- are all but the runs whose analysis is waiting.
ALTER TABLE alert ADD live_since timestamptz NOT NULL DEFAULT now();
UPDATE alert SET live_since = greatest(created_at, now() - interval '1 day', coalesce(
    (SELECT min(created_at) FROM job WHERE kind = 'analyse' AND state IN ('queued', 'running')), now()));
