#include "db/analysis/timeline.h"

#include "base/hash.h"
#include "base/text.h"
#include "db/pg/columns.h"
#include "db/regressions.h"

KHASH_INIT(order, uint64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

size_t timeline_find(const struct timeline *timeline, int64_t order_id)
{
	khiter_t at = kh_get(order, timeline->index_of_order, (uint64_t)order_id);
	return at == kh_end(timeline->index_of_order) ? NO_INDEX : kh_value(timeline->index_of_order, at);
}

static struct error *load_orders(struct db *db, struct timeline *timeline)
{
	static const char sql[] =
		"SELECT id, order_id, profiles FROM run WHERE machine_id = $1 ORDER BY position, order_id, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(timeline->machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		int64_t run = rows_i64(rows, row, 0), order_id = rows_i64(rows, row, 1);
		int added;
		khiter_t at = kh_put(order, timeline->index_of_order, (uint64_t)order_id, &added);
		if (added) {
			kh_value(timeline->index_of_order, at) = timeline->orders.count;
			vector_push(&timeline->orders, { .order_id = order_id, .first_run = row });
		}
		struct timeline_order *order = &timeline->orders.items[kh_value(timeline->index_of_order, at)];
		order->run_count++;
		if (rows_i64(rows, row, 2))
			order->profiled_run = run;
		vector_push(&timeline->runs, run);
	}
	return NULL;
}

static struct stored_step read_step(const struct timeline *timeline, const struct rows *rows, size_t row)
{
	enum step_status status = step_status_named(rows_text(rows, row, 9));
	struct stored_step stored = {
		.id = rows_i64(rows, row, 0),
		.test_id = rows_i64(rows, row, 1),
		.step = { .at = timeline_find(timeline, rows_i64(rows, row, 3)),
			  .previous = timeline_find(timeline, rows_i64(rows, row, 4)),
			  .before = rows_double(rows, row, 6),
			  .after = rows_double(rows, row, 7),
			  .verdict = rows_bool(rows, row, 8) ? VERDICT_REGRESSED : VERDICT_IMPROVED,
			  .confirmed = status == STEP_CONFIRMED,
			  .same_binary = rows_bool(rows, row, 10) },
		.fixed = timeline_find(timeline, rows_i64(rows, row, 5)),
		.withdrawn = status == STEP_WITHDRAWN,
	};
	while (stored.measure + 1 < timeline->measures->list.count &&
	       !text_equal(timeline->measures->list.items[stored.measure].name, rows_text(rows, row, 2)))
		stored.measure++;
	if (stored.step.at == NO_INDEX) {
		stored.order_deleted = stored.withdrawn = true;
		stored.step.at = stored.step.previous == NO_INDEX ? 0 : stored.step.previous + 1;
	}
	stored.dirty = stored.order_deleted || (stored.fixed == NO_INDEX && !rows_is_null(rows, row, 5));
	return stored;
}

struct error *timeline_load(struct db *db, int64_t machine_id, struct timeline **out)
{
	static const char suite_sql[] =
		"SELECT suite.name FROM machine JOIN suite ON suite.id = suite_id WHERE machine.id = $1";
	static const char steps_sql[] =
		"SELECT id, test_id, metric, order_id, previous_order_id, fixed_order_id, before, after,"
		" verdict = 'regressed', status, same_binary FROM step WHERE machine_id = $1";
	SCOPED(rows) suite = NULL;
	TRY(db_query(db, suite_sql, DB_ARGS(db_i64(machine_id)), &suite));
	*out = NULL;
	if (!rows_count(suite))
		return NULL;
	SCOPED(timeline) timeline = NEW(struct timeline);
	timeline->machine_id = machine_id;
	timeline->index_of_order = kh_init(order);
	TRY(measures_load(db, rows_text(suite, 0, 0), &timeline->measures));
	TRY(load_orders(db, timeline));

	SCOPED(rows) steps = NULL;
	TRY(db_query(db, steps_sql, DB_ARGS(db_i64(machine_id)), &steps));
	for (size_t row = 0; row < rows_count(steps); row++)
		vector_push(&timeline->steps, read_step(timeline, steps, row));
	timeline_sort_steps(timeline);
	*out = TAKE(timeline);
	return NULL;
}

static int compare_steps(const void *a, const void *b)
{
	const struct stored_step *x = a, *y = b;
	return COMPARE(x->test_id, y->test_id) ?: COMPARE(x->measure, y->measure) ?: COMPARE(x->step.at, y->step.at);
}

