#include "views/comparison.h"

#include <math.h>

#include "base/process/parallel.h"
#include "base/text.h"
#include "compare/run_metrics.h"
#include "db/analysis/entries_between.h"
#include "db/analysis/metric_choice.h"
#include "db/analysis/packed_results.h"
#include "db/mutes.h"
#include "db/pg/db.h"
#include "db/profiles/profiles.h"
#include "db/profiles/stored_evidence.h"
#include "db/runs/order.h"

/* Everything that one comparison loads. `runs` refers to the rest. */
struct inputs {
	int64_t machine_id; /* Of the later run. */
	uint32_t machine_fields[HISTORY_RUNS];
	struct measures *measures;
	struct metric_matrix *matrix;
	struct rows *names;
	struct stored_profiles *profiles[SIDES];
	struct entries_between entries;
	VECTOR(struct compared_test) tests; /* In the order of the matrix's. */
	struct compared_runs runs;
};

static void inputs_clear(struct inputs *inputs)
{
	metric_matrix_free(inputs->matrix);
	measures_free(inputs->measures);
	rows_free(inputs->names);
	stored_profiles_free(inputs->profiles[BEFORE]);
	stored_profiles_free(inputs->profiles[AFTER]);
	entries_between_clear(&inputs->entries);
	vector_clear(&inputs->tests);
}

static struct error *load_side(struct db *db, int64_t id, struct arena *arena, struct comparison_side *side,
			       json_t **machine_fields)
{
	static const char sql[] = "SELECT suite.name, machine.name, run_order.name, run.machine_fields"
				  " FROM run"
				  " JOIN machine ON machine.id = machine_id"
				  " JOIN run_order ON run_order.id = order_id"
				  " JOIN suite ON suite.id = machine.suite_id"
				  " WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, id);
	AUTO_ORDER_CACHE orders = { 0 };
	struct short_order short_order;
	TRY(order_shorten(db, &orders, id, rows_text(rows, 0, 2), &short_order));
	*side = (struct comparison_side){
		.id = id,
		.suite = arena_text(arena, rows_text(rows, 0, 0)),
		.machine = arena_text(arena, rows_text(rows, 0, 1)),
		.order = arena_text(arena, rows_text(rows, 0, 2)),
		.short_order = *short_order.text ? arena_text(arena, short_order.text) : NULL,
	};
	*machine_fields = rows_json(rows, 0, 3);
	return NULL;
}

/* A machine's field may hold any JSON value. NULL if it is unset or null. */
static const char *field_text(const json_t *fields, const char *field, struct arena *arena)
{
	const json_t *value = json_object_get(fields, field);
	if (!value || json_is_null(value) || json_is_string(value))
		return arena_text(arena, json_string_value(value));
	AUTO_BUFFER text = { 0 };
	json_write(value, &text);
	return arena_text(arena, buffer_text(&text));
}

static void add_machine_differences(struct comparison *comparison, json_t *before_fields, json_t *after_fields)
{
	struct arena *arena = &comparison->arena;
	AUTO_JSON all = json_object();
	json_object_update(all, before_fields);
	json_object_update(all, after_fields);
	const char *field;
	json_t *value;
	json_object_foreach(all, field, value) {
		const char *before = field_text(before_fields, field, arena);
		const char *after = field_text(after_fields, field, arena);
		if (!text_equal(before, after))
			vector_push(&comparison->machine_differences,
				    { .field = arena_text(arena, field), .before = before, .after = after });
	}
}

static struct error *load_sides(struct db *db, const struct comparison_query *query, struct comparison *comparison)
{
	AUTO_JSON before_fields = NULL;
	AUTO_JSON after_fields = NULL;
	TRY(load_side(db, query->after.id, &comparison->arena, &comparison->after, &after_fields));
	if (!query->before.id)
		return NULL;
	TRY(load_side(db, query->before.id, &comparison->arena, &comparison->before, &before_fields));
	if (!text_equal(comparison->before.suite, comparison->after.suite))
		return error_new(ERR_INPUT, "the runs belong to different suites, %s and %s", comparison->before.suite,
				 comparison->after.suite);
	add_machine_differences(comparison, before_fields, after_fields);
	return NULL;
}

