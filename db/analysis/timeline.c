#include "db/analysis/timeline.h"

#include "base/hash.h"
#include "base/text.h"

KHASH_INIT(place, uint64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

size_t timeline_find(const struct timeline *timeline, int64_t order_id)
{
	khiter_t at = kh_get(place, timeline->index, (uint64_t)order_id);
	return at == kh_end(timeline->index) ? NOWHERE : kh_value(timeline->index, at);
}

static struct error *load_places(struct db *db, struct timeline *timeline)
{
	static const char sql[] =
		"SELECT id, order_id, profiles FROM run WHERE machine_id = $1 ORDER BY position, order_id, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(timeline->machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		int64_t run = rows_i64(rows, row, 0), order_id = rows_i64(rows, row, 1);
		int added;
		khiter_t at = kh_put(place, timeline->index, (uint64_t)order_id, &added);
		if (added) {
			kh_value(timeline->index, at) = timeline->places.count;
			vector_push(&timeline->places, { .order_id = order_id, .first_run = row });
		}
		struct place *place = &timeline->places.items[kh_value(timeline->index, at)];
		place->run_count++;
		if (rows_i64(rows, row, 2))
			place->profiled_run = run;
		vector_push(&timeline->runs, run);
	}
	return NULL;
}

static struct stored_step read_step(const struct timeline *timeline, const struct rows *rows, size_t row)
{
	struct stored_step stored = {
		.id = rows_i64(rows, row, 0),
		.test_id = rows_i64(rows, row, 1),
		.step = { .at = timeline_find(timeline, rows_i64(rows, row, 3)),
			  .previous = timeline_find(timeline, rows_i64(rows, row, 4)),
			  .before = rows_double(rows, row, 6),
			  .after = rows_double(rows, row, 7),
			  .verdict = rows_bool(rows, row, 8) ? VERDICT_REGRESSED : VERDICT_IMPROVED,
			  .confirmed = text_equal(rows_text(rows, row, 9), "confirmed"),
			  .same_binary = rows_bool(rows, row, 10) },
		.fixed = timeline_find(timeline, rows_i64(rows, row, 5)),
		.withdrawn = text_equal(rows_text(rows, row, 9), "withdrawn"),
	};
	while (stored.measure + 1 < timeline->measures->list.count &&
	       !text_equal(timeline->measures->list.items[stored.measure].name, rows_text(rows, row, 2)))
		stored.measure++;
	if (stored.step.at == NOWHERE) {
		stored.adrift = stored.withdrawn = true;
		stored.step.at = stored.step.previous == NOWHERE ? 0 : stored.step.previous + 1;
	}
	stored.dirty = stored.adrift || (stored.fixed == NOWHERE && !rows_is_null(rows, row, 5));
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
	timeline->index = kh_init(place);
	TRY(measures_load(db, rows_text(suite, 0, 0), &timeline->measures));
	TRY(load_places(db, timeline));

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

static struct error *number_new_steps(struct db *db, struct timeline *timeline)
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

static json_t *order_at(const struct timeline *timeline, size_t place)
{
	return place < timeline->places.count ? json_integer(timeline->places.items[place].order_id) : json_null();
}

static json_t *step_as_row(const struct timeline *timeline, const struct stored_step *stored)
{
	const struct step *step = &stored->step;
	json_t *row = json_object();
	json_put(row, "id", json_integer(stored->id));
	json_put(row, "test_id", json_integer(stored->test_id));
	json_put(row, "metric", json_text(timeline->measures->list.items[stored->measure].name));
	json_put(row, "order_id", order_at(timeline, stored->adrift ? NOWHERE : step->at));
	json_put(row, "previous_order_id", order_at(timeline, step->previous));
	json_put(row, "fixed_order_id", order_at(timeline, stored->fixed));
	json_put(row, "before", json_number(step->before));
	json_put(row, "after", json_number(step->after));
	json_put(row, "verdict", json_text(verdict_name(step->verdict)));
	json_put(row, "status",
		 json_text(stored->withdrawn ? "withdrawn"
			   : step->confirmed ? "confirmed"
					     : "provisional"));
	json_put(row, "same_binary", json_boolean(step->same_binary));
	return row;
}

/* Tests and orders may be deleted meanwhile, which queues another analysis. Looking them up again keeps this one going.
 */
#define ORDER_IF_LEFT(column) "(SELECT id FROM run_order WHERE id = fresh." column " FOR KEY SHARE)"

struct error *timeline_save(struct db *db, struct timeline *timeline)
{
	static const char upsert[] =
		"INSERT INTO step (id, machine_id, test_id, metric, order_id, previous_order_id, fixed_order_id,"
		"  before, after, verdict, status, same_binary, confirmed_at)"
		" SELECT id, $1, test_id, metric, " ORDER_IF_LEFT("order_id") ", " ORDER_IF_LEFT("previous_order_id") ", " ORDER_IF_LEFT(
			"fixed_order_id") ", before, after, verdict, status, same_binary,"
					  "  CASE WHEN status = 'confirmed' THEN now() END"
					  " FROM json_populate_recordset(NULL::step, $2) fresh"
					  " WHERE EXISTS (SELECT FROM test WHERE id = fresh.test_id FOR KEY SHARE)"
					  " ON CONFLICT (id) DO UPDATE SET order_id = excluded.order_id, previous_order_id = excluded.previous_order_id,"
					  "  fixed_order_id = excluded.fixed_order_id, before = excluded.before, after = excluded.after,"
					  "  status = excluded.status, same_binary = excluded.same_binary,"
					  "  confirmed_at = coalesce(step.confirmed_at, excluded.confirmed_at)";
	static const char sweep[] = "DELETE FROM step WHERE machine_id = $1 AND status = 'withdrawn'"
				    " AND (order_id IS NULL OR (triage = 'new' AND bug IS NULL))";
	TRY(number_new_steps(db, timeline));
	AUTO_JSON rows = json_array();
	vector_for_each(stored, &timeline->steps)
		if (stored->dirty)
			json_push(rows, step_as_row(timeline, stored));
	TRY(db_exec(db, upsert, DB_ARGS(db_i64(timeline->machine_id), db_json(rows)), NULL));
	return db_exec(db, sweep, DB_ARGS(db_i64(timeline->machine_id)), NULL);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	measures_free(timeline->measures);
	kh_destroy(place, timeline->index);
	vector_clear(&timeline->runs);
	vector_clear(&timeline->places);
	vector_clear(&timeline->steps);
	free(timeline);
}
