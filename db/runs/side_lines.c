#include "db/runs/side_lines.h"

#include "db/analysis/analysis.h"
#include "db/commits/descent.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/order.h"
#include "db/runs/series_orders.h"

static bool came_before(const struct series_order *one, const struct series_order *other)
{
	return one->is_hash && (!other->first_run || one->first_run < other->first_run);
}

/* Whether the order was measured before all those from that commit on, like a night that is sent late. */
static bool started_first(const struct series *series, size_t index, const struct commit_place *measured, int64_t from)
{
	for (size_t i = 0; i < series->stored; i++)
		if (measured[i].id >= from && series->orders.items[i].start <= series->orders.items[index].start)
			return false;
	return true;
}

/* Fills `out` with the commits of the orders that came before this one. Returns the nearest older one's index, or
 * SIZE_MAX. */
static size_t list_measured(const struct series *series, size_t index, struct commit_place *out)
{
	const struct commit_place *own = &series->commits[index];
	size_t previous = SIZE_MAX;
	for (size_t i = 0; i < series->stored; i++) {
		bool counts = series->commits[i].graph == own->graph &&
			      came_before(&series->orders.items[i], &series->orders.items[index]);
		out[i] = counts ? series->commits[i] : (struct commit_place){ 0 };
		if (counts && out[i].id <= own->id && (previous == SIZE_MAX || out[i].id > out[previous].id))
			previous = i;
	}
	return previous;
}

/* The merge that joins the order's commit to the series from the side, or nothing. */
static struct error *find_merge(struct db *db, const struct series *series, size_t index, struct hash_text *merge)
{
	const struct commit_place *own = &series->commits[index];
	*merge = (struct hash_text){ 0 };
	if (!series->orders.items[index].is_hash || !own->id)
		return NULL;
	AUTO_FREE struct commit_place *measured = xcalloc(series->stored + 1, sizeof *measured);
	size_t previous = list_measured(series, index, measured), merged = index;
	struct descent descent;
	TRY(commits_find_descendant(db, own, measured, series->stored, &descent));
	if (descent.index == SIZE_MAX || started_first(series, index, measured, measured[descent.index].id))
		return NULL;
	if (!*descent.merge.text && previous != SIZE_MAX) {
		/* After `git pull`, the measured tip is the second parent, and the side line is the first. */
		const struct commit_place ends[] = { *own, measured[descent.index] };
		merged = previous;
		TRY(commits_find_descendant(db, &measured[previous], ends, COUNT_OF(ends), &descent));
		if (descent.index != 1)
			return NULL;
	}
	if (!*descent.merge.text)
		return NULL;
	/* Where a shallow clone has cut the merge's first parents short, the commit may yet be one of them. */
	AUTO_ARENA arena = { 0 };
	struct commit_range since_fork;
	TRY(commits_between(db, series->orders.items[merged].name, descent.merge.text, 1, &arena, &since_fork));
	if (since_fork.is_known)
		*merge = descent.merge;
	return NULL;
}

struct error *side_lines_choose_branch(struct db *db, int64_t machine_id, struct run *run, const char **branch)
{
	struct commit_place commit;
	*branch = NULL;
	if (!machine_id || branch_is_merged(run->branch))
		return NULL;
	TRY(commits_find(db, &run->order, 1, &commit));
	if (!commit.id)
		return NULL;
	AUTO_SERIES series = { 0 };
	TRY(series_load(db, machine_id, run->order, 0, &series));
	if (series.wanted < series.stored)
		return NULL;
	series.orders.items[series.wanted].start = run->start_time;
	struct hash_text merge;
	TRY(series_find_commits(db, &series));
	TRY(find_merge(db, &series, series.wanted, &merge));
	if (*merge.text)
		*branch = merged_branch(&run->arena, merge.text, run->branch);
	return NULL;
}

enum { SUITE_ID, MACHINE, BRANCH, FIELDS };

/* `source` is the row of the series that the order leaves. */
static struct error *move_order(struct db *db, const struct rows *source, int64_t from,
				const struct series_order *order, const char *branch)
{
	static const char move[] = "UPDATE run"
				   " SET machine_id = $3, position = $4"
				   " WHERE machine_id = $1 AND order_id = $2";
	int64_t suite_id = rows_i64(source, 0, SUITE_ID), position;
	AUTO_JSON fields = rows_json(source, 0, FIELDS);
	const struct run run = { .machine = rows_text(source, 0, MACHINE), .branch = branch, .machine_fields = fields };
	__attribute__((cleanup(machine_choice_clear))) struct machine_choice into = { 0 };
	TRY(machine_choose(db, suite_id, &run, SELECT_UPDATE, &into));
	TRY(machine_save(db, suite_id, run.machine, branch, &into));
	TRY(analysis_queue(db, from, order->id));
	TRY(order_assign_position(db, into.id, order->name, order->time, &position));
	TRY(db_exec(db, move, DB_ARGS(db_i64(from), db_i64(order->id), db_i64(into.id), db_i64(position)), NULL));
	return analysis_queue(db, into.id, order->id);
}

struct arrival_rank {
	int64_t first_run;
	size_t index;
};

static int compare_arrivals(const void *a, const void *b)
{
	return COMPARE(((const struct arrival_rank *)a)->first_run, ((const struct arrival_rank *)b)->first_run);
}

struct error *side_lines_move_runs(struct db *db, int64_t machine_id, bool *has_moved)
{
	AUTO_SERIES series = { 0 };
	SCOPED(rows) source = NULL;
	*has_moved = false;
	TRY(db_query(db, "SELECT suite_id, name, branch, fields FROM machine WHERE id = $1",
		     DB_ARGS(db_i64(machine_id)), &source));
	if (!rows_count(source) || branch_is_merged(rows_text(source, 0, BRANCH)))
		return NULL;
	TRY(series_load(db, machine_id, NULL, 0, &series));
	TRY(series_find_commits(db, &series));
	AUTO_VECTOR VECTOR(struct arrival_rank) arrivals = { 0 };
	for (size_t i = 0; i < series.stored; i++)
		vector_push(&arrivals, { series.orders.items[i].first_run, i });
	vector_sort(&arrivals, compare_arrivals);
	int64_t newest = 0;
	vector_for_each(arrival, &arrivals) {
		struct commit_place *commit = &series.commits[arrival->index];
		struct hash_text merge = { 0 };
		if (commit->id < newest)
			TRY(find_merge(db, &series, arrival->index, &merge));
		newest = MAX(newest, commit->id);
		if (!*merge.text)
			continue;
		TRY(move_order(db, source, machine_id, &series.orders.items[arrival->index],
			       merged_branch(&series.arena, merge.text, rows_text(source, 0, BRANCH))));
		*commit = (struct commit_place){ 0 };
		*has_moved = true;
	}
	return NULL;
}
