/* rounds.h: measures programs in rounds, each in a random order, so that the machine's doings fall on all alike. */
#pragma once

#include "bot/run/runner.h"
#include "compare/paired.h"
#include "model/pairing.h"

enum measure {
	MEASURE_TIME,
	MEASURE_USER_TIME,
	MEASURE_MEMORY,
	MEASURE_CODE_SIZE,
	MEASURE_FAILURE, /* 1 for a pass, and 2 for a failure. */
};

/* The names are those of the metrics that `record` gives, and "status". */
#define MEASURE_NAMES "execution_time|user_time|mem_bytes|code_size|status"
const char *measure_name(enum measure measure);
/* False leaves *out alone. */
bool measure_named(const char *name, enum measure *out);

static inline bool measure_is_time(enum measure measure)
{
	return measure == MEASURE_TIME || measure == MEASURE_USER_TIME;
}

struct rounds {
	struct runner *runner;
	enum measure measure;
	double least_change; /* The least relative change that matters. */
	double seconds;	     /* For one comparison, with its profiles. */
	size_t least_pairs;  /* So many are made even if that takes longer. 0 makes `seconds` a strict limit. */
	double timeout;	     /* For one run. 0 for none. */
	size_t retries;	     /* How often a run that fails is made again. */

	/* Set by the calls below. */
	const struct program *failed; /* The one that made the last call fail with ERR_INPUT, or NULL. */
	double processor_seconds;     /* The most that a program took in the last round. */
};

enum { MOST_PROGRAMS = 3 };

/* One run of one program. */
struct measured {
	double value;
	double wall, processor; /* Seconds. */
	bool has_failed;
};

/* The numbers below `count`, in a random order. */
void rounds_shuffle(size_t *order, size_t count);
/* One result for each program. A program that fails is an error, unless that is what is measured. */
MUST_USE struct error *rounds_measure(struct rounds *rounds, const struct program *const *programs, size_t count,
				      struct measured *out);
/*
 * After a warm-up, measures pairs until the answer is sure or the time from `start`, a steady clock's, is up. Once a
 * change shows, it leaves some of the time for finding its function.
 */
MUST_USE struct error *rounds_compare(struct rounds *rounds, const struct program *const programs[SIDES], double start,
				      struct paired_change *out);
