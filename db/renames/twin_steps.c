#include "db/renames/twin_steps.h"

#include "db/pg/db.h"
#include "db/regressions.h"

struct error *twin_steps_merge(struct db *db, int64_t test_id, int64_t machine_id)
{
	/*
	 * A failure that was never mended goes on under the other name, where no run before it is known to have passed.
	 * The better one of a pair is the triaged one, or else the confirmed one, or else the older.
	 */
	static const char find[] =
		"WITH entry AS ("
		"  SELECT *, coalesce(test_id, 0) AS test,"
		"   (SELECT min(position) FROM run WHERE machine_id = step.machine_id AND order_id = step.order_id) AS place,"
		"   row_number() OVER (ORDER BY " STEP_IS_TRIAGED " DESC, status = 'confirmed' DESC, id) AS rank"
		"  FROM step"
		"  WHERE test_id = $1 OR machine_id = $2)"
		" SELECT CASE WHEN a.rank < b.rank THEN a.id ELSE b.id END,"
		"  CASE WHEN a.rank < b.rank THEN b.id ELSE a.id END, a.order_id, a.previous_order_id"
		" FROM entry a"
		" JOIN entry b USING (machine_id, test, metric, kind, verdict)"
		" WHERE (a.order_id = b.order_id AND a.id < b.id"
		"   OR kind = 'failure' AND a.place < b.place AND a.fixed_order_id IS NULL AND b.previous_order_id IS NULL)"
		"  AND coalesce(a.bug = b.bug, true) AND coalesce(a.guilty_commit = b.guilty_commit, true)"
		"  AND (a.triage = b.triage OR 'new' IN (a.triage, b.triage))";
	static const char merge[] =
		"WITH gone AS (DELETE FROM step WHERE id = $2 AND EXISTS (SELECT FROM step WHERE id = $1) RETURNING *),"
		" told AS ("
		"  INSERT INTO alert_step (step_id, alert_id, notice_id)"
		"  SELECT $1, alert_id, notice_id FROM alert_step JOIN gone ON id = step_id"
		"  ON CONFLICT DO NOTHING)"
		" UPDATE step"
		" SET order_id = $3, previous_order_id = $4, bug = coalesce(step.bug, gone.bug),"
		"  guilty_commit = coalesce(step.guilty_commit, gone.guilty_commit),"
		"  guilty_subject = coalesce(step.guilty_subject, gone.guilty_subject),"
		"  triage = coalesce(nullif(step.triage, 'new'), gone.triage),"
		"  status = coalesce(nullif(step.status, 'provisional'), gone.status),"
		"  confirmed_at = least(step.confirmed_at, gone.confirmed_at)"
		" FROM gone"
		" WHERE step.id = $1";
	SCOPED(rows) pairs = NULL;
	TRY(db_query(db, find, DB_ARGS(db_id(test_id), db_id(machine_id)), &pairs));
	for (size_t i = 0; i < rows_count(pairs); i++)
		TRY(db_exec(db, merge,
			    DB_ARGS(db_i64(rows_i64(pairs, i, 0)), db_i64(rows_i64(pairs, i, 1)),
				    db_id(rows_i64(pairs, i, 2)), db_id(rows_i64(pairs, i, 3))),
			    NULL));
	return NULL;
}
