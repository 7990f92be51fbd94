/*
 * machine_model.h: what a machine did to one metric of all its tests, over some runs. It is learned from a sample of
 * the tests, and taken out of each test before that is judged. docs/statistics.md explains it.
 */
#pragma once

#include "compare/history/machine_states.h"
#include "compare/history/spikes.h"

/* A sample needs no more tests than this. */
enum { SAMPLE_TESTS = 320 };

struct test_sample {
	const struct point *const *tests; /* Each is by row, and then by column. */
	size_t count, columns;
	const uint32_t *machine_fields; /* For each column, a fingerprint of them. May be NULL. */
	size_t all;			/* The count of tests that it was drawn from. */
};

/* The caller then sets `tests`. */
static inline struct test_sample test_sample_of(size_t all, size_t columns)
{
	return (struct test_sample){ .count = MIN(all, SAMPLE_TESTS), .columns = columns, .all = all };
}

/* Which of all tests is the sample's test `number`. They are evenly spaced. */
static inline size_t test_sample_pick(const struct test_sample *sample, size_t number)
{
	return (size_t)((uint64_t)number * sample->all / sample->count);
}

struct machine_model {
	size_t columns;
	struct metric_traits traits;
	struct series_base base; /* For the series that it makes. */
	struct run_state states[SERIES_LIMIT];
	/* Those that the machine's fields name. They serve where the tests cannot tell: for the suite, and for few
	 * tests. */
	struct run_state named_states[SERIES_LIMIT];
	struct run_effect {
		double common; /* How far the tests have moved together since the first run, on the series' scale. */
		double wobble; /* The part of that which comes and goes, and to which each test has its own response. */
		float spread;  /* How many times noisier than usual the tests were. */
	} effects[SERIES_LIMIT];
	bool has_wobble;
	double usual_deviation; /* The median test's, or 0 with too few tests. */
	struct series suite;	/* The common factor, without the states' part. Empty with too few tests. */
	struct spike_record spikes, suite_spikes;
};

/* Fits the row `row` of the sample's points. */
void machine_model_fit(struct machine_model *model, const struct test_sample *sample, size_t row,
		       struct metric_traits traits);
void machine_model_clear(struct machine_model *model);

void machine_model_set_base(struct machine_model *model, struct series_base base);

/* Whether the common change between two columns is more than the machine explains, and so the programs' doing. */
bool machine_model_is_real_change(const struct machine_model *model, size_t before, size_t after);

/* Gives a test's series back what all tests did, but for the states. */
void machine_model_restore_suite(const struct machine_model *model, struct series *series);

/* A test's series without the machine's part, with its noise measured. `judged` is a column, or SIZE_MAX. */
void machine_model_series(const struct machine_model *model, const struct point *points, size_t judged,
			  struct series *series);
