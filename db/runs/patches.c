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
	       !order_is_same_revision(patch->revision, patch->fork);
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

/* The runs of one of a label's pushes. */
struct push {
	int64_t order_id, position; /* 0 if there are none. */
	bool has_same_revision;
};

static struct error *find_push(struct db *db, int64_t machine_id, const char *order, const char *revision,
			       struct push *out)
{
	static const char sql[] = "SELECT order_id, position, revision"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " JOIN patch ON run_id = run.id"
				  " WHERE machine_id = $1 AND name = $2"
				  " LIMIT 1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_text(order)), &rows));
	*out = (struct push){ 0 };
	if (rows_count(rows))
		*out = (struct push){ .order_id = rows_i64(rows, 0, 0),
				      .position = rows_i64(rows, 0, 1),
				      .has_same_revision = order_is_same_revision(rows_text(rows, 0, 2), revision) };
	return NULL;
}

/* Gives the push its new name, and deletes the one that had it. */
static struct error *replace_push(struct db *db, int64_t suite_id, int64_t machine_id, const struct push *push,
				  const char *name)
{
	int64_t replaced;
	TRY(order_find_or_add(db, suite_id, name, &replaced));
	TRY(runs_remove_at(db, machine_id, replaced, &(struct removed_runs){ 0 }));
	return db_exec(db, "UPDATE run SET order_id = $3 WHERE machine_id = $1 AND order_id = $2",
		       DB_ARGS(db_i64(machine_id), db_i64(push->order_id), db_i64(replaced)), NULL);
}

struct error *patch_make_room(struct db *db, int64_t suite_id, int64_t machine_id, struct run *run, bool appends,
			      int64_t *position)
{
	const char *replaced_name = arena_printf(&run->arena, "%s" REPLACED_PUSH, run->order);
	struct push current, replaced = { 0 };
	TRY(find_push(db, machine_id, run->order, run->patch.revision, &current));
	/* The jobs of two pushes may overlap. But the older commit may also have been pushed again. */
	if (appends && !current.has_same_revision)
		TRY(find_push(db, machine_id, replaced_name, run->patch.revision, &replaced));
	bool is_late = replaced.has_same_revision, may_join = is_late || (appends && current.has_same_revision);
	const struct push *own = is_late ? &replaced : &current;
	int64_t repeats = false;
	if (may_join && (is_late || !names_its_code(&run->patch)))
		TRY(repeats_a_shard(db, machine_id, own->order_id, run, &repeats));
	if (may_join && !repeats) {
		run->order = is_late ? replaced_name : run->order;
		*position = own->position;
		return NULL;
	}
	TRY(db_query_i64(db, "SELECT max(position) + 1 FROM run WHERE machine_id = $1", DB_ARGS(db_i64(machine_id)),
			 position));
	return current.order_id ? replace_push(db, suite_id, machine_id, &current, replaced_name) : NULL;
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
