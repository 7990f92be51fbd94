#include "views/comparison/comparison.h"

#include "base/process/parallel.h"
#include "base/text.h"
#include "db/analysis/compared_orders.h"
#include "db/analysis/compared_profiles.h"
#include "db/analysis/entries_between.h"
#include "db/analysis/metric_choice.h"
#include "db/mutes.h"
#include "db/pg/db.h"
#include "db/profiles/profiles.h"
#include "db/profiles/stored_evidence.h"
#include "views/comparison/sides.h"

/* Everything that one comparison loads. `runs` refers to the rest. */
struct inputs {
	struct base_remarks base;
	struct compared_orders compared;
	uint32_t machine_fields[SERIES_LIMIT];
	struct order_name orders[SERIES_LIMIT];
	struct measures *measures;
	struct metric_matrix *matrix;
	struct rows *names;
	struct compared_profiles profiles;
	VECTOR(struct stored_profiles *) older_profiles;
	struct entries_between entries;
	VECTOR(struct compared_test) tests; /* In the order of the matrix's. */
	struct compared_runs runs;
};

static void inputs_clear(struct inputs *inputs)
{
	metric_matrix_free(inputs->matrix);
	measures_free(inputs->measures);
	rows_free(inputs->names);
	compared_profiles_clear(&inputs->profiles);
	vector_for_each(profiles, &inputs->older_profiles)
		stored_profiles_free(*profiles);
	vector_clear(&inputs->older_profiles);
	order_list_clear(&inputs->compared.orders);
	entries_between_clear(&inputs->entries);
	vector_clear(&inputs->tests);
}

/* Makes the matrix for the orders, with its tests but without their points. */
static struct error *fetch_matrix(struct db *db, const struct comparison_query *query, struct inputs *inputs)
{
	const struct compared_orders *compared = &inputs->compared;
	struct compared_runs *runs = &inputs->runs;
	runs->columns = compared->orders.list.count;
	runs->history = compared->history;
	runs->own_from = compared->own_from;
	runs->is_patch = compared->is_patch;
	memcpy(runs->column, compared->column, sizeof runs->column);
	runs->machine_fields = inputs->machine_fields;
	runs->orders = inputs->orders;
	for (size_t column = 0; column < runs->columns; column++) {
		const struct listed_order *order = &compared->orders.list.items[column];
		inputs->machine_fields[column] = order->machine_fields;
		inputs->orders[column] = (struct order_name){ .id = order->run.id, .order = order->name };
	}
	struct metric_matrix *matrix;
	TRY(order_list_fetch(db, inputs->measures, &compared->orders, 0, runs->columns, &matrix));
	metric_matrix_free(inputs->matrix);
	inputs->matrix = matrix;
	TRY(metric_matrix_narrow(inputs->matrix, inputs->measures, runs->column, query->options.spark_metric));
	runs->metrics = inputs->measures->list.items;
	runs->metric_count = inputs->measures->metric_count;
	return NULL;
}

static const struct listed_order *order_of_column(const struct inputs *inputs, size_t column)
{
	return &inputs->compared.orders.list.items[column];
}

/* Only a patch run is ever measured beside its base. Ordinary runs that overlap are those of a pool of machines. */
static enum sitting find_sitting(const struct inputs *inputs, const struct comparison *comparison)
{
	const struct compared_runs *runs = &inputs->runs;
	if (!runs->is_patch || !compared_looks_back(runs) || comparison->machine_differences.count)
		return SITTING_SEPARATE;
	const struct listed_order *before = order_of_column(inputs, runs->column[BEFORE]),
				  *after = order_of_column(inputs, runs->column[AFTER]);
	return sitting_of((struct time_span){ before->start_time, before->end_time },
			  (struct time_span){ after->start_time, after->end_time });
}

static struct matrix_cell cell_of(const struct matrix_test *test, size_t column)
{
	return column == NO_COLUMN ? (struct matrix_cell){ 0 } : test->cells[column];
}

/* Whether the test passed there with a profile or a metric, or with `only_time` one that a profile stands for. */
static bool has_measure(const struct compared_runs *runs, const struct matrix_test *test, size_t column, bool only_time)
{
	bool found = test->cells[column].has_profile;
	for (size_t row = 0; row < runs->metric_count; row++)
		found |= test->points[row * runs->columns + column].samples &&
			 (!only_time || compared_row_is_time(runs, row));
	return found && !test->cells[column].failed;
}

