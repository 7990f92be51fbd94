/* metric.h: whether a metric changed between two runs. */
#pragma once

#include "compare/history/machine_model.h"
#include "compare/paired.h"
#include "compare/two_samples.h"

struct metric_change {
	double before, after; /* The runs' values. NaN for a side without any. */
	double ratio;	      /* NaN unless both are positive. */
	/* The later value against the test's level up to the earlier run, less what the machine did to all tests. */
	double adjusted;
	/*
	 * The relative change that noise may explain, which is the smallest that could be seen. NaN if it is unknown.
	 */
	double noise;
	enum verdict verdict;
	enum finding finding;
	bool from_history; /* The noise was estimated from other runs too, not only from these two. */
};

/* Two of a model's columns. Either may be the earlier one. */
struct run_pair {
	const struct machine_model *model;
	size_t before, after;
	bool is_real_change; /* What all tests did between them is not taken out. */
	enum sitting sitting;
};

struct run_pair run_pair_of(const struct machine_model *model, size_t before, size_t after);

/* `points` has the model's columns. */
struct metric_change metric_compare(const struct run_pair *pair, const struct point *points);
struct metric_change metric_of_pairs(const struct paired_change *paired);
/* For a test that lacks a value on one side, or for a run without an earlier one. */
struct metric_change metric_one_sided(struct point before, struct point after);

/* A test's noise on one of its machine's ordinary nights. NaN where it is unknown. */
struct metric_noise {
	double least_seen; /* The smallest relative change that one run could show. */
	double spike_rate; /* The share of its runs that were spikes. */
};

struct metric_noise metric_noise_of(const struct machine_model *model, const struct point *points);
