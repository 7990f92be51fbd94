/* series.h: one metric of one test over runs, and how noisy it is. docs/statistics.md explains the model. */
#pragma once

#include "compare/point.h"

#define SMALLEST_CHANGE 0.01	  /* A relative change below this does not matter, unless the suite says otherwise. */
#define SUITE_THRESHOLD_SHARE 0.5 /* A move of all tests together matters from this share of the threshold. */
#define MACHINE_DRIFT 0.223	  /* ln 1.25: how far two runs of one program may differ on a shared machine. */

enum { SERIES_LIMIT = 128 };
/* A level is the median of at most so many runs. */
enum { LEVEL_RUNS = 8 };
/* What lasts longer than so many runs is no spike. */
enum { LONGEST_SPIKE = 5 };

static inline double traits_threshold(struct metric_traits traits)
{
	return traits.threshold ?: SMALLEST_CHANGE;
}

struct noise {
	double deviation; /* Of one run's value, on the series' scale. */
	double freedom;	  /* The estimate's degrees of freedom. 0 if there is no estimate. */
	bool is_count;	  /* Sizes or large whole numbers that repeat to the digit: no machine disturbs them. */
};

/* What a comparison knows of its earlier run. */
struct series_base {
	size_t own_from;  /* The columns before this are of another branch, and say nothing of its level. */
	bool is_of_patch; /* A level that it is the first to show counts, even if that is better. */
};

/* The runs that have samples and did not fail, on a scale where a difference is a relative change and up is worse. */
struct series {
	struct metric_traits traits;
	const struct point *points; /* By column. NULL for a series that stands for a whole suite. */
	struct noise noise;
	double usual_deviation; /* Of the machine's other tests, or 0. */
	struct series_base base;
	size_t count;
	uint8_t column[SERIES_LIMIT];
	double y[SERIES_LIMIT];
	float machine[SERIES_LIMIT]; /* What has been taken out of y as the machine's doing. */
	float spread[SERIES_LIMIT];  /* How many times noisier than usual the run was: at least 1. */
};

/* There are at most SERIES_LIMIT columns. The series refers to the points. Its noise is not yet measured. */
void series_init(struct series *series, const struct point *points, size_t columns, struct metric_traits traits);
void series_add(struct series *series, size_t column, double y);
void series_remove(struct series *series, size_t from, size_t count);
/* Zeroed for a series that stands for a whole suite. */
static inline struct point series_point(const struct series *series, size_t at)
{
	return series->points ? series->points[series->column[at]] : (struct point){ 0 };
}

/* Counts so much of a run's value as the machine's doing. */
static inline void series_take_out(struct series *series, size_t at, double part)
{
	series->y[at] -= part;
	series->machine[at] += (float)part;
}

/*
 * Whether it is a count, and most tests changed at this run although they mostly keep their values. That was a commit,
 * so a level begins here.
 */
bool series_suite_changed(const struct series *series, size_t at);

/* The index of the first run at or after this column. */
size_t series_index(const struct series *series, size_t column);

/*
 * Sets the noise, from the changes between runs without the outsized ones, and from the spread within runs. The change
 * that leads to the run `judged`, which may be SIZE_MAX, is left out.
 */
void series_measure_noise(struct series *series, size_t judged);
/*
 * The deviation times the quantile of Student's t for this normal one. Without an estimate, it rests on MACHINE_DRIFT.
 */
double series_limit(const struct series *series, double z);
/* Of the weighted mean of the runs [from, to), in units of the noise's variance. */
double series_variance_of_mean(const struct series *series, size_t from, size_t to);
/* For each run, the median of the runs around it. That follows steps exactly, and ignores spikes. */
void series_running_level(const struct series *series, double *level);
/* The median of the runs [from, to), which are at most LEVEL_RUNS. */
double series_level(const struct series *series, size_t from, size_t to);
/* The same in the metric's unit, for a machine whose part is `machine`. */
double series_value(const struct series *series, size_t from, size_t to, double machine);

/* The least relative change that matters at a run: the threshold, or more where the timer is coarse. */
double series_least_change(const struct series *series, size_t at);

/* A new hash means something only in a series that rarely has one. */
enum binary_change { BINARY_UNKNOWN, BINARY_SAME, BINARY_NEW };

/* The normal quantile that a change needs where a new binary makes it likely. */
#define NEW_BINARY_Z 3.6

bool series_same_binary(const struct series *series, size_t a, size_t b);
/* What the hashes say about two runs. Unknown for a metric that does not follow the binary. */
enum binary_change series_binary_change(const struct series *series, size_t a, size_t b);
/* How large a change must be to count at once, although the binary is the same. */
double series_same_binary_limit(const struct series *series, size_t a, size_t b);
/* Whether the binary is the same, and a change of that size is not over the limit. */
bool series_hides_change(const struct series *series, size_t a, size_t b, double size);
