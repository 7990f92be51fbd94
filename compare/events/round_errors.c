/* How sure each function's change is, where the two profiles are sums of recordings that were made in pairs. */
#include "compare/events/event_change.h"
#include "compare/stats.h"

/* The deviation is widened so that the normal quantile holds about here, although it comes from few rounds. */
#define USUAL_CRITICAL_Z 3.0

/* The others have moved if that is so many of their standard errors. */
#define CLEAR_MOVE 2.0

/* Adds what each of the pairing's functions cost in one recording of that side. Returns the total. */
static double add_round(const struct pairing *pairing, const struct event_change *event, enum side side,
			const struct profile *round, double *sums)
{
	const struct profile *whole = pairing->profiles[side];
	AUTO_PAIRING own = { 0 };
	double total = 0;
	pairing_init(&own, round, whole);
	vector_for_each(paired, &own.events) {
		if (paired->sums[AFTER].events[0] != event->paired->sums[side].events[0])
			continue;
		total = (double)event_sum_total(round, &paired->sums[BEFORE], COVERS_ALL).period;
		vector_for_each(symbol, &own.symbols) {
			if (!symbol->pieces[AFTER].count)
				continue;
			const struct paired_symbol *function =
				pairing_function_of(pairing, side, symbol->pieces[AFTER].items[0]);
			sums[function - pairing->symbols.items] +=
				(double)event_sum_cost(&paired->sums[BEFORE], symbol->costs[BEFORE]).period;
		}
	}
	return total;
}

/* What one function, and all the others together, cost in a round or in all of them. */
struct split {
	double own[SIDES], others[SIDES];
};

/* The standard error of a weighted sum over the rounds. */
static double error_of_sum(const struct split *rounds, size_t count, struct split weights, double least_deviation)
{
	double sum = 0, squares = 0, n = (double)count;
	for (const struct split *round = rounds; round < rounds + count; round++) {
		double value = 0;
		for (enum side side = BEFORE; side < SIDES; side++)
			value += weights.own[side] * round->own[side] + weights.others[side] * round->others[side];
		sum += value;
		squares += square(value);
	}
	double variance = fdim(squares, square(sum) / n) / (n - 1) + square(least_deviation);
	return sqrt(n * variance) * student_from_normal(USUAL_CRITICAL_Z, n - 1) / USUAL_CRITICAL_Z;
}

/*
 * A machine's speed varies from one recording to the next far more than a function's share does. And if the whole is
 * known to be slower, a function whose share has grown is slower too, unless the others have become faster.
 */
static void measure_function(const struct split *rounds, size_t count, double direction, struct symbol_change *change)
{
	struct split all = { 0 };
	for (const struct split *round = rounds; round < rounds + count; round++)
		for (enum side side = BEFORE; side < SIDES; side++) {
			all.own[side] += round->own[side];
			all.others[side] += round->others[side];
		}
	/* Counts of samples can agree by chance, so each round is taken to be off by a sample. */
	double sample = fmax(change->sample_period[BEFORE], change->sample_period[AFTER]);
	change->round_shift = 1;
	change->round_error = error_of_sum(rounds, count, (struct split){ .own = { -1, 1 } }, sample);
	if (!all.others[BEFORE] || !all.others[AFTER])
		return;
	double shift = all.others[AFTER] / all.others[BEFORE], excess = all.own[AFTER] / shift - all.own[BEFORE];
	const struct split beside_others = {
		.own = { -1, 1 / shift },
		.others = { all.own[BEFORE] / all.others[BEFORE], -all.own[AFTER] / all.others[AFTER] / shift },
	};
	double error = error_of_sum(rounds, count, beside_others, sample);
	double others_moved = (all.others[AFTER] - all.others[BEFORE]) /
			      error_of_sum(rounds, count, (struct split){ .others = { -1, 1 } }, sample);
	if (direction * excess / error > fabs(all.own[AFTER] - all.own[BEFORE]) / change->round_error &&
	    direction * others_moved > -CLEAR_MOVE) {
		change->round_shift = shift;
		change->round_error = error;
	}
}

void event_measure_round_errors(const struct pairing *pairing, const struct hotspot_hints *hints,
				struct event_change *event)
{
	size_t count = hints->rounds[BEFORE].count, functions = pairing->symbols.count;
	AUTO_FREE double *costs = xcalloc(count * SIDES * functions + 1, sizeof *costs);
	AUTO_FREE double *totals = xcalloc(count * SIDES, sizeof *totals);
	AUTO_FREE struct split *rounds = xcalloc(count, sizeof *rounds);
	for (size_t i = 0; i < count * SIDES; i++)
		totals[i] = add_round(pairing, event, i % SIDES, hints->rounds[i % SIDES].items[i / SIDES],
				      costs + i * functions);
	for (struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		for (size_t i = 0; i < count * SIDES; i++) {
			double own = costs[i * functions + (size_t)(at->symbol - pairing->symbols.items)];
			rounds[i / SIDES].own[i % SIDES] = own;
			rounds[i / SIDES].others[i % SIDES] = totals[i] - own;
		}
		measure_function(rounds, count, copysign(1, hints->time->ratio - 1), at);
	}
}
