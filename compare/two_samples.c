#include "compare/two_samples.h"

#include "compare/stats.h"

/* Runs that took turns begin and end within this share of their length. */
#define TURN_SHARE 0.1
#define LONGEST_PAUSE_SECONDS 600
/* How much less sure a median is than a mean. */
#define MEDIAN_ERROR 1.2533
enum { LEAST_SAMPLES = 5 };

enum sitting sitting_of(struct time_span a, struct time_span b)
{
	double slack = TURN_SHARE * fmax(a.end - a.start, b.end - b.start);
	if (fabs(a.start - b.start) <= slack && fabs(a.end - b.end) <= slack)
		return SITTING_IN_TURN;
	return fmax(a.start, b.start) - fmin(a.end, b.end) <= LONGEST_PAUSE_SECONDS ? SITTING_BACK_TO_BACK
										    : SITTING_SEPARATE;
}

/* On the series' scale. */
struct samples {
	double value, median;
	double variance, freedom; /* Of the median. */
};

static struct samples samples_at(const struct series *series, size_t at, enum sitting sitting)
{
	struct point point = series->points[series->column[at]];
	double value = series->y[at] + series->machine[at];
	/* More samples do not average out a drift. It is taken to be as large as what the machine did within a run. */
	double drift = sitting == SITTING_IN_TURN ? 0 : 1;
	return (struct samples){
		.value = value,
		.median = value - (series->traits.use_median ? 0 : log1p(-point.median_offset)),
		.variance = square(point.deviation) * (square(MEDIAN_ERROR) / point.samples + drift),
		.freedom = point.samples >= LEAST_SAMPLES && point.best > 0 && point.deviation > 0
				   ? (double)point.samples - 1
				   : NAN,
	};
}

/* Welch's test on the medians, which outliers move less than means. The runs' values must differ as much. */
struct run_jump two_samples_judge(const struct series *series, size_t before, size_t after, enum sitting sitting)
{
	struct samples a = samples_at(series, before, sitting), b = samples_at(series, after, sitting);
	double variance = a.variance + b.variance;
	double freedom = square(variance) / (square(a.variance) / a.freedom + square(b.variance) / b.freedom);
	struct run_jump jump = { .size = b.value - a.value, .limit = NAN };
	if (isnan(freedom))
		return jump;
	jump.limit = student_from_normal(RUN_Z, freedom) * sqrt(variance);
	double shown = fmin(fabs(jump.size), (b.median - a.median) * copysign(1, jump.size));
	if (shown <= jump.limit)
		jump.finding = FINDING_WITHIN_NOISE;
	else if (shown < series_least_change(series, before))
		jump.finding = FINDING_TOO_SMALL;
	else
		jump.finding =
			series_hides_change(series, before, after, shown) ? FINDING_SAME_BINARY : FINDING_CHANGED;
	return jump;
}
