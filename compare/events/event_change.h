/* event_change.h: the stages of comparing one event in two profiles, in their order. */
#pragma once

#include "compare/hotspots.h"

/* A change below this share of the test does not matter. */
#define LEAST_SHARE 0.005
/*
 * The significance level of a symbol is this rate divided by the number of symbols that are large enough to matter
 * (Bonferroni), plus this rate times the symbol's share of the cost. So the family-wise rate for one event of one test
 * is at most about twice this.
 */
#define FALSE_ALARM_RATE 0.01

/* Fills in the event's costs and those of its symbols, which are in the pairing's order, and in its arena. */
void event_measure(struct pairing *pairing, const struct paired_event *paired, struct event_change *event);
/* Whether both sides have enough samples of it for its ratio to say something about the machine. */
bool symbol_is_well_sampled(const struct symbol_change *change);
/* The unresolved cost that may be this symbol's. */
double event_unresolved_near(const struct pairing *pairing, const struct event_change *event,
			     const struct paired_symbol *symbol, enum side side);
/* Whether one profile does not list it, and has enough more unresolved cost to hold half of what it costs in the other.
 */
bool symbol_may_lack_name(const struct pairing *pairing, const struct event_change *event,
			  const struct symbol_change *change);
/* The mean period of a sample. 0 where times were measured and not sampled. */
double event_sample_period(const struct pairing *pairing, const struct event_change *event, enum side side);

/* Sets the `own_scatter` of the symbols of all events, from the earlier profiles. */
void hotspots_measure_scatter(struct hotspots *hotspots, struct profile_list earlier);

/* Sets its symbols' `round_shift` and `round_error`. The hints must have a time, and two rounds or more. */
void event_measure_round_errors(const struct pairing *pairing, const struct hotspot_hints *hints,
				struct event_change *event);

/* Gives the verdicts. `total` is the hint for this event's total, or NULL. */
void event_judge(const struct hotspots *hotspots, const struct hotspot_hints *hints, const struct metric_change *total,
		 struct event_change *event);
/* For event_judge(): marks as moved the symbols whose cost only went to others or came from them. */
void event_find_moves(const struct hotspots *hotspots, struct event_change *event);
