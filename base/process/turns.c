#include "base/process/turns.h"

#include <pthread.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process/interrupt.h"

enum { CHECK_NANOSECONDS = 100000000, SECOND_NANOSECONDS = 1000000000 };

struct waiter {
	TAILQ_ENTRY(waiter) link;
	pthread_cond_t woken;
	bool has_turn;
};

struct turns {
	struct turns_opts opts;
	pthread_mutex_t lock;
	TAILQ_HEAD(, waiter) queue; /* Empty while a turn is free. */
	size_t taken, waiting;
};

struct turns *turns_new(const struct turns_opts *opts)
{
	struct turns *turns = NEW(struct turns);
	turns->opts = *opts;
	pthread_mutex_init(&turns->lock, NULL);
	TAILQ_INIT(&turns->queue);
	return turns;
}

void turns_free(struct turns *turns)
{
	if (turns)
		pthread_mutex_destroy(&turns->lock);
	free(turns);
}

static void wait_briefly(struct turns *turns, struct waiter *waiter)
{
	struct timespec until;
	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += CHECK_NANOSECONDS;
	until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
	until.tv_nsec %= SECOND_NANOSECONDS;
	pthread_cond_clockwait(&waiter->woken, &turns->lock, CLOCK_MONOTONIC, &until);
}

static struct error *check_deadline(const struct turns *turns, double deadline)
{
	if (clock_steady() < deadline)
		return interrupt_check();
	return error_with_retry_after(
		error_new(ERR_LIMIT, "the server is busy: no turn among its %s came within the limit of %g s",
			  turns->opts.what, turns->opts.seconds),
		BUSY_RETRY_SECONDS);
}

/* Call it with the lock held. */
static struct error *wait_in_queue(struct turns *turns)
{
	if (turns->waiting == turns->opts.most_waiting)
		return error_with_retry_after(error_new(ERR_LIMIT,
							"the server is busy: the limit of %zu waiting %s is reached",
							turns->waiting, turns->opts.what),
					      BUSY_RETRY_SECONDS);
	struct waiter waiter = { .woken = PTHREAD_COND_INITIALIZER };
	double deadline = clock_steady() + turns->opts.seconds;
	struct error *err = NULL;
	TAILQ_INSERT_TAIL(&turns->queue, &waiter, link);
	turns->waiting++;
	while (!waiter.has_turn && !(err = check_deadline(turns, deadline)))
		wait_briefly(turns, &waiter);
	if (!waiter.has_turn)
		TAILQ_REMOVE(&turns->queue, &waiter, link);
	turns->waiting--;
	pthread_cond_destroy(&waiter.woken);
	return err;
}

struct error *turn_begin(struct turns *turns)
{
	struct error *err = NULL;
	pthread_mutex_lock(&turns->lock);
	if (turns->taken < turns->opts.at_once)
		turns->taken++;
	else
		err = wait_in_queue(turns);
	pthread_mutex_unlock(&turns->lock);
	return err;
}

void turn_end(struct turns *turns)
{
	pthread_mutex_lock(&turns->lock);
	struct waiter *next = TAILQ_FIRST(&turns->queue);
	if (next) {
		TAILQ_REMOVE(&turns->queue, next, link);
		next->has_turn = true;
		pthread_cond_signal(&next->woken);
	} else {
		turns->taken--;
	}
	pthread_mutex_unlock(&turns->lock);
}

struct turn_counts turns_count(struct turns *turns)
{
	pthread_mutex_lock(&turns->lock);
	struct turn_counts counts = { .taken = turns->taken, .waiting = turns->waiting };
	pthread_mutex_unlock(&turns->lock);
	return counts;
}