/* The history from which noise is estimated: the runs up to the later one and, if those are too few, some after it. */
static struct error *load_matrix(struct db *db, const struct comparison_query *query, struct inputs *inputs)
{
	static const char sql[] =
		"SELECT id, machine_id, " MACHINE_FIELDS_FINGERPRINT
		" FROM (SELECT near.*, at.machine_id, row_number() OVER (ORDER BY later, near.position, near.id) number"
		"  FROM run at, LATERAL ("
		"   (SELECT id, position, machine_fields, false later"
		"    FROM run"
		"    WHERE machine_id = at.machine_id AND (position, id) <= (at.position, at.id)"
		"    ORDER BY position DESC, id DESC LIMIT least($2, greatest($3, $4 / greatest(at.tests, 1))))"
		"   UNION ALL"
		"   (SELECT id, position, machine_fields, true"
		"    FROM run"
		"    WHERE machine_id = at.machine_id AND (position, id) > (at.position, at.id)"
		"    ORDER BY position, id LIMIT $3)) near"
		"  WHERE at.id = $1) chosen"
		" WHERE NOT later OR number <= $3"
		" ORDER BY position, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_i64(query->after.id), db_i64(HISTORY_RUNS), db_i64(LEAST_HISTORY_RUNS),
			     db_i64(HISTORY_RESULTS)),
		     &rows));
	struct compared_runs *runs = &inputs->runs;
	struct matrix_run columns[HISTORY_RUNS + 1];
	inputs->machine_id = rows_i64(rows, 0, 1);
	runs->history = runs->columns = rows_count(rows);
	runs->column[BEFORE] = NO_COLUMN;
	runs->machine_fields = inputs->machine_fields;
	for (size_t i = 0; i < runs->history; i++) {
		columns[i] = (struct matrix_run){ .id = rows_i64(rows, i, 0), .column = i };
		inputs->machine_fields[i] = (uint32_t)rows_i64(rows, i, 2);
		if (columns[i].id == query->after.id)
			runs->column[AFTER] = i;
		if (columns[i].id == query->before.id)
			runs->column[BEFORE] = i;
	}
	if (query->before.id && runs->column[BEFORE] == NO_COLUMN) {
		runs->column[BEFORE] = runs->columns++;
		columns[runs->history] = (struct matrix_run){ .id = query->before.id, .column = runs->history };
	}
	TRY(metric_matrix_fetch(db, inputs->measures, columns, runs->columns, &inputs->matrix));
	TRY(metric_matrix_narrow(inputs->matrix, inputs->measures, runs->column, query->options.spark_metric));
	runs->metrics = inputs->measures->list.items;
	runs->metric_count = inputs->measures->metric_count;
	return NULL;
}

static struct matrix_cell cell_of(const struct inputs *inputs, const struct matrix_test *test, enum side side)
{
	size_t column = inputs->runs.column[side];
	return column == NO_COLUMN ? (struct matrix_cell){ 0 } : test->cells[column];
}

/* NULL if neither run has it. */
static struct compared_test *test_with_id(const struct inputs *inputs, int64_t id)
{
	const struct matrix_test *found = metric_matrix_find(inputs->matrix, id);
	return found ? &inputs->tests.items[found - inputs->matrix->tests.items] : NULL;
}

/* The points leave such samples out, so the compared runs' results are read once more. */
static struct error *mark_not_finite(const struct inputs *inputs, enum side side)
{
	AUTO_PACKED_RESULT result = { 0 };
	vector_for_each(run, &inputs->matrix->packed_runs) {
		for (struct cursor entries = run->entries;
		     run->column == inputs->runs.column[side] && cursor_left(&entries);) {
			TRY(packed_results_next(&entries, &result));
			vector_for_each(value, &result.values) {
				size_t measure = measure_of_slot(inputs->measures, value->slot);
				if (!isfinite(value->number) && measure != SIZE_MAX &&
				    !inputs->measures->list.items[measure].left_out)
					test_with_id(inputs, result.test_id)->not_finite[side] = true;
			}
		}
	}
	return NULL;
}

static struct error *list_tests(struct db *db, struct inputs *inputs)
{
	AUTO_VECTOR struct muted_tests muted = { 0 };
	TRY(muted_tests_load(db, inputs->machine_id, &muted));
	vector_for_each(found, &inputs->matrix->tests) {
		struct compared_test *test = vector_add(&inputs->tests);
		*test = (struct compared_test){ .points = found->points,
						.muted = muted_tests_has(&muted, found->id),
						.entries = entries_between_of(&inputs->entries, found->id) };
		for (enum side side = BEFORE; side < SIDES; side++) {
			test->present[side] = cell_of(inputs, found, side).present;
			test->failed[side] = cell_of(inputs, found, side).failed;
		}
	}
	inputs->runs.tests = inputs->tests.items;
	inputs->runs.test_count = inputs->tests.count;
	TRY(mark_not_finite(inputs, BEFORE));
	return mark_not_finite(inputs, AFTER);
}

