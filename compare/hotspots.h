/* hotspots.h: which functions of a test changed between two profiles. docs/functions.md explains the method. */
#pragma once

#include "compare/culprit.h"
#include "compare/metric.h"
#include "model/identity.h"
#include "model/source/inlining.h"

struct symbol_change {
	const struct paired_symbol *symbol;
	double cost[SIDES];	 /* Periods. For a side that lacks the symbol, the most that it may have cost. */
	bool absent[SIDES];	 /* If so on either side, the ratio and its interval are NaN. */
	double ratio, low, high; /* Of those costs, with its 95% interval. */
	double added;		 /* The later cost less the earlier. */
	double shift;		 /* The ratio by which the other functions moved together. */
	double excess;		 /* The later cost divided by that, less the earlier cost. The verdict is about this. */
	double deviation;	 /* The standard deviation of the excess. */
	double sample_period[SIDES];	 /* Of its samples. 0 where times were measured and not sampled. */
	double own_scatter;		 /* The deviation of its log ratios between earlier runs. 0 if unknown. */
	double round_shift, round_error; /* The shift and the deviation as the hints' rounds give them. */
	enum verdict verdict;
	enum finding finding;
	const struct paired_symbol *moved_with; /* Or NULL. */
	enum cause cause;
	struct place place;
};

/* Every cost is that of the code that both sides cover, and makes up for the samples that were missed. */
struct event_change {
	const struct paired_event *paired;
	const char *name;
	enum event_kind kind;
	double total[SIDES], unresolved[SIDES];
	double scale[SIDES]; /* The factor that makes up for missed samples. */
	bool totals_compare; /* Neither recording ended early, or missed an unknown number of samples. */
	double shift;	     /* The ratio by which the functions moved together. */
	bool shift_is_real;  /* It is more than the machine's drift explains. */
	bool lacks_shift; /* Too much is unresolved to measure it. The shifts here only serve to judge with caution. */
	enum verdict verdict;
	enum finding finding;
	struct symbol_change *symbols; /* The likeliest culprit first. */
	size_t symbol_count;
};

/* The part of the total that stands for missed samples. */
static inline double event_missed(const struct event_change *event, enum side side)
{
	return event->total[side] * (1 - 1 / event->scale[side]);
}

/* Fewer earlier profiles say nothing of how a function scatters. */
enum { LEAST_EARLIER_PROFILES = 4 };

struct profile_list VECTOR_OF(struct profile *);

/* What else is known about the test. Zeroed, nothing is. */
struct hotspot_hints {
	const struct metric_change *time;		 /* The change in its run time, or NULL. */
	const struct metric_change *totals[TIMED_KINDS]; /* As its history judges its totals, or NULL. */
	bool same_binary;				 /* By the hashes that it reported. */
	struct profile_list earlier;			 /* Its profiles in the runs before the later one, in order. */
	const struct profile_list *rounds; /* By side, the recordings made in pairs that the profiles sum. Or NULL. */
	struct profile *detailed[SIDES];   /* The two profiles' symbols again, with hits and some code. Or NULL. */
};

/* Refers to the profiles' strings. */
struct hotspots {
	struct pairing pairing;
	struct event_change *events; /* Those that both profiles have. */
	size_t event_count;
	const struct event_change *main_event; /* The one that stands for time. NULL without events. */
	struct inlining_changes inlining;      /* The functions that were followed into their callers. */
	struct strings notes;
};

#define hotspots_add_note(hotspots, ...) \
	vector_push(&(hotspots)->notes, arena_printf(&(hotspots)->pairing.arena, __VA_ARGS__))

struct hotspots *hotspots_compare(const struct profile *before, const struct profile *after,
				  const struct hotspot_hints *hints);
void hotspots_free(struct hotspots *hotspots);
DEFINE_DROP(hotspots, hotspots_free)

/* Whether any function has a verdict or moved, in any event. Only then can more evidence change the result. */
bool hotspots_name_functions(const struct hotspots *hotspots);
/* The symbol of the main event that has this verdict and changed most, or NULL. `hotspots` may be NULL. */
const struct symbol_change *hotspots_culprit(const struct hotspots *hotspots, enum verdict verdict);

/* Up to `most` of the symbols that hotspots_culprit() chooses from, largest change first. Returns their count. */
size_t hotspots_culprits(const struct hotspots *hotspots, enum verdict verdict, struct culprit *out, size_t most);
