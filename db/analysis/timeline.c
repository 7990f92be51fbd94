#include "db/analysis/timeline.h"

#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "db/pg/columns.h"
#include "db/regressions.h"

KHASH_INIT(order, uint64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

#define FAILURE_METRIC "status"

/* The order's index, or NO_INDEX if the machine has no run there. */
static size_t find_order(const struct timeline *timeline, int64_t order_id)
{
	khiter_t at = kh_get(order, timeline->index_of_order, (uint64_t)order_id);
	return at == kh_end(timeline->index_of_order) ? NO_INDEX : kh_value(timeline->index_of_order, at);
}

/* Where each order in `due` is now. A deleted one is where its follower is, or past the last if it had none. */
struct due_places {
	const struct timeline *timeline;
	struct kh_order_s *followers; /* From a deleted order's id to that of the next, or 0. */
};

static void due_places_clear(struct due_places *places)
{
	kh_destroy(order, places->followers);
}

static void list_followers(struct due_places *places, const struct rows *due)
{
	places->followers = kh_init(order);
	for (size_t row = 0; row < rows_count(due); row++) {
		int added;
		khiter_t at = kh_put(order, places->followers, (uint64_t)rows_i64(due, row, 0), &added);
		/* An order also has a row from when it was stored, and was the last. */
		if (added || !rows_is_null(due, row, 1))
			kh_value(places->followers, at) = (size_t)rows_i64(due, row, 1);
	}
}

/* NO_INDEX for an order whose deletion an earlier analysis has dealt with. */
static size_t find_place(const struct due_places *places, int64_t order_id)
{
	for (size_t hops = 0; hops <= kh_size(places->followers); hops++) {
		size_t index = find_order(places->timeline, order_id);
		khiter_t at = kh_get(order, places->followers, (uint64_t)order_id);
		if (index != NO_INDEX || at == kh_end(places->followers))
			return index;
		order_id = (int64_t)kh_value(places->followers, at);
		if (!order_id)
			return places->timeline->orders.count;
	}
	return NO_INDEX;
}

static void mark_changed_orders(struct timeline *timeline, const struct due_places *places, const struct rows *due)
{
	for (size_t row = 0; row < rows_count(due) && timeline->orders.count; row++) {
		size_t index = find_place(places, rows_i64(due, row, 0));
		if (index != NO_INDEX)
			timeline->orders.items[MIN(index, timeline->orders.count - 1)].changed = true;
	}
}

static struct error *load_orders(struct db *db, struct timeline *timeline)
{
	static const char sql[] = "SELECT id, order_id, profiles, " MACHINE_FIELDS_FINGERPRINT ", position"
				  " FROM run"
				  " WHERE machine_id = $1"
				  " ORDER BY position, order_id, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(timeline->machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		int64_t run = rows_i64(rows, row, 0), order_id = rows_i64(rows, row, 1);
		int added;
		khiter_t at = kh_put(order, timeline->index_of_order, (uint64_t)order_id, &added);
		if (added) {
			kh_value(timeline->index_of_order, at) = timeline->orders.count;
			vector_push(&timeline->orders,
				    { .order_id = order_id, .position = rows_i64(rows, row, 4), .first_run = row });
		}
		struct timeline_order *order = &timeline->orders.items[kh_value(timeline->index_of_order, at)];
		order->run_count++;
		order->machine_fields = (uint32_t)rows_i64(rows, row, 3);
		if (rows_i64(rows, row, 2))
			order->profiled_run = run;
		vector_push(&timeline->runs, run);
	}
	return NULL;
}

size_t timeline_family(const struct timeline *timeline, size_t measure)
{
	const struct measures *measures = timeline->measures;
	if (measure < measures->metric_count || measure == measures->list.count)
		return measure;
	return measures->list.items[0].aspect == ASPECT_SPEED ? 0 : measures->metric_count;
}

/* The columns from PLACE_COLUMN on are the order ids, by enum step_place. */
enum {
	ID,
	TEST,
	METRIC,
	KIND,
	LEVEL_BEFORE,
	LEVEL_AFTER,
	VERDICT,
	IS_CONFIRMED,
	SAME_BINARY,
	IS_TRIAGED,
	PLACE_COLUMN
};

