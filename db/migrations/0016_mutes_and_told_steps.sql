-- Muted tests.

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
