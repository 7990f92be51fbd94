#include "compare/events/doubts.h"

#include <math.h>

#include "compare/stats.h"

/* Interrupts and other processes' work can add this share of a test to the kernel's part. */
#define KERNEL_NOISE 0.1
/* In a rerun, a function must change by so many of its standard errors plus so many times as much as the others. */
#define RERUN_ERRORS 3
#define RERUN_TIMES_OTHERS 4
/* Or else it must about double or halve, and by this share of the test. */
#define CERTAIN_RATIO 1.95
#define CERTAIN_SHARE 0.2

/* The function's part in the two sums of struct doubts. */
static void add_movement(const struct symbol_change *change, double *weight, double *squares)
{
	if (change->symbol->in_kernel || !symbol_is_well_sampled(change))
		return;
	double cost = change->cost[BEFORE] + change->cost[AFTER];
	*weight += cost;
	*squares += cost * square(log(change->cost[AFTER] / change->cost[BEFORE]));
}

static double kernel_cost(const struct pairing *pairing, const struct event_change *event, enum side side)
{
	struct cost cost = event_sum_total(pairing->profiles[side], &event->paired->sums[side], COVERS_KERNEL);
	return (double)cost.period * event->scale[side];
}

struct doubts doubts_gather(const struct pairing *pairing, const struct event_change *event, double shift,
			    bool is_changed)
{
	struct doubts doubts = {
		.pairing = pairing,
		.event = event,
		.is_rerun = pairing->same_program && !is_changed && event->kind != EVENT_INSTRUCTIONS,
	};
	for (size_t i = 0; doubts.is_rerun && i < event->symbol_count; i++)
		add_movement(&event->symbols[i], &doubts.weight, &doubts.squares);
	/* A test that runs mostly in the kernel is judged there as any other is in its program. */
	double kernel_before = kernel_cost(pairing, event, BEFORE);
	if (kernel_before < event->total[BEFORE] / 2) {
		double half_of_change = fabs(event->total[AFTER] - event->total[BEFORE]) / 2;
		doubts.kernel_excess = kernel_cost(pairing, event, AFTER) / shift - kernel_before;
		doubts.least_kernel_excess =
			fmin(KERNEL_NOISE * event->total[BEFORE], is_changed ? half_of_change : INFINITY);
	}
	return doubts;
}

/* Whether the side on which the symbol is cheaper has enough extra unresolved cost to hold half of the difference. */
static bool unresolved_may_explain(const struct doubts *doubts, const struct symbol_change *change)
{
	enum side smaller = change->excess > 0 ? BEFORE : AFTER;
	double unresolved[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++)
		unresolved[side] = event_unresolved_near(doubts->pairing, doubts->event, change->symbol, side);
	unresolved[AFTER] /= change->shift;
	return unresolved[smaller] - (change->absent[smaller] ? 0 : unresolved[!smaller]) > fabs(change->excess) / 2;
}

/* Samples are missed in bursts, which may fall on some functions only. That leaves the total as it is. */
static bool missed_may_explain(const struct event_change *event, const struct symbol_change *change)
{
	double missed = event_missed(event, BEFORE) + event_missed(event, AFTER);
	double total_added = event->total[AFTER] - event->total[BEFORE];
	return missed > fabs(change->excess) / 2 && total_added / change->excess < 0.5;
}

static bool interrupts_may_explain(const struct doubts *doubts, const struct symbol_change *change)
{
	double kernel_excess = change->excess > 0 ? doubts->kernel_excess : -doubts->kernel_excess;
	return change->symbol->in_kernel && kernel_excess < doubts->least_kernel_excess;
}

/*
 * Other processes slow some functions far more than others, through the caches that they share. The root mean square
 * of the other functions' log ratios shows how disturbed the machine was.
 */
static bool disturbance_may_explain(const struct doubts *doubts, const struct symbol_change *change)
{
	double before = change->cost[BEFORE], after = before + change->excess;
	double size = fabs(log(after / before)), weight = 0, squares = 0;
	if (size > log(CERTAIN_RATIO) && fabs(change->excess) > CERTAIN_SHARE * doubts->event->total[BEFORE])
		return false;
	add_movement(change, &weight, &squares);
	double others = doubts->weight > weight ? sqrt(fdim(doubts->squares, squares) / (doubts->weight - weight)) : 0;
	return size < RERUN_ERRORS * change->deviation / ((before + after) / 2) + RERUN_TIMES_OTHERS * others;
}

enum finding symbol_doubt(const struct doubts *doubts, const struct symbol_change *change, bool dominates)
{
	if (fabs(change->excess) < LEAST_SHARE * doubts->event->total[BEFORE])
		return FINDING_TOO_SMALL;
	if (unresolved_may_explain(doubts, change))
		return FINDING_UNRESOLVED;
	if (missed_may_explain(doubts->event, change))
		return FINDING_INCOMPLETE;
	if (interrupts_may_explain(doubts, change))
		return FINDING_WITHIN_NOISE;
	if (doubts->is_rerun && !dominates && disturbance_may_explain(doubts, change))
		return FINDING_SAME_BINARY;
	return FINDING_CHANGED;
}
