/*
 * spikes.h: jumps that came back within a few runs. Real noise has far more of them than a normal distribution, and
 * each machine has its own. So the spikes that a machine has had decide how long a jump must last to be believed.
 */
#pragma once

#include "base/vector.h"
#include "compare/history/series.h"

/* A departure from a series' level. */
struct jump {
	uint8_t column;	  /* Of its first run. */
	uint8_t length;	  /* In runs. */
	uint8_t repeats;  /* Further runs at the same order that showed it too. */
	bool is_outsized; /* Normal noise never reaches it, in any number of tests. */
	float height;	  /* In its series' spike_unit(). */
};

/*
 * Noisy tests have higher spikes than quiet ones, but not in proportion. So spikes are compared across tests in units
 * of the square root of each test's deviation.
 */
double spike_unit(const struct series *series);
/* `size` is on the series' scale. */
struct jump jump_of(const struct series *series, size_t at, size_t length, double size);

struct spikes {
	size_t count;
	struct jump items[SERIES_LIMIT / 2];
};

/* The series' noise must have been measured. A jump that came and went with new binaries is no spike. */
void spikes_find(const struct series *series, struct spikes *spikes);

/* The height of the second highest of one or two runs that has the sign of `direction` and is not at `column`, or 0. */
double spikes_usual_height(const struct spikes *spikes, size_t column, double direction);

/* The spikes of some of a machine's tests. Zeroed, it is empty. */
struct spike_record {
	VECTOR(struct recorded_spike {
		struct jump jump;
		size_t test; /* Any number that the spikes of one test share. */
	}) list;
	double coverage; /* Those tests' share of all. */
	bool is_spiky;	 /* It has more than normal noise gives. If not, only outsized ones make a longer jump wait. */
	double everyday; /* Spikes of up to so many deviations are so frequent that they count as noise. */
};

void spike_record_add(struct spike_record *record, const struct spikes *spikes);
/* Call it after the last one. `runs` is the sum of the series' lengths. */
void spike_record_finish(struct spike_record *record, size_t runs);

/* Whether two other runs had a spike that is about as large, and as long: in the test itself, or in two others. */
bool spikes_explain(const struct spike_record *record, const struct spikes *own, struct jump jump);
