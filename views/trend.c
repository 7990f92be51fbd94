#include "views/trend.h"

#include <math.h>

#include "base/hash.h"
#include "db/analysis/metric_matrix.h"
#include "db/analysis/packed_results.h"
#include "db/pg/db.h"

/* The levels of one run's tests in one measure, by test id. Only two runs' are held at a time. */
KHASH_INIT(levels, uint64_t, double, 1, hash_u64, kh_int64_hash_equal)

static void levels_drop(khash_t(levels) **levels)
{
	kh_destroy(levels, *levels);
}

#define AUTO_LEVELS __attribute__((cleanup(levels_drop))) khash_t(levels) *

/* The best sample. Only a positive one can be compared. */
static double level_of(const struct measures *measures, const struct packed_result *entry, size_t measure)
{
	bool bigger_is_better = measures->list.items[measure].traits.bigger_is_better;
	double best = NAN;
	vector_for_each(value, &entry->values)
		if (measure_of_slot(measures, value->slot) == measure && isfinite(value->number))
			best = (bigger_is_better ? fmax : fmin)(best, value->number);
	return entry->failed ? NAN : best;
}

/* The first measure in which a test of the run has a level, or SIZE_MAX. */
static struct error *find_measure(struct db *db, const struct measures *measures, int64_t run, size_t *first)
{
	SCOPED(metric_matrix) fetched = NULL;
	TRY(metric_matrix_fetch(db, measures, &(struct matrix_run){ .id = run }, 1, 0, &fetched));
	AUTO_PACKED_RESULT entry = { 0 };
	*first = SIZE_MAX;
	for (struct cursor entries = fetched->packed_runs.items[0].entries; cursor_left(&entries) && *first > 0;) {
		TRY(packed_results_next(&entries, &entry));
		size_t tried = SIZE_MAX;
		vector_for_each(value, &entry.values) {
			size_t measure = measure_of_slot(measures, value->slot);
			if (measure < *first && measure != tried && level_of(measures, &entry, measure) > 0)
				*first = measure;
			tried = measure;
		}
	}
	return NULL;
}

struct trend {
	const struct measures *measures;
	size_t measure;
	khash_t(levels) *earlier; /* Of the last run that had any. */
	double index;
};

/* *measured is false for a run in which everything failed, which is passed over. */
static struct error *advance(struct db *db, struct trend *trend, int64_t run, bool *measured)
{
	SCOPED(metric_matrix) fetched = NULL;
	TRY(metric_matrix_fetch(db, trend->measures, &(struct matrix_run){ .id = run }, 1, 0, &fetched));
	AUTO_PACKED_RESULT entry = { 0 };
	AUTO_LEVELS levels = kh_init(levels);
	double sum = 0, count = 0;
	for (struct cursor entries = fetched->packed_runs.items[0].entries; cursor_left(&entries);) {
		TRY(packed_results_next(&entries, &entry));
		double level = level_of(trend->measures, &entry, trend->measure);
		if (!(level > 0))
			continue;
		int added;
		khiter_t at = kh_put(levels, levels, (uint64_t)entry.test_id, &added);
		kh_value(levels, at) = level;
		at = kh_get(levels, trend->earlier, (uint64_t)entry.test_id);
		if (at != kh_end(trend->earlier)) {
			sum += log(level / kh_value(trend->earlier, at));
			count++;
		}
	}
	*measured = kh_size(levels) > 0;
	if (*measured) {
		double ratio = count ? exp(sum / count) : NAN;
		trend->index *= isnan(ratio) ? 1 : ratio;
		kh_destroy(levels, trend->earlier);
		trend->earlier = TAKE(levels);
	}
	return NULL;
}

static struct error *add_points(struct db *db, struct trend *trend, const struct rows *runs, json_t *points)
{
	for (size_t row = 0; row < rows_count(runs); row++) {
		bool measured = false;
		TRY(advance(db, trend, rows_i64(runs, row, 0), &measured));
		if (measured)
			json_push(points,
				  json_pack("{sI so so}", "run", (json_int_t)rows_i64(runs, row, 0), "order",
					    json_text(rows_text(runs, row, 1)), "index", json_number(trend->index)));
	}
	return NULL;
}

struct error *trend_of_machine(struct db *db, int64_t machine_id, int64_t last, json_t **out)
{
	static const char sql[] =
		"SELECT recent.id, run_order.name, suite.name FROM"
		" (SELECT * FROM run WHERE machine_id = $1 ORDER BY position DESC, id DESC LIMIT $2) recent"
		" JOIN run_order ON run_order.id = order_id JOIN suite ON suite.id = suite_id"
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
	AUTO_JSON points = json_array();
	const char *metric = NULL;
	if (measure != SIZE_MAX) {
		metric = measures->list.items[measure].name;
		struct trend trend = {
			.measures = measures, .measure = measure, .earlier = kh_init(levels), .index = 1
		};
		struct error *err = add_points(db, &trend, runs, points);
		kh_destroy(levels, trend.earlier);
		TRY(err);
	}
	*out = json_pack("{so so}", "metric", json_text(metric), "points", TAKE(points));
	return NULL;
}