void timeline_sort_steps(struct timeline *timeline)
{
	vector_sort(&timeline->steps, compare_steps);
}

static struct error *assign_new_ids(struct db *db, struct timeline *timeline)
{
	static const char sql[] = "SELECT nextval(pg_get_serial_sequence('step', 'id')) FROM generate_series(1, $1)";
	size_t count = 0;
	vector_for_each(stored, &timeline->steps)
		count += !stored->id;
	SCOPED(rows) ids = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64((int64_t)count)), &ids));
	count = 0;
	vector_for_each(stored, &timeline->steps)
		if (!stored->id)
			stored->id = rows_i64(ids, count++, 0);
	return NULL;
}

static struct db_value order_id_at(const struct timeline *timeline, size_t index)
{
	return db_id(index < timeline->orders.count ? timeline->orders.items[index].order_id : 0);
}

static void add_step_row(const struct timeline *timeline, const struct stored_step *stored, struct db_columns *rows)
{
	const struct step *step = &stored->step;
	enum step_status status = stored->withdrawn ? STEP_WITHDRAWN
				  : step->confirmed ? STEP_CONFIRMED
						    : STEP_PROVISIONAL;
	db_columns_add_row(rows, DB_ARGS(db_i64(stored->id), db_i64(timeline->machine_id), db_i64(stored->test_id),
					 db_text(timeline->measures->list.items[stored->measure].name),
					 order_id_at(timeline, stored->order_deleted ? NO_INDEX : step->at),
					 order_id_at(timeline, step->previous), order_id_at(timeline, stored->fixed),
					 db_double(step->before), db_double(step->after),
					 db_text(verdict_name(step->verdict)), db_text(step_status_name(status)),
					 db_bool(step->same_binary)));
}

struct error *timeline_save(struct db *db, struct timeline *timeline)
{
	/*
	 * A test or an order may have been deleted since the timeline was loaded. Each is looked up again, so that no
	 * foreign key fails. The deletion has queued another analysis, which corrects the steps.
	 */
	static const char upsert[] =
		"INSERT INTO step (id, machine_id, test_id, metric, order_id, previous_order_id, fixed_order_id,"
		"  before, after, verdict, status, same_binary, confirmed_at)"
		" SELECT id, machine_id, test_id, metric,"
		"  (SELECT id FROM run_order WHERE id = sent.order_id FOR KEY SHARE),"
		"  (SELECT id FROM run_order WHERE id = sent.previous_order_id FOR KEY SHARE),"
		"  (SELECT id FROM run_order WHERE id = sent.fixed_order_id FOR KEY SHARE),"
		"  before, after, verdict, status, same_binary, CASE WHEN status = 'confirmed' THEN now() END"
		" FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
		"  sent(id, machine_id, test_id, metric, order_id, previous_order_id, fixed_order_id,"
		"   before, after, verdict, status, same_binary)"
		" WHERE EXISTS (SELECT FROM test WHERE id = sent.test_id FOR KEY SHARE)"
		" ON CONFLICT (id) DO UPDATE"
		" SET order_id = excluded.order_id, previous_order_id = excluded.previous_order_id,"
		"  fixed_order_id = excluded.fixed_order_id, before = excluded.before, after = excluded.after,"
		"  status = excluded.status, same_binary = excluded.same_binary,"
		"  confirmed_at = coalesce(step.confirmed_at, excluded.confirmed_at)";
	static const char delete_withdrawn[] = "DELETE FROM step"
					       " WHERE machine_id = $1 AND status = 'withdrawn'"
					       "  AND (order_id IS NULL OR NOT " STEP_IS_TRIAGED ")";
	TRY(assign_new_ids(db, timeline));
	AUTO_DB_COLUMNS rows = { 0 };
	vector_for_each(stored, &timeline->steps)
		if (stored->dirty)
			add_step_row(timeline, stored, &rows);
	TRY(db_exec_columns(db, upsert, &rows));
	return db_exec(db, delete_withdrawn, DB_ARGS(db_i64(timeline->machine_id)), NULL);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	measures_free(timeline->measures);
	kh_destroy(order, timeline->index_of_order);
	vector_clear(&timeline->runs);
	vector_clear(&timeline->orders);
	vector_clear(&timeline->steps);
	free(timeline);
}