/*
 * The column that tells whether the test failed before: the earlier run's or, if that lacks it, the last that has it.
 */
static size_t status_column(const struct compared_runs *runs, const struct matrix_test *test)
{
	for (size_t column = runs->column[BEFORE] + 1; compared_looks_back(runs) && column-- > 0;)
		if (test->cells[column].present)
			return column;
	return runs->column[BEFORE];
}

/* The last column up to the earlier run's for which has_measure() holds, or NO_COLUMN. */
static size_t measured_column(const struct compared_runs *runs, const struct matrix_test *test, bool only_time)
{
	for (size_t column = runs->column[BEFORE] + 1; compared_looks_back(runs) && column-- > 0;)
		if (has_measure(runs, test, column, only_time))
			return column;
	return NO_COLUMN;
}

/* A test may have been absent or failing for all of the history that has been read. Its last orders are then added. */
static struct error *add_older_values(struct db *db, const struct comparison_query *query, struct inputs *inputs)
{
	const struct compared_runs *runs = &inputs->runs;
	AUTO_OLDER_SEARCH search = { .suite = inputs->measures->suite };
	if (!compared_looks_back(runs))
		return NULL;
	vector_for_each(test, &inputs->matrix->tests) {
		bool is_wanted = test->cells[runs->column[AFTER]].failed
					 ? !test->cells[status_column(runs, test)].present
					 : has_measure(runs, test, runs->column[AFTER], false) &&
						   measured_column(runs, test, false) == NO_COLUMN;
		if (is_wanted)
			vector_push(&search.tests, { .id = test->id });
	}
	TRY(compared_orders_extend(db, &inputs->compared, &search));
	if (!search.found.count)
		return NULL;
	TRY(fetch_matrix(db, query, inputs));
	return metric_matrix_fill(inputs->matrix);
}

/* NULL if neither run has it. */
static struct compared_test *test_with_id(const struct inputs *inputs, int64_t id)
{
	const struct matrix_test *found = metric_matrix_find(inputs->matrix, id);
	return found ? &inputs->tests.items[found - inputs->matrix->tests.items] : NULL;
}

static void take_profile(const struct stored_profile *stored, enum side side, struct compared_test *test)
{
	test->profiles[side] = stored ? stored->profile : NULL;
	test->profile_errors[side] = stored ? stored->error : NULL;
}

static bool has_lost_measure(const struct compared_runs *runs, const struct matrix_test *test)
{
	size_t before = status_column(runs, test), after = runs->column[AFTER];
	if (before == NO_COLUMN || !test->cells[after].present || test->cells[after].failed)
		return false;
	if (test->cells[after].lacks_main && !test->cells[after].has_profile && point_is_usable(test->points[before]))
		return true;
	return has_measure(runs, test, before, false) && !has_measure(runs, test, after, false);
}

static struct error *list_tests(struct db *db, struct inputs *inputs)
{
	struct compared_runs *runs = &inputs->runs;
	AUTO_VECTOR struct muted_tests muted = { 0 };
	TRY(muted_tests_load(db, order_of_column(inputs, runs->column[AFTER])->machine_id, &muted));
	vector_for_each(found, &inputs->matrix->tests) {
		struct compared_test *test = vector_add(&inputs->tests);
		*test = (struct compared_test){ .points = found->points,
						.status_lag = runs->column[BEFORE] - status_column(runs, found),
						.lost_measure = has_lost_measure(runs, found),
						.muted = muted_tests_has(&muted, found->id),
						.entries = entries_between_of(&inputs->entries, found->id) };
		for (enum side side = BEFORE; side < SIDES; side++) {
			struct matrix_cell cell =
				cell_of(found, side == BEFORE ? status_column(runs, found) : runs->column[AFTER]);
			test->present[side] = cell.present;
			test->failed[side] = cell.failed;
			test->not_finite[side] = cell.not_finite;
		}
		size_t timed = measured_column(runs, found, true);
		if (timed != NO_COLUMN && !test->failed[AFTER] && found->cells[runs->column[AFTER]].has_profile)
			test->profile_lag = runs->column[BEFORE] - timed;
	}
	runs->tests = inputs->tests.items;
	runs->test_count = inputs->tests.count;
	return NULL;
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
		for (enum side side = BEFORE; side < SIDES; side++)
			take_profile(compared_profiles_find(&inputs->profiles, side, test->name), side, test);
	}
	return NULL;
}

