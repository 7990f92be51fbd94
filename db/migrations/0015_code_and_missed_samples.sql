-- What tells whether a function's code has changed, and how much a recording missed. model/profile.h defines them.

ALTER TABLE profile ADD checksums text; -- A list, by binary. NULL if none is known.
ALTER TABLE span_symbol ADD fingerprint bigint;
ALTER TABLE profile_event ADD missed double precision; -- NULL for none.

UPDATE profile_event
SET missed = period::float8 * losing.share
FROM (
    SELECT run_id, test_id, lost::float8 / sum(samples)::float8 AS share
    FROM profile
    JOIN profile_event USING (run_id, test_id)
    WHERE lost > 0
    GROUP BY run_id, test_id, lost
    HAVING sum(samples) > 0
) losing
WHERE profile_event.run_id = losing.run_id AND profile_event.test_id = losing.test_id;

-- These hold totals that leave out PMUs or lost samples, or do not say how much was the kernel's. They are made again.
DELETE FROM packed_results
WHERE EXISTS (
    SELECT FROM profile_event
    WHERE run_id = packed_results.run_id AND (name NOT LIKE '%:u' OR name LIKE '%/%' OR missed > 0)
);