static void read_places(struct timeline *timeline, const struct due_places *due, const struct rows *rows, size_t row,
			struct stored_step *stored)
{
	size_t places[PLACES];
	for (enum step_place place = 0; place < PLACES; place++) {
		int64_t id = rows_i64(rows, row, PLACE_COLUMN + place);
		places[place] = find_order(timeline, id);
		stored->deleted_orders[place] = places[place] == NO_INDEX ? id : 0;
	}
	struct step *step = &stored->step;
	step->at = places[PLACE_AT];
	if (step->at == NO_INDEX)
		step->at = find_place(due, stored->deleted_orders[PLACE_AT]);
	if (step->at == NO_INDEX)
		step->at = places[PLACE_PREVIOUS] == NO_INDEX ? 0 : places[PLACE_PREVIOUS] + 1;
	stored->is_reversed = places[PLACE_PREVIOUS] != NO_INDEX && places[PLACE_PREVIOUS] > places[PLACE_AT];
	step->previous = places[PLACE_PREVIOUS] < step->at ? places[PLACE_PREVIOUS] : step->at - 1;
	step->last = places[PLACE_LAST] == NO_INDEX ? step->at : MAX(places[PLACE_LAST], step->at);
	/* Commits that were taught later may have put its orders the other way round. It is then searched for again. */
	stored->fixed = places[PLACE_FIXED];
	stored->dirty = places[PLACE_AT] != NO_INDEX &&
			(stored->is_reversed || places[PLACE_LAST] < step->at || stored->fixed < step->at);
	if (stored->dirty)
		timeline->orders.items[step->at].changed = true;
	if (stored->fixed < step->at)
		stored->fixed = stored->dirty ? NO_INDEX : step->at;
	/* The runs that undid it are gone, and its own are still there. */
	if (stored->deleted_orders[PLACE_FIXED] && !stored->deleted_orders[PLACE_AT]) {
		stored->deleted_orders[PLACE_FIXED] = 0;
		stored->dirty = true;
	}
}

static struct stored_step read_step(struct timeline *timeline, const struct due_places *due, const struct rows *rows,
				    size_t row)
{
	enum step_kind kind = step_kind_named(rows_text(rows, row, KIND));
	if (kind == KIND_SUITE)
		kind = rows_is_null(rows, row, PLACE_COLUMN + PLACE_LAST) ? KIND_STEP : KIND_DRIFT;
	struct stored_step stored = {
		.id = rows_i64(rows, row, ID),
		.test_id = rows_i64(rows, row, TEST),
		.step = { .kind = kind,
			  .before = rows_double(rows, row, LEVEL_BEFORE),
			  .after = rows_double(rows, row, LEVEL_AFTER),
			  .verdict = verdict_named(rows_text(rows, row, VERDICT)),
			  .confirmed = rows_bool(rows, row, IS_CONFIRMED),
			  .is_recent = !rows_bool(rows, row, IS_CONFIRMED),
			  .same_binary = rows_bool(rows, row, SAME_BINARY) },
		.is_triaged = rows_bool(rows, row, IS_TRIAGED),
		.undone = NO_INDEX,
	};
	stored.step.size = copysign(log(stored.step.after / stored.step.before),
				    stored.step.verdict == VERDICT_REGRESSED ? 1 : -1);
	const struct measures *measures = timeline->measures;
	while (stored.measure + 1 < measures->list.count &&
	       !text_equal(measures->list.items[stored.measure].name, rows_text(rows, row, METRIC)))
		stored.measure++;
	if (kind == KIND_FAILURE)
		stored.measure = measures->list.count;
	stored.family = timeline_family(timeline, stored.measure);
	read_places(timeline, due, rows, row, &stored);
	return stored;
}

