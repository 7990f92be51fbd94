#include "db/runs/patches.h"

#include "base/text.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "db/runs/order.h"
#include "model/branch.h"

/* Only a commit of the patch's own tells one push from another. Changes that are not committed leave it as it was. */
static bool names_its_code(const struct patch *patch)
{
	return *order_commit(patch->revision).text && !order_is_dirty(patch->revision) &&
	       !text_equal(patch->revision, patch->fork);
}

/* Whether the run has most of the tests that one run at this order was the first to bring. */
static struct error *repeats_a_shard(struct db *db, int64_t machine_id, int64_t order_id, const struct run *run,
				     int64_t *repeats)
{
	static const char sql[] = "SELECT true"
				  " FROM (SELECT test_id, min(run_id) shard"
				  "  FROM run"
				  "  JOIN result ON run_id = run.id"
				  "  WHERE machine_id = $1 AND order_id = $2"
				  "  GROUP BY test_id) brought"
				  " JOIN test ON test.id = test_id"
				  " GROUP BY shard"
				  " HAVING 2 * count(*) FILTER (WHERE name IN (SELECT unnest($3))) > count(*)";
	AUTO_DB_ARRAY names = db_array_of_texts(run->test_names.list);
	return db_query_i64(db, sql, DB_ARGS(db_i64(machine_id), db_i64(order_id), db_array(&names)), repeats);
}

struct error *patch_make_room(struct db *db, int64_t machine_id, const struct run *run, bool appends, int64_t *position)
{
	enum { SUITE, NEXT_POSITION, ORDER, POSITION, IS_SAME_REVISION };
	static const char find[] = "SELECT suite_id, (SELECT max(position) + 1 FROM run WHERE machine_id = $1), push.*"
				   " FROM machine"
				   " LEFT JOIN (SELECT order_id, position, revision IS NOT DISTINCT FROM $3"
				   "  FROM run"
				   "  JOIN run_order ON run_order.id = order_id"
				   "  JOIN patch ON run_id = run.id"
				   "  WHERE machine_id = $1 AND name = $2"
				   "  LIMIT 1) push ON true"
				   " WHERE machine.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, find, DB_ARGS(db_i64(machine_id), db_text(run->order), db_text(run->patch.revision)), &rows));
	bool may_join = appends && rows_bool(rows, 0, IS_SAME_REVISION);
	int64_t repeats = false;
	if (may_join && !names_its_code(&run->patch))
		TRY(repeats_a_shard(db, machine_id, rows_i64(rows, 0, ORDER), run, &repeats));
	bool joins = may_join && !repeats;
	*position = rows_i64(rows, 0, joins ? POSITION : NEXT_POSITION);
	if (joins || rows_is_null(rows, 0, ORDER))
		return NULL;

	AUTO_FREE char *name = xasprintf("%s" REPLACED_PUSH, run->order);
	int64_t replaced;
	TRY(order_find_or_add(db, rows_i64(rows, 0, SUITE), name, &replaced));
	TRY(runs_remove_at(db, machine_id, replaced, &(struct removed_runs){ 0 }));
	return db_exec(db, "UPDATE run SET order_id = $3 WHERE machine_id = $1 AND order_id = $2",
		       DB_ARGS(db_i64(machine_id), db_i64(rows_i64(rows, 0, ORDER)), db_i64(replaced)), NULL);
}

struct error *patch_save(struct db *db, int64_t run_id, const struct run *run)
{
	static const char sql[] = "INSERT INTO patch (run_id, label, revision, branch, fork,"
				  "  against, against_commit, against_fork, latest)"
				  " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, (SELECT name"
				  "  FROM run"
				  "  JOIN run_order ON run_order.id = order_id"
				  "  WHERE machine_id = $9"
				  "  ORDER BY position DESC LIMIT 1))";
	const struct patch *patch = &run->patch;
	int64_t base_machine;
	TRY(machine_find_sibling(db, run_id, patch->branch, &base_machine));
	return db_exec(db, sql,
		       DB_ARGS(db_i64(run_id), db_text(patch->label), db_text(patch->revision), db_text(patch->branch),
			       db_text(patch->fork), db_text(patch->against), db_text(patch->against_commit),
			       db_text(patch->against_fork), db_i64(base_machine)),
		       NULL);
}
