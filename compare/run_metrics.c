#include "compare/run_metrics.h"

#include "base/process/parallel.h"

struct work {
	const struct compared_runs *runs;
	struct metric_change *changes;
};

static void compare_test(void *context, size_t index)
{
	const struct work *work = context;
	const struct compared_runs *runs = work->runs;
	const struct compared_test *test = &runs->tests[index];
	for (size_t row = 0; row < compared_rows(runs); row++) {
		struct point history[SERIES_LIMIT];
		size_t count = 0;
		for (size_t column = 0; column < runs->history && count < SERIES_LIMIT; column++)
			if (column != runs->column[AFTER])
				history[count++] = compared_point(runs, test, row, column);
		work->changes[index * compared_rows(runs) + row] = metric_compare(
			compared_point(runs, test, row, runs->column[BEFORE]),
			compared_point(runs, test, row, runs->column[AFTER]), history, count,
			row < runs->metric_count ? runs->metrics[row].traits : (struct metric_traits){ 0 });
	}
}

struct metric_change *run_metrics_compare(const struct compared_runs *runs)
{
	struct work work = { .runs = runs,
			     .changes = xcalloc(runs->test_count * compared_rows(runs) + 1, sizeof *work.changes) };
	parallel_for(runs->test_count, compare_test, &work);
	return work.changes;
}
