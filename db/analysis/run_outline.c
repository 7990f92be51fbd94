#include "db/analysis/run_outline.h"

#include "db/analysis/metric_matrix.h"
#include "db/analysis/packed_results.h"
#include "db/runs/runs.h"

static struct error *fetch_pooled(struct db *db, const struct measures *measures, struct run_ids ids,
				  struct metric_matrix **out)
{
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	vector_for_each(id, &ids)
		vector_push(&runs, { .id = *id });
	return metric_matrix_fetch(db, measures, runs.items, runs.count, out);
}

static struct error *list_tests(struct cursor entries, struct db_array *passed, struct db_array *failed)
{
	AUTO_PACKED_RESULT entry = { 0 };
	while (cursor_left(&entries)) {
		TRY(packed_results_next(&entries, &entry));
		db_array_add(entry.failed ? failed : passed, db_i32((int32_t)entry.test_id));
	}
	return NULL;
}

/* `names` has a row for each of the entries that passed. */
static struct error *add_passed(struct cursor entries, const struct rows *names, struct run *run)
{
	AUTO_PACKED_RESULT entry = { 0 };
	for (size_t row = 0; cursor_left(&entries);) {
		TRY(packed_results_next(&entries, &entry));
		const char *name = entry.failed ? NULL : rows_text(names, row++, 0);
		if (!name)
			continue;
		struct test_result *test = run_test(run, name);
		vector_for_each(value, &entry.values)
			if (value->slot >= SLOT_OF_METRIC(0) &&
			    (value == entry.values.items || value[-1].slot != value->slot))
				vector_push(&test->measurements,
					    { .metric = (uint32_t)(value->slot - SLOT_OF_METRIC(0)) });
	}
	return NULL;
}

struct error *run_outline_load(struct db *db, const char *suite, struct run_ref ref, struct run **out)
{
	static const char names_sql[] = "SELECT name"
					" FROM unnest($1) WITH ORDINALITY wanted(id, number)"
					" LEFT JOIN test USING (id)"
					" ORDER BY number";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(measures) measures = NULL;
	SCOPED(metric_matrix) fetched = NULL;
	SCOPED(rows) names = NULL;
	AUTO_VECTOR struct run_ids ids = { 0 };
	AUTO_DB_ARRAY passed = { .type = DB_I32 };
	AUTO_DB_ARRAY failed = { .type = DB_I32 };
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(measures_load(db, suite, &measures));
	TRY(run_ids_add(db, ref, &ids));
	TRY(fetch_pooled(db, measures, ids, &fetched));
	TRY(list_tests(fetched->packed.items[0], &passed, &failed));
	TRY(db_query(db, names_sql, DB_ARGS(db_array(&passed)), &names));

	SCOPED(run) run = run_new();
	vector_for_each(metric, &measures->suite->metrics)
		names_add(&run->metric_names, metric->name);
	TRY(add_passed(fetched->packed.items[0], names, run));
	if (failed.count)
		TRY(run_add_results(db, ids, &failed, measures->suite, run));
	*out = TAKE(run);
	return NULL;
}
