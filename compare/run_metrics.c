#include "compare/run_metrics.h"

#include "base/process/parallel.h"

struct row_model {
	struct machine_model model;
	struct run_pair pairs[SERIES_LIMIT]; /* By earlier column, for those that some test is compared with. */
};

struct work {
	const struct compared_runs *runs;
	/* An earlier run from outside the history is the last column. The model takes it as the first. */
	bool is_rotated;
	struct row_model *rows;
	struct metric_change *changes;
};

/* Returns the test's points in the model's sequence: its own, or a copy in `space`. */
static const struct point *points_of(const struct work *work, const struct compared_test *test, size_t row,
				     struct point *space)
{
	size_t columns = work->runs->columns;
	if (test->points && !work->is_rotated)
		return test->points + row * columns;
	for (size_t column = 0; column < columns; column++)
		space[(column + work->is_rotated) % columns] = compared_point(work->runs, test, row, column);
	return space;
}

static struct run_pair pair_with(const struct work *work, const struct machine_model *model, size_t earlier)
{
	const struct compared_runs *runs = work->runs;
	struct run_pair pair =
		run_pair_of(model, work->is_rotated ? 0 : earlier, runs->column[AFTER] + work->is_rotated);
	/* Two runners of a pool may work at the same time. */
	const struct run_state *before = &model->states[pair.before], *after = &model->states[pair.after];
	bool are_two_runners = before->state != after->state && before->is_learned && after->is_learned;
	if (earlier == runs->column[BEFORE] && !are_two_runners)
		pair.sitting = runs->sitting;
	return pair;
}

static void fit_row(void *context, size_t row)
{
	const struct work *work = context;
	const struct compared_runs *runs = work->runs;
	struct test_sample sample = test_sample_of(runs->test_count, runs->columns);
	AUTO_FREE const struct point **tests = xcalloc(sample.count + 1, sizeof(const struct point *));
	AUTO_FREE struct point *space = xreallocarray(NULL, sample.count * runs->columns + 1, sizeof *space);
	for (size_t i = 0; i < sample.count; i++)
		tests[i] = points_of(work, &runs->tests[test_sample_pick(&sample, i)], row, space + i * runs->columns);
	sample.tests = tests;
	uint32_t fields[SERIES_LIMIT] = { 0 };
	for (size_t column = 0; runs->machine_fields && column < runs->history; column++)
		fields[column + work->is_rotated] = runs->machine_fields[column];
	sample.machine_fields = fields;
	struct row_model *fit = &work->rows[row];
	struct metric_traits total = total_traits(row == runs->metric_count + EVENT_TIME);
	machine_model_fit(&fit->model, &sample, 0, row < runs->metric_count ? runs->metrics[row].traits : total);
	machine_model_set_base(&fit->model,
			       (struct series_base){ .own_from = runs->own_from, .is_of_patch = runs->is_patch });
	for (const struct compared_test *test = runs->tests; test < runs->tests + runs->test_count; test++) {
		size_t earlier = compared_earlier_column(runs, test, row);
		if (!fit->pairs[earlier].model)
			fit->pairs[earlier] = pair_with(work, &fit->model, earlier);
	}
}

static void compare_test(void *context, size_t index)
{
	const struct work *work = context;
	const struct compared_runs *runs = work->runs;
	const struct compared_test *test = &runs->tests[index];
	for (size_t row = 0; row < compared_rows(runs); row++) {
		struct point space[SERIES_LIMIT], none = { 0 };
		struct metric_change *change = &work->changes[index * compared_rows(runs) + row];
		if (row == 0 && test->paired)
			*change = metric_of_pairs(test->paired);
		else if (runs->column[BEFORE] == NO_COLUMN)
			*change = metric_one_sided(none, compared_point(runs, test, row, runs->column[AFTER]));
		else
			*change = metric_compare(&work->rows[row].pairs[compared_earlier_column(runs, test, row)],
						 points_of(work, test, row, space));
	}
}

struct metric_change *run_metrics_compare(const struct compared_runs *runs, bool *moved_together)
{
	size_t rows = compared_rows(runs);
	AUTO_FREE struct row_model *models = xcalloc(rows, sizeof *models);
	struct work work = { .runs = runs,
			     .is_rotated = runs->columns > runs->history && runs->column[BEFORE] == runs->columns - 1,
			     .rows = models,
			     .changes = xcalloc(runs->test_count * rows + 1, sizeof *work.changes) };
	if (runs->column[BEFORE] != NO_COLUMN)
		parallel_for(rows, fit_row, &work);
	if (runs->only_test)
		compare_test(&work, (size_t)(runs->only_test - runs->tests));
	else
		parallel_for(runs->test_count, compare_test, &work);
	for (size_t row = 0; row < rows; row++) {
		moved_together[row] =
			runs->column[BEFORE] != NO_COLUMN && models[row].pairs[runs->column[BEFORE]].is_real_change;
		machine_model_clear(&models[row].model);
	}
	return work.changes;
}
