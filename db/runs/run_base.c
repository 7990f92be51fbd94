#include "db/runs/run_base.h"

#include <float.h>

#include "base/text.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/order.h"
#include "db/runs/runs.h"
#include "model/branch.h"

struct error *run_position_load(struct db *db, int64_t run, struct run_position *out)
{
	static const char sql[] = "SELECT branch, machine_id, position"
				  " FROM run"
				  " JOIN machine ON machine.id = machine_id"
				  " WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
	if (!rows_count(rows))
		return no_such_run(run);
	const char *branch = rows_text(rows, 0, 0);
	*out = (struct run_position){
		.kind = text_equal(branch, PATCH_BRANCH) ? SERIES_PATCHES
			: branch			 ? SERIES_BRANCH
							 : SERIES_MAIN,
		.machine_id = rows_i64(rows, 0, 1),
		.position = rows_i64(rows, 0, 2),
	};
	return NULL;
}

struct error *branch_find_fork(struct db *db, int64_t run, int64_t *fork)
{
	static const char sql[] = "SELECT name, order_time, (SELECT branch FROM machine WHERE id = machine_id)"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE machine_id = (SELECT machine_id FROM run WHERE id = $1)"
				  " ORDER BY position, run.id LIMIT 1";
	SCOPED(rows) first = NULL;
	int64_t main_line, origin = 0;
	*fork = 0;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &first));
	if (!rows_count(first))
		return NULL;
	const char *order = rows_text(first, 0, 0), *merged_into = branch_merged_into(rows_text(first, 0, 2));
	if (merged_into)
		TRY(machine_find_sibling(db, run, merged_into, &origin));
	if (origin)
		TRY(order_find_fork(db, origin, order, 0, fork));
	TRY(machine_find_sibling(db, run, NULL, &main_line));
	return *fork || !main_line ? NULL : order_find_fork(db, main_line, order, rows_double(first, 0, 1), fork);
}

/* The series' last run that has tests, up to the order of that name if it has one, and before that position. */
static struct error *find_last(struct db *db, int64_t machine_id, const char *order, int64_t end, int64_t *run)
{
	static const char sql[] = "SELECT id"
				  " FROM run"
				  " WHERE machine_id = $1 AND tests > 0 AND position < coalesce((SELECT position + 1"
				  "  FROM run"
				  "  JOIN run_order ON run_order.id = order_id"
				  "  WHERE machine_id = $1 AND name = $2 LIMIT 1), $3)"
				  " ORDER BY position DESC, id DESC LIMIT 1";
	return db_query_i64(db, sql, DB_ARGS(db_i64(machine_id), db_text(order), db_i64(end)), run);
}

/* A patch run, and the series in which its base may be, the likeliest first. Those that do not exist are 0. */
struct base_search {
	int64_t run;
	struct run_position at;
	const char *revision, *against, *against_commit, *against_fork, *fork, *latest;
	int64_t histories[2]; /* Its branch, if it has one, and the main line. */
};

/* None if the first digits of a hash fit several orders. */
static struct error *find_named_in(struct db *db, const char *order, int64_t machine_id, int64_t *run)
{
	static const char sql[] = "SELECT max(id) FROM run WHERE id = ANY ($1) HAVING count(DISTINCT order_id) = 1";
	AUTO_DB_ARRAY runs = { .type = DB_I64 };
	if (*run || !machine_id)
		return NULL;
	TRY(order_find_runs(db, &(struct order_filter){ .order = order, .machine_id = machine_id }, &runs));
	return db_query_i64(db, sql, DB_ARGS(db_array(&runs)), run);
}

static struct error *find_named(struct db *db, const struct base_search *search, const char *order, int64_t *run)
{
	for (size_t i = 0; order && i < COUNT_OF(search->histories); i++)
		TRY(find_named_in(db, order, search->histories[i], run));
	return NULL;
}

/*
 * Of another label's two pushes, the one that the same job measured: at the patch's fork point or on it, or else the
 * last that was stored before the patch.
 */
static struct error *find_named_patch(struct db *db, const struct base_search *search, const char *start, int64_t *run)
{
	static const char sql[] =
		"SELECT max(run.id)"
		" FROM run"
		" JOIN run_order ON run_order.id = order_id"
		" JOIN patch ON run_id = run.id"
		" WHERE machine_id = $1 AND position <> $2 AND (name = $3"
		"  OR name = $3 || '" REPLACED_PUSH "' AND label <> (SELECT label FROM patch WHERE run_id = $4))"
		" GROUP BY position"
		" ORDER BY bool_or(starts_with($5, revision)) IS TRUE DESC,"
		"  bool_or(coalesce(against_commit, fork) = $5) IS TRUE DESC,"
		"  position > $2, abs(position - $2)"
		" LIMIT 1";
	return db_query_i64(db, sql,
			    DB_ARGS(db_i64(search->at.machine_id), db_i64(search->at.position),
				    db_text(search->against), db_i64(search->run), db_text(start)),
			    run);
}

