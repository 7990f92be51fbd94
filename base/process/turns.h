/* turns.h: lets only so many threads do something at once, in the order in which they asked. */
#pragma once

#include "base/error.h"

/* How long a caller that was refused for lack of capacity is asked to wait. */
enum { BUSY_RETRY_SECONDS = 5 };

struct turns;

struct turns_opts {
	const char *what; /* For messages, in the plural: "reads". */
	size_t at_once, most_waiting;
	double seconds; /* The longest wait. */
};

struct turns *turns_new(const struct turns_opts *opts);
/* After every turn has ended. */
void turns_free(struct turns *turns);

/* ERR_LIMIT with a time to retry after, if the queue is full or too slow. The wait also ends by interrupt_check(). */
MUST_USE struct error *turn_begin(struct turns *turns);
void turn_end(struct turns *turns);

struct turn_counts {
	size_t taken, waiting;
};

struct turn_counts turns_count(struct turns *turns);
