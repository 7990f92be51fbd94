#include "bot/paired/rounds.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/run/binary.h"

/* Of the time, once a change has shown. The rest is for the profiles. */
#define TIMING_SHARE 0.5
/* Processor times stand in only if their interval is narrower by this factor. */
#define CLEARLY_NARROWER 1.5
/* Judging takes time in proportion to the pairs, so it is done whenever they have grown by this part. */
enum { JUDGED_EVERY = 50 };
/* What a program that was too quick for the kernel's accounts is taken to have used. */
#define LEAST_SECONDS 1e-6

static const char *const names[] = {
	[MEASURE_TIME] = "execution_time", [MEASURE_USER_TIME] = "user_time", [MEASURE_MEMORY] = "mem_bytes",
	[MEASURE_CODE_SIZE] = "code_size", [MEASURE_FAILURE] = "status",
};

const char *measure_name(enum measure measure)
{
	return names[measure];
}

bool measure_named(const char *name, enum measure *out)
{
	size_t index;
	if (!text_find(name, names, COUNT_OF(names), &index))
		return false;
	*out = index;
	return true;
}

void rounds_shuffle(size_t *order, size_t count)
{
	static bool is_seeded;
	if (!is_seeded)
		srand48((long)fmod(1e6 * clock_now(), INT32_MAX));
	is_seeded = true;
	for (size_t i = 0; i < count; i++) {
		size_t other = (size_t)(drand48() * (double)(i + 1));
		order[i] = i;
		order[i] = order[other];
		order[other] = i;
	}
}

static struct error *measure_one(struct rounds *rounds, const struct program *program, struct measured *out,
				 double *waited)
{
	struct execution execution = { 0 };
	for (size_t tries = 0; rounds->measure != MEASURE_CODE_SIZE && tries <= rounds->retries; tries++) {
		TRY(runner_run(rounds->runner, program, rounds->timeout, &execution));
		if (!execution.failure || execution.timed_out || rounds->measure == MEASURE_FAILURE)
			break;
	}
	const double values[] = {
		[MEASURE_TIME] = execution.wall,
		[MEASURE_USER_TIME] = fmax(execution.user, LEAST_SECONDS),
		[MEASURE_MEMORY] = execution.peak_bytes,
		[MEASURE_CODE_SIZE] = rounds->measure == MEASURE_CODE_SIZE ? binary_code_size(program, NULL) : NAN,
		[MEASURE_FAILURE] = execution.failure ? 2 : 1,
	};
	*out = (struct measured){ .value = values[rounds->measure],
				  .wall = execution.wall,
				  .processor = fmax(execution.user + execution.system, LEAST_SECONDS) };
	out->has_failed = execution.failure;
	*waited = rounds->measure == MEASURE_TIME ? execution.waited : 0;
	rounds->processor_seconds = fmax(rounds->processor_seconds, out->processor);
	if (out->value > 0 && (!execution.failure || rounds->measure == MEASURE_FAILURE))
		return NULL;
	rounds->failed = program;
	const char *lack = rounds->measure == MEASURE_MEMORY
				   ? "takes too little memory to measure"
				   : "has no program whose code can be measured: the command must name it by its path";
	return error_new(ERR_INPUT, "%s %s", program->name, execution.failure ?: lack);
}

/* Waiting for a processor is no part of a single thread's time. Several may have been waiting for each other. */
struct error *rounds_measure(struct rounds *rounds, const struct program *const *programs, size_t count,
			     struct measured *out)
{
	assert(count <= MOST_PROGRAMS);
	size_t order[MOST_PROGRAMS];
	double waited[MOST_PROGRAMS] = { 0 };
	bool all_are_single = true;
	rounds->failed = NULL;
	rounds->processor_seconds = 0;
	rounds_shuffle(order, count);
	for (size_t *next = order; next < order + count; next++) {
		TRY(measure_one(rounds, programs[*next], &out[*next], &waited[*next]));
		all_are_single &= !isnan(waited[*next]);
	}
	for (size_t i = 0; all_are_single && i < count; i++)
		out[i].value -= waited[i];
	return NULL;
}

static void show_progress(const struct paired_change *change, double seconds)
{
	if (isnan(change->low))
		log_progress("%zu of at least %d pairs in %.0f s", change->pairs, LEAST_PAIRS, seconds);
	else
		log_progress("%zu pairs in %.0f s: %+.1f%% (%+.1f%% to %+.1f%%)", change->pairs, seconds,
			     100 * (change->ratio - 1), 100 * (change->low - 1), 100 * (change->high - 1));
}

struct pair_list {
	struct value_pairs values, processor_times;
	/* Of each program's runs, the least share of one that it spent off the processor. Threads make it negative. */
	double least_idle[SIDES];
};

static void pair_list_clear(struct pair_list *list)
{
	vector_clear(&list->values);
	vector_clear(&list->processor_times);
}

static void add_pair(struct pair_list *list, const struct measured runs[SIDES])
{
	vector_push(&list->values, { .before = runs[BEFORE].value, .after = runs[AFTER].value });
	vector_push(&list->processor_times, { .before = runs[BEFORE].processor, .after = runs[AFTER].processor });
	for (enum side side = BEFORE; side < SIDES; side++)
		list->least_idle[side] = fmin(list->least_idle[side], 1 - runs[side].processor / runs[side].wall);
}

/*
 * The kernel does not tell how long a script's children waited for a processor. But where an undisturbed run of each
 * program has shown that its wall time is its processor time, that can stand for it, if the wall times agree.
 */
static struct paired_change judge(const struct rounds *rounds, const struct pair_list *list)
{
	struct paired_change change = paired_judge(list->values, rounds->least_change);
	if (rounds->measure != MEASURE_TIME || change.is_sure ||
	    fmax(fabs(list->least_idle[BEFORE]), fabs(list->least_idle[AFTER])) > rounds->least_change / 2)
		return change;
	struct paired_change busy = paired_judge(list->processor_times, rounds->least_change);
	busy.is_processor_time = true;
	bool is_far_narrower = CLEARLY_NARROWER * (busy.high - busy.low) < change.high - change.low;
	return is_far_narrower && change.low <= busy.ratio && busy.ratio <= change.high ? busy : change;
}

struct error *rounds_compare(struct rounds *rounds, const struct program *const programs[SIDES], double start,
			     struct paired_change *out)
{
	__attribute__((cleanup(pair_list_clear))) struct pair_list list = { .least_idle = { 1, 1 } };
	struct paired_change change = { 0 };
	struct measured runs[SIDES] = { 0 };
	log_progress("warming up");
	TRY(rounds_measure(rounds, programs, SIDES, runs));
	for (bool is_over = false; !is_over;) {
		TRY(rounds_measure(rounds, programs, SIDES, runs));
		add_pair(&list, runs);
		size_t count = list.values.count;
		double spent = clock_steady() - start, after_next = spent + spent / (double)(count + 1);
		bool is_late = after_next > rounds->seconds * (change.verdict ? TIMING_SHARE : 1);
		if (!is_late && count <= change.pairs + change.pairs / JUDGED_EVERY)
			continue;
		change = judge(rounds, &list);
		show_progress(&change, spent);
		is_over = change.is_sure || (change.verdict && is_late) ||
			  (after_next > rounds->seconds && count >= rounds->least_pairs);
	}
	*out = change;
	return NULL;
}