struct error *timeline_load(struct db *db, int64_t machine_id, const struct rows *due, struct timeline **out)
{
	static const char suite_sql[] =
		"SELECT suite.name FROM machine JOIN suite ON suite.id = suite_id WHERE machine.id = $1";
	static const char steps_sql[] =
		"SELECT id, test_id, metric, kind, before, after, verdict, status = 'confirmed', same_binary,"
		"  " STEP_IS_TRIAGED ", previous_order_id, order_id, last_order_id, fixed_order_id"
		" FROM step"
		" WHERE machine_id = $1 AND (kind = 'failure' OR metric = ANY ($2))";
	SCOPED(rows) suite = NULL;
	TRY(db_query(db, suite_sql, DB_ARGS(db_i64(machine_id)), &suite));
	*out = NULL;
	if (!rows_count(suite))
		return NULL;

	SCOPED(timeline) timeline = NEW(struct timeline);
	timeline->machine_id = machine_id;
	timeline->index_of_order = kh_init(order);
	TRY(measures_load(db, rows_text(suite, 0, 0), &timeline->measures));
	measures_keep_watched(timeline->measures);
	TRY(load_orders(db, timeline));
	__attribute__((cleanup(due_places_clear))) struct due_places places = { .timeline = timeline };
	list_followers(&places, due);
	mark_changed_orders(timeline, &places, due);
	SCOPED(rows) steps = NULL;
	AUTO_DB_ARRAY watched = { .type = DB_TEXT };
	vector_for_each(measure, &timeline->measures->list)
		db_array_add(&watched, db_text(measure->name));
	TRY(db_query(db, steps_sql, DB_ARGS(db_i64(machine_id), db_array(&watched)), &steps));
	for (size_t row = 0; row < rows_count(steps); row++)
		vector_push(&timeline->steps, read_step(timeline, &places, steps, row));
	timeline_sort_steps(timeline);
	*out = TAKE(timeline);
	return NULL;
}

static int compare_steps(const void *a, const void *b)
{
	const struct stored_step *x = a, *y = b;
	return COMPARE(x->test_id, y->test_id) ?: COMPARE(x->family, y->family) ?: COMPARE(x->step.at, y->step.at) ?: COMPARE(x->id, y->id);
}

void timeline_sort_steps(struct timeline *timeline)
{
	vector_sort(&timeline->steps, compare_steps);
}

