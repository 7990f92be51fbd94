#include "db/runs/results.h"

#include "db/pg/columns.h"

static int compare_measurements(const void *left, const void *right, void *positions)
{
	const struct measurement *a = left, *b = right;
	return COMPARE(((int16_t *)positions)[a->metric], ((int16_t *)positions)[b->metric])
		       ?: COMPARE(a->sample, b->sample);
}

static int compare_test_ids(const void *a, const void *b)
{
	return COMPARE(((const struct new_result *)a)->test_id, ((const struct new_result *)b)->test_id);
}

static void add_row(int64_t run, const struct new_result *result, struct buffer *rows)
{
	enum { METRICS, SAMPLES, NUMBERS, TEXTS };
	AUTO_DB_COLUMNS values = DB_COLUMNS(DB_I16, DB_I32, DB_DOUBLE, DB_TEXT);
	bool has_hash = false;
	vector_for_each(value, &result->test->measurements) {
		db_columns_add_row(&values,
				   DB_ARGS(db_i16(result->positions[value->metric]), db_i32((int32_t)value->sample),
					   db_double(value->number), db_text(value->text)));
		has_hash |= value->text != NULL;
	}
	if (!has_hash)
		db_array_reset(&values.arrays[TEXTS]);
	db_copy_row(rows, DB_ARGS(db_i64(run), db_i32((int32_t)result->test_id), db_column(&values, METRICS),
				  db_column(&values, SAMPLES), db_column(&values, NUMBERS), db_column(&values, TEXTS)));
}

struct error *results_write(struct db *db, const struct run_results *results)
{
	const struct suite *suite = results->suite;
	struct run *run = results->run;
	AUTO_FREE int16_t *positions = xcalloc(run->metric_names.list.count, sizeof *positions);
	for (size_t i = 0; i < run->metric_names.list.count; i++) {
		const struct suite_metric *metric = suite_find_metric(suite, run->metric_names.list.items[i]);
		positions[i] = (int16_t)(metric ? metric - suite->metrics.items : -1);
	}
	AUTO_VECTOR VECTOR(struct new_result) list = { 0 };
	for (size_t i = 0; i < run->tests.count; i++) {
		struct test_result *test = &run->tests.items[i];
		if (test->measurements.count)
			qsort_r(test->measurements.items, test->measurements.count, sizeof(struct measurement),
				compare_measurements, positions);
		vector_push(&list,
			    { .test_id = results->test_ids[i],
			      .test = test,
			      .positions = positions,
			      .times = i < results->time_count ? results->times[i] : (struct profile_times){ 0 } });
	}
	/* Rows that arrive in the order of their index leave its pages full. */
	vector_sort(&list, compare_test_ids);
	AUTO_BUFFER rows = { 0 };
	AUTO_BUFFER packed = { 0 };
	vector_for_each(result, &list) {
		add_row(results->run_id, result, &rows);
		packed_results_add(suite, result, &packed);
	}
	TRY(db_copy(db, "COPY result (run_id, test_id, metrics, samples, numbers, hashes) FROM STDIN (FORMAT binary)",
		    &rows));
	return packed.size ? packed_results_store(db, results->run_id, buffer_bytes(&packed)) : NULL;
}
