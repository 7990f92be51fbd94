-- What the run that a job is to store is called, as far as that is known before it is stored.

ALTER TABLE job ADD run_suite text, ADD run_machine text, ADD run_branch text, ADD run_order text;

UPDATE job
SET run_suite = payload #>> '{labels, suite}',
    run_machine = payload #>> '{labels, machine}',
    run_branch = CASE WHEN payload #>> '{labels, try}' IS NULL THEN payload #>> '{labels, branch}' ELSE 'try' END,
    run_order = coalesce('try/' || (payload #>> '{labels, try}'), payload #>> '{labels, order}')
WHERE state <> 'done' AND payload ? 'labels';
