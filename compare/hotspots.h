/* hotspots.h: which functions of a test changed between two profiles. docs/statistics.md explains the method. */
#pragma once

#include "compare/metric.h"
#include "model/identity.h"
#include "model/pairing.h"

struct symbol_change {
	const struct paired_symbol *symbol;
	double cost[SIDES];	 /* Periods. For a side that lacks the symbol, the most that it may have cost. */
	bool absent[SIDES];	 /* If so on either side, the ratio and its interval are NaN. */
	double ratio, low, high; /* With its 95% interval, after dividing by the shift unless that is real. */
	double excess;		 /* The later cost, divided likewise, less the earlier cost. */
	double deviation;	 /* The standard deviation of the excess. */
	enum verdict verdict;
	enum finding finding;
	const char *moved_with; /* Or NULL. */
	enum cause cause;
};

struct event_change {
	const char *name;
	enum event_kind kind;
	double total[SIDES], unresolved[SIDES];
	double shift;	    /* The ratio by which the functions moved together. */
	bool shift_is_real; /* It is more than the machine's drift explains. */
	enum verdict verdict;
	enum finding finding;
	struct symbol_change *symbols; /* The likeliest culprit first. */
	size_t symbol_count;
};

/* What else is known about the test. Zeroed, nothing is. */
struct hotspot_hints {
	const struct metric_change *time; /* The change in its run time, or NULL. */
	bool same_binary;
	/* The relative change in total cycles, and in total time, that noise explains. 0 if unknown. */
	double total_noise[TIMED_KINDS];
};

/* Refers to the profiles' strings. */
struct hotspots {
	struct pairing pairing;
	struct event_change *events; /* Those that both profiles have. */
	size_t event_count;
	const struct event_change *main_event; /* The one that stands for time. NULL without events. */
	struct strings notes;
};

struct hotspots *hotspots_compare(const struct profile *before, const struct profile *after,
				  const struct hotspot_hints *hints);
void hotspots_free(struct hotspots *hotspots);
DEFINE_DROP(hotspots, hotspots_free)

/* The symbol of the main event that has this verdict and changed most, or NULL. `hotspots` may be NULL. */
const struct symbol_change *hotspots_culprit(const struct hotspots *hotspots, enum verdict verdict);

/* A function that explains a test's verdict, as it is reported and stored. Its numbers are reported_ratio()'s. */
struct culprit {
	const char *binary, *name, *event;
	double ratio; /* NaN if only one profile has the function. */
	double part;  /* Its excess, as a share of the test's earlier total. */
	/* Whether its instructions are the same on both sides. In JSON, "same_code" is null unless that is known. */
	bool code_is_known, same_code;
};

/* Up to `most` of the symbols that hotspots_culprit() chooses from, largest change first. Returns their count. */
size_t hotspots_culprits(const struct hotspots *hotspots, enum verdict verdict, struct culprit *out, size_t most);