static struct error *find_ancestor(struct db *db, const struct base_search *search, const char *commit, double time,
				   int64_t *run)
{
	for (size_t i = 0; commit && !*run && i < COUNT_OF(search->histories); i++)
		if (search->histories[i])
			TRY(order_find_fork(db, search->histories[i], commit, time, run));
	return NULL;
}

static struct error *find_patch_base(struct db *db, const struct base_search *search, struct run_base *out)
{
	int64_t *run = &out->run.id;
	if (search->against && text_after(search->against, PATCH_PREFIX)) {
		TRY(find_named_patch(db, search, out->start, run));
		out->reason = *run ? BASE_NAMED : BASE_NAMED_ANCESTOR;
		return NULL;
	}
	if (search->against && !text_equal(search->against, "latest")) {
		TRY(find_named(db, search, search->against, run));
		TRY(find_named(db, search, search->against_commit, run));
		out->reason = *run ? BASE_NAMED : BASE_NAMED_ANCESTOR;
		TRY(find_ancestor(db, search, search->against, 0, run));
		TRY(find_ancestor(db, search, search->against_commit, 0, run));
		return find_ancestor(db, search, search->against_fork, 0, run);
	}
	if (!search->against) {
		const char *later_fork = search->against_commit ? out->fork : NULL;
		TRY(find_named(db, search, later_fork, run));
		TRY(find_ancestor(db, search, later_fork, 0, run));
		TRY(find_named(db, search, search->fork, run));
		/* A revision count has its place by its number, and after all that only a time could place. */
		TRY(find_ancestor(db, search, search->fork, *order_commit(search->fork).text ? 0 : DBL_MAX, run));
		TRY(find_ancestor(db, search, search->revision, 0, run));
	}
	out->reason = *run ? BASE_PATCH_FORK : BASE_LATEST;
	for (size_t i = 0; !*run && i < COUNT_OF(search->histories); i++)
		TRY(find_last(db, search->histories[i], search->latest, INT32_MAX, run));
	return NULL;
}

/* A night without tests measured nothing, so the one before it takes its place. */
static struct error *skip_empty_base(struct db *db, struct run_base *base)
{
	struct run_position at = { 0 }, found = { .position = -1 };
	if (!base->run.id)
		return NULL;
	TRY(run_position_load(db, base->run.id, &at));
	if (at.kind == SERIES_PATCHES)
		return NULL;
	TRY(find_last(db, at.machine_id, NULL, at.position + 1, &base->run.id));
	if (base->run.id)
		TRY(run_position_load(db, base->run.id, &found));
	if (found.position != at.position && base->reason == BASE_NAMED)
		base->reason = BASE_NAMED_ANCESTOR;
	return NULL;
}

static struct error *search_for_patch(struct db *db, struct base_search *search, struct arena *arena,
				      struct run_base *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(
		db,
		"SELECT revision, against, fork, latest, branch, against_commit, against_fork FROM patch WHERE run_id = $1",
		DB_ARGS(db_i64(search->run)), &rows));
	if (!rows_count(rows))
		return no_such_run(search->run);
	search->revision = rows_text(rows, 0, 0);
	search->against = out->named = arena_text(arena, rows_text(rows, 0, 1));
	search->fork = rows_text(rows, 0, 2);
	search->latest = rows_text(rows, 0, 3);
	search->against_commit = out->named_commit = arena_text(arena, rows_text(rows, 0, 5));
	search->against_fork = out->named_fork = arena_text(arena, rows_text(rows, 0, 6));
	out->branch = arena_text(arena, rows_text(rows, 0, 4));
	bool names_commit = search->against && !text_after(search->against, PATCH_PREFIX);
	out->start = (names_commit ? NULL : out->named_commit) ?: arena_text(arena, search->fork);
	out->fork = order_is_same_revision(out->start, search->revision) ? NULL : out->start;
	if (out->branch)
		TRY(machine_find_sibling(db, search->run, out->branch, &search->histories[0]));
	TRY(machine_find_sibling(db, search->run, NULL, &search->histories[1]));
	TRY(find_patch_base(db, search, out));
	return skip_empty_base(db, out);
}

struct error *run_base_find(struct db *db, int64_t run, struct arena *arena, struct run_base *out)
{
	struct base_search search = { .run = run };
	*out = (struct run_base){ .run = pooled_runs(0) };
	TRY(run_position_load(db, run, &search.at));
	if (search.at.kind == SERIES_PATCHES)
		return search_for_patch(db, &search, arena, out);
	TRY(find_last(db, search.at.machine_id, NULL, search.at.position, &out->run.id));
	if (out->run.id || search.at.kind == SERIES_MAIN)
		return NULL;
	out->reason = BASE_BRANCH_FORK;
	return branch_find_fork(db, run, &out->run.id);
}