/* For the tests whose earlier profile is not the earlier run's. */
static struct error *load_older_profiles(struct db *db, size_t lag, struct inputs *inputs)
{
	AUTO_VECTOR struct strings names = { 0 };
	vector_for_each(test, &inputs->tests)
		if (test->name && test->profile_lag == lag)
			vector_push(&names, test->name);
	if (!names.count)
		return NULL;
	struct stored_profiles **profiles = vector_add(&inputs->older_profiles);
	TRY(profiles_load_chosen(db, order_of_column(inputs, inputs->runs.column[BEFORE] - lag)->run, names, profiles));
	vector_for_each(test, &inputs->tests)
		if (test->name && test->profile_lag == lag)
			take_profile(stored_profiles_find(*profiles, test->name), BEFORE, test);
	return NULL;
}

static struct error *fill_matrix(void *matrix)
{
	return metric_matrix_fill(matrix);
}

static struct error *load_profiles_and_entries(struct db *db, const struct comparison_query *query,
					       struct inputs *inputs)
{
	if (query->before.id)
		TRY(entries_between_load(db, query->before.id, query->after.id, inputs->measures, &inputs->entries));
	const struct run_ref runs[SIDES] = { [BEFORE] = query->before, [AFTER] = query->after };
	return compared_profiles_load(db, runs, query->test, &inputs->profiles);
}

/* All tests' metrics are loaded even for a single one, since its verdict depends on what the others did. */
static struct error *load_inputs(struct db *db, const struct comparison_query *query, struct comparison *comparison,
				 struct inputs *inputs)
{
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(comparison_load_sides(db, query, comparison));
	TRY(measures_load(db, comparison->after.suite, &inputs->measures));
	TRY(base_remarks_load(db, comparison, &inputs->base));
	inputs->runs.has_other_differences = inputs->base.gap;
	TRY(measures_choose(inputs->measures, query->metrics));
	inputs->runs.profiles_left_out = measures_leave_out_profiles(inputs->measures);
	bool same_machine = text_equal(comparison->before.machine, comparison->after.machine);
	TRY(compared_orders_load(db, query->before, query->after, same_machine, &inputs->compared));
	TRY(fetch_matrix(db, query, inputs));
	inputs->runs.sitting = find_sitting(inputs, comparison);

	int64_t test_id = 0;
	if (query->test)
		TRY(db_query_i64(db, "SELECT id FROM test WHERE name = $1 AND suite_id = $2",
				 DB_ARGS(db_text(query->test), db_i64(inputs->measures->suite->id)), &test_id));
	if (query->test && !metric_matrix_find(inputs->matrix, test_id))
		return error_new(ERR_NOT_FOUND, "neither run has the test %s", query->test);

	struct side_work filling = { .run = fill_matrix, .context = inputs->matrix };
	side_work_start(&filling);
	TRY(side_work_finish(&filling, load_profiles_and_entries(db, query, inputs)));
	TRY(add_older_values(db, query, inputs));
	TRY(list_tests(db, inputs));
	if (query->test)
		inputs->runs.only_test = test_with_id(inputs, test_id);
	else
		inputs->runs.suite_entries = entries_between_of(&inputs->entries, 0);
	TRY(name_tests(db, test_id, inputs));
	for (size_t lag = 1; compared_looks_back(&inputs->runs) && lag <= inputs->runs.column[BEFORE]; lag++)
		TRY(load_older_profiles(db, lag, inputs));
	comparison_add_notes(&inputs->runs, &inputs->base, comparison);
	return NULL;
}

struct error *comparison_load(struct db *db, const struct comparison_query *query, struct comparison **out)
{
	SCOPED(comparison) comparison = comparison_new();
	__attribute__((cleanup(inputs_clear))) struct inputs inputs = { 0 };
	TRY(load_inputs(db, query, comparison, &inputs));
	struct stored_evidence evidence = stored_evidence_up_to(db, inputs.compared.last_in_history);
	inputs.runs.evidence = &evidence.source;
	comparison_fill(comparison, &inputs.runs, query->options);
	TRY(evidence.error);
	TRY(comparison_add_commits(db, inputs.measures->suite, &inputs.runs, &inputs.base, comparison));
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
	AUTO_ARENA arena = { 0 };
	struct run_base base;
	TRY(run_base_find(db, after, &arena, &base));
	*before = base.run;
	return NULL;
}
