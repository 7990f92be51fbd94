#include "views/trend.h"

#include "base/hash.h"
#include "db/pg/db.h"
#include "model/value.h"
#include "views/measure_samples.h"

/* The values of one run's tests in one measure, by test id. Only two runs' are held at a time. */
KHASH_INIT(test_values, uint64_t, double, 1, hash_u64, kh_int64_hash_equal)

static void test_values_drop(khash_t(test_values) **values)
{
	kh_destroy(test_values, *values);
}

#define AUTO_TEST_VALUES __attribute__((cleanup(test_values_drop))) khash_t(test_values) *

/* NaN unless the test passed with a positive value, since only such values have a ratio. */
static double usable_value(const struct measures *measures, const struct packed_result *result, size_t measure,
			   struct finite_samples *scratch)
{
	measure_samples(measures, result, measure, scratch);
	struct metric_traits traits = measures->list.items[measure].traits;
	double value = value_of_samples(scratch->items, scratch->count, traits.bigger_is_better, traits.use_median);
	return value > 0 && !result->failed ? value : NAN;
}

static struct error *fetch_run(struct db *db, const struct measures *measures, int64_t run, struct metric_matrix **out)
{
	return metric_matrix_fetch(db, measures, &(struct matrix_run){ .id = run }, 1, 0, out);
}

/* The first measure in which a test of the run has a usable value, or SIZE_MAX. */
static struct error *find_measure(struct db *db, const struct measures *measures, int64_t run, size_t *first)
{
	SCOPED(metric_matrix) fetched = NULL;
	TRY(fetch_run(db, measures, run, &fetched));
	AUTO_PACKED_RESULT result = { 0 };
	AUTO_VECTOR struct finite_samples scratch = { 0 };
	*first = SIZE_MAX;
	for (struct cursor entries = fetched->packed_runs.items[0].entries; cursor_left(&entries) && *first > 0;) {
		TRY(packed_results_next(&entries, &result));
		size_t tried = SIZE_MAX;
		vector_for_each(value, &result.values) {
			size_t measure = measure_of_slot(measures, value->slot);
			if (measure < *first && measure != tried &&
			    !isnan(usable_value(measures, &result, measure, &scratch)))
				*first = measure;
			tried = measure;
		}
	}
	return NULL;
}

/* Fills `values`, and gives the geometric mean of their ratios to the `earlier` ones: 1 if no test has both. */
static struct error *load_values(struct db *db, const struct measures *measures, size_t measure, int64_t run,
				 const khash_t(test_values) *earlier, khash_t(test_values) *values, double *ratio)
{
	SCOPED(metric_matrix) fetched = NULL;
	TRY(fetch_run(db, measures, run, &fetched));
	AUTO_PACKED_RESULT result = { 0 };
	AUTO_VECTOR struct finite_samples scratch = { 0 };
	double sum = 0, count = 0;
	for (struct cursor entries = fetched->packed_runs.items[0].entries; cursor_left(&entries);) {
		TRY(packed_results_next(&entries, &result));
		double value = usable_value(measures, &result, measure, &scratch);
		if (isnan(value))
			continue;
		int added;
		khiter_t at = kh_put(test_values, values, (uint64_t)result.test_id, &added);
		kh_value(values, at) = value;
		at = kh_get(test_values, earlier, (uint64_t)result.test_id);
		if (at != kh_end(earlier)) {
			sum += log(value / kh_value(earlier, at));
			count++;
		}
	}
	*ratio = count && !isnan(sum) ? exp(sum / count) : 1;
	return NULL;
}

static struct error *add_points(struct db *db, const struct measures *measures, size_t measure, const struct rows *runs,
				struct trend *trend)
{
	AUTO_TEST_VALUES earlier = allocated(kh_init(test_values));
	double index = 1;
	for (size_t row = 0; row < rows_count(runs); row++) {
		AUTO_TEST_VALUES values = allocated(kh_init(test_values));
		int64_t run = rows_i64(runs, row, 0);
		double ratio;
		TRY(load_values(db, measures, measure, run, earlier, values, &ratio));
		if (!kh_size(values))
			continue;
		index *= ratio;
		kh_destroy(test_values, earlier);
		earlier = TAKE(values);
		vector_push(
			&trend->points,
			{ .run = run, .order = arena_text(&trend->arena, rows_text(runs, row, 1)), .index = index });
	}
	return NULL;
}

struct error *trend_load(struct db *db, int64_t machine_id, int64_t last, struct trend **out)
{
	static const char sql[] =
		"SELECT recent.id, run_order.name, suite.name"
		" FROM (SELECT * FROM run WHERE machine_id = $1 ORDER BY position DESC, id DESC LIMIT $2) recent"
		" JOIN run_order ON run_order.id = order_id"
		" JOIN suite ON suite.id = suite_id"
		" ORDER BY position, recent.id";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) runs = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_i64(last)), &runs));
	size_t count = rows_count(runs), measure = SIZE_MAX;
	if (!count)
		return error_new(ERR_NOT_FOUND, "there is no machine %" PRId64 " with runs", machine_id);

	SCOPED(measures) measures = NULL;
	TRY(measures_load(db, rows_text(runs, 0, 2), &measures));
	TRY(find_measure(db, measures, rows_i64(runs, count - 1, 0), &measure));
	SCOPED(trend) trend = NEW(struct trend);
	if (measure != SIZE_MAX) {
		trend->metric = arena_text(&trend->arena, measures->list.items[measure].name);
		TRY(add_points(db, measures, measure, runs, trend));
	}
	*out = TAKE(trend);
	return NULL;
}

void trend_free(struct trend *trend)
{
	if (!trend)
		return;
	vector_clear(&trend->points);
	arena_clear(&trend->arena);
	free(trend);
}

json_t *trend_json(const struct trend *trend)
{
	json_t *points = json_array();
	vector_for_each(point, &trend->points)
		json_push(points, json_pack("{sI so so}", "run", (json_int_t)point->run, "order",
					    json_text(point->order), "index", json_number(point->index)));
	return json_pack("{so so}", "metric", json_text(trend->metric), "points", points);
}