size_t timeline_first_step(const struct timeline *timeline, size_t sorted, int64_t test_id, size_t family)
{
	size_t low = 0;
	for (size_t high = sorted; low < high;) {
		const struct stored_step *middle = &timeline->steps.items[(low + high) / 2];
		if ((COMPARE(middle->test_id, test_id) ?: COMPARE(middle->family, family)) < 0)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low;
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

static struct db_value order_id_at(const struct timeline *timeline, const struct stored_step *stored,
				   enum step_place place, size_t index)
{
	return db_id(stored->deleted_orders[place]
			     ?: index < timeline->orders.count ? timeline->orders.items[index].order_id
							       : 0);
}

static void add_step_row(const struct timeline *timeline, const struct stored_step *stored, struct db_columns *rows)
{
	const struct step *step = &stored->step;
	db_columns_add_row(
		rows,
		DB_ARGS(db_i64(stored->id), db_i64(timeline->machine_id), db_id(stored->test_id),
			db_text(step->kind == KIND_FAILURE ? FAILURE_METRIC
							   : timeline->measures->list.items[stored->measure].name),
			db_text(step_kind_name(stored->test_id ? step->kind : KIND_SUITE)),
			order_id_at(timeline, stored, PLACE_AT, step->at),
			order_id_at(timeline, stored, PLACE_PREVIOUS, step->previous),
			order_id_at(timeline, stored, PLACE_LAST, step->kind == KIND_DRIFT ? step->last : NO_INDEX),
			order_id_at(timeline, stored, PLACE_FIXED, stored->fixed), db_double(step->before),
			db_double(step->after), db_text(verdict_name(step->verdict)),
			db_text(step_status_name(step->confirmed ? STEP_CONFIRMED : STEP_PROVISIONAL)),
			db_bool(step->same_binary)));
}

#define FIELDS_AT(order)                                                                                  \
	"(SELECT machine_fields::jsonb FROM run WHERE machine_id = sent.machine_id AND order_id = " order \
	" ORDER BY id DESC LIMIT 1)"

struct error *timeline_save(struct db *db, struct timeline *timeline)
{
	/*
	 * A test or an order may have been deleted since the timeline was loaded. Each is looked up again, so that no
	 * foreign key fails. The deletion has queued another analysis, which corrects the steps.
	 */
	static const char upsert[] =
		"INSERT INTO step (id, machine_id, test_id, metric, kind, order_id, previous_order_id, last_order_id,"
		"  fixed_order_id, before, after, verdict, status, same_binary, confirmed_at, machine_changes)"
		" SELECT id, machine_id, test_id, metric, kind,"
		"  (SELECT id FROM run_order WHERE id = sent.order_id FOR KEY SHARE),"
		"  (SELECT id FROM run_order WHERE id = sent.previous_order_id FOR KEY SHARE),"
		"  (SELECT id FROM run_order WHERE id = sent.last_order_id FOR KEY SHARE),"
		"  (SELECT id FROM run_order WHERE id = sent.fixed_order_id FOR KEY SHARE),"
		"  before, after, verdict, status, same_binary, CASE WHEN status = 'confirmed' THEN now() END,"
		"  coalesce(CASE WHEN earlier IS NULL OR later IS NULL THEN (SELECT machine_changes FROM step WHERE id = sent.id)"
		"   WHEN last_order_id IS NULL THEN ARRAY(SELECT field FROM jsonb_object_keys(earlier || later) field"
		"    WHERE earlier -> field IS DISTINCT FROM later -> field"
		/* A field that changes all the time, such as a pool's host name, explains nothing. */
		"     AND NOT EXISTS (SELECT FROM (SELECT machine_fields FROM run"
		"       WHERE machine_id = sent.machine_id AND position <= (SELECT max(position) FROM run"
		"        WHERE machine_id = sent.machine_id AND order_id = sent.previous_order_id)"
		"       ORDER BY position DESC LIMIT 10) recent"
		"      WHERE machine_fields::jsonb -> field IS DISTINCT FROM earlier -> field)"
		"    ORDER BY field) END, '{}')"
		" FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)"
		"  sent(id, machine_id, test_id, metric, kind, order_id, previous_order_id, last_order_id, fixed_order_id,"
		"   before, after, verdict, status, same_binary),"
		"  LATERAL (SELECT " FIELDS_AT("sent.previous_order_id") ", " FIELDS_AT(
			"sent.order_id") " OFFSET 0) fields(earlier, later)"
					 " WHERE test_id IS NULL OR EXISTS (SELECT FROM test WHERE id = sent.test_id FOR KEY SHARE)"
					 " ON CONFLICT (id) DO UPDATE"
					 " SET metric = excluded.metric, order_id = excluded.order_id, previous_order_id = excluded.previous_order_id,"
					 "  last_order_id = excluded.last_order_id, fixed_order_id = excluded.fixed_order_id,"
					 "  before = excluded.before, after = excluded.after, status = excluded.status,"
					 "  same_binary = excluded.same_binary, machine_changes = excluded.machine_changes,"
					 "  confirmed_at = coalesce(step.confirmed_at, excluded.confirmed_at)";
	/* Somebody may have triaged one meanwhile. */
	static const char withdraw[] = "DELETE FROM step WHERE id = ANY ($1) AND NOT " STEP_IS_KEPT;
	TRY(assign_new_ids(db, timeline));
	AUTO_DB_COLUMNS rows = { 0 };
	AUTO_DB_ARRAY withdrawn = { .type = DB_I64 };
	vector_for_each(stored, &timeline->steps) {
		if (stored->is_withdrawn)
			db_array_add(&withdrawn, db_i64(stored->id));
		else if (stored->dirty)
			add_step_row(timeline, stored, &rows);
	}
	TRY(db_exec_columns(db, upsert, &rows));
	return withdrawn.count ? db_exec(db, withdraw, DB_ARGS(db_array(&withdrawn)), NULL) : NULL;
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
