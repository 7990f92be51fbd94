/*
 * A machine moves all its tests together from night to night, so their spread says little about the noise of their
 * mean. The interval therefore comes from how far the same mean has moved between the machine's recent runs.
 */
#include "compare/geomean.h"

#include "compare/stats.h"

#define COVERAGE 0.95
#define COVERAGE_Z 1.96
/* With fewer changes than this, the interval is at least as wide as the tests' spread makes it. */
enum { ENOUGH_CHANGES = 4 };

struct sums {
	double count, sum, squares;
};

static void add(struct sums *sums, double value)
{
	sums->count++;
	sums->sum += value;
	sums->squares += square(value);
}

/* NaN unless the test passed with a positive value. */
static double log_value(struct point point)
{
	return point_is_usable(point) && point.best > 0 ? log(point.best) : NAN;
}

/* Adds to each column the test's change since its previous value. */
static void add_changes(const struct compared_runs *runs, const struct compared_test *test, size_t row,
			struct sums *by_column)
{
	double previous = NAN;
	for (size_t column = 0; column < runs->history; column++) {
		double value = log_value(compared_point(runs, test, row, column));
		if (!isnan(value - previous))
			add(&by_column[column], value - previous);
		previous = isnan(value) ? previous : value;
	}
}

/* Student's quantile. The approximation is poor for one and two degrees of freedom, which have exact forms. */
static double student(double freedom)
{
	if (freedom == 1)
		return tan(COVERAGE * M_PI / 2);
	return freedom == 2 ? COVERAGE * sqrt(2 / (1 - square(COVERAGE))) : student_from_normal(COVERAGE_Z, freedom);
}

static double margin_from_spread(struct sums ratios)
{
	if (ratios.count < 2)
		return NAN;
	double variance = fmax(0, ratios.squares - square(ratios.sum) / ratios.count) / (ratios.count - 1);
	return student(ratios.count - 1) * sqrt(variance / ratios.count);
}

/*
 * Whatever their distribution, a further change is no larger than the k-th smallest of n with the probability
 * k / (n + 1). Where there are too few for that to reach the coverage, they are taken to be normal.
 */
static double margin_from_changes(double *sizes, size_t count)
{
	sort_numbers(sizes, count);
	size_t rank = (size_t)ceil(COVERAGE * (double)(count + 1));
	if (rank <= count)
		return sizes[rank - 1];
	struct sums all = { 0 };
	for (size_t i = 0; i < count; i++)
		add(&all, sizes[i]);
	return fmax(sizes[count - 1], student(all.count) * sqrt(all.squares / all.count));
}

struct geomean geomean_compare(const struct compared_runs *runs, size_t row)
{
	AUTO_FREE struct sums *by_column = xcalloc(runs->history + 1, sizeof *by_column);
	struct sums ratios = { 0 };
	for (const struct compared_test *test = runs->tests; test < runs->tests + runs->test_count; test++) {
		double change = log_value(compared_point(runs, test, row, runs->column[AFTER])) -
				log_value(compared_point(runs, test, row, compared_earlier_column(runs, test, row)));
		if (isnan(change))
			continue;
		add(&ratios, change);
		add_changes(runs, test, row, by_column);
	}
	if (!ratios.count)
		return (struct geomean){ .ratio = NAN, .margin = NAN };

	/* The compared change is no evidence about itself, and the mean of far fewer tests is noisier. */
	AUTO_FREE double *sizes = xcalloc(runs->history + 1, sizeof *sizes);
	size_t count = 0;
	for (size_t column = 0; column < runs->history; column++)
		if (column != runs->column[AFTER] && by_column[column].count >= ratios.count / 2)
			sizes[count++] = fabs(by_column[column].sum / by_column[column].count);
	double margin = count ? margin_from_changes(sizes, count) : NAN;
	if (count < ENOUGH_CHANGES)
		margin = fmax(margin, margin_from_spread(ratios));
	return (struct geomean){ .tests = (size_t)ratios.count,
				 .ratio = exp(ratios.sum / ratios.count),
				 .margin = expm1(margin),
				 .from_history = count > 0 };
}