/* Gives the tests their names and profiles: all of them, or the one with `only_id`. */
static struct error *name_tests(struct db *db, int64_t only_id, struct inputs *inputs)
{
	AUTO_DB_ARRAY ids = { .type = DB_I32 };
	vector_for_each(test, &inputs->matrix->tests)
		if (!only_id || test->id == only_id)
			db_array_add(&ids, db_i32((int32_t)test->id));
	TRY(db_query(db, "SELECT id, name FROM test WHERE id IN (SELECT unnest($1))", DB_ARGS(db_array(&ids)),
		     &inputs->names));

	for (size_t row = 0; row < rows_count(inputs->names); row++) {
		struct compared_test *test = test_with_id(inputs, rows_i64(inputs->names, row, 0));
		test->name = rows_text(inputs->names, row, 1);
		for (enum side side = BEFORE; side < SIDES; side++) {
			const struct stored_profiles *profiles = inputs->profiles[side];
			const struct stored_profile *stored =
				profiles ? stored_profiles_find(profiles, test->name) : NULL;
			test->profiles[side] = stored ? stored->profile : NULL;
			test->profile_errors[side] = stored ? stored->error : NULL;
		}
	}
	return NULL;
}

static struct error *fill_matrix(void *matrix)
{
	return metric_matrix_fill(matrix);
}

static struct error *load_profiles_and_entries(struct db *db, const struct comparison_query *query,
					       struct inputs *inputs)
{
	if (query->before.id) {
		TRY(entries_between_load(db, query->before.id, query->after.id, inputs->measures, &inputs->entries));
		TRY(profiles_load(db, query->before, query->test, &inputs->profiles[BEFORE]));
	}
	return profiles_load(db, query->after, query->test, &inputs->profiles[AFTER]);
}

/* All tests' metrics are loaded even for a single one, since its verdict depends on what the others did. */
static struct error *load_inputs(struct db *db, const struct comparison_query *query, struct comparison *comparison,
				 struct inputs *inputs)
{
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(load_sides(db, query, comparison));
	TRY(measures_load(db, comparison->after.suite, &inputs->measures));
	TRY(measures_choose(inputs->measures, query->metrics));
	inputs->runs.profiles_left_out = measures_leave_out_profiles(inputs->measures);
	TRY(load_matrix(db, query, inputs));

	int64_t test_id = 0;
	if (query->test)
		TRY(db_query_i64(db, "SELECT id FROM test WHERE name = $1 AND suite_id = $2",
				 DB_ARGS(db_text(query->test), db_i64(inputs->measures->suite->id)), &test_id));
	if (query->test && !metric_matrix_find(inputs->matrix, test_id))
		return error_new(ERR_NOT_FOUND, "neither run has the test %s", query->test);

	struct side_work filling = { .run = fill_matrix, .context = inputs->matrix };
	side_work_start(&filling);
	TRY(side_work_finish(&filling, load_profiles_and_entries(db, query, inputs)));
	TRY(list_tests(db, inputs));
	if (query->test)
		inputs->runs.only_test = test_with_id(inputs, test_id);
	else
		inputs->runs.suite_entries = entries_between_of(&inputs->entries, 0);
	return name_tests(db, test_id, inputs);
}

struct error *comparison_load(struct db *db, const struct comparison_query *query, struct comparison **out)
{
	SCOPED(comparison) comparison = comparison_new();
	__attribute__((cleanup(inputs_clear))) struct inputs inputs = { 0 };
	TRY(load_inputs(db, query, comparison, &inputs));
	struct stored_evidence evidence = stored_evidence_before(db, query->after.id);
	inputs.runs.evidence = &evidence.source;
	comparison_fill(comparison, &inputs.runs, query->options);
	TRY(evidence.error);
	*out = TAKE(comparison);
	return NULL;
}

struct error *comparison_load_findings(struct db *db, int64_t run, struct comparison **out)
{
	struct comparison_query query = { .after = pooled_runs(run), .options.detail = COMPARISON_FINDINGS };
	TRY(comparison_previous_run(db, run, &query.before));
	return comparison_load(db, &query, out);
}

struct error *comparison_previous_run(struct db *db, int64_t after, struct run_ref *before)
{
	static const char sql[] = "SELECT earlier.id"
				  " FROM run at, LATERAL (SELECT id"
				  "  FROM run"
				  "  WHERE machine_id = at.machine_id AND position < at.position"
				  "  ORDER BY position DESC, id DESC LIMIT 1) earlier"
				  " WHERE at.id = $1";
	before->pooled = true;
	return db_query_i64(db, sql, DB_ARGS(db_i64(after)), &before->id);
}
