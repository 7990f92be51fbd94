/*
 * events.h: the part of a comparison that comes from a test's profiles. The conventions are those of
 * views/comparison/result.h, and views/comparison/events_json.h has the JSON.
 */
#pragma once

#include "base/arena_list.h"
#include "compare/runs.h"

struct symbol_comparison {
	const char *binary, *name;
	const char *source_file; /* Only if that tells it from a namesake. */
	struct aliases aliases;
	double size_before, size_after; /* In bytes. NaN if unknown. */
	double before, after;		/* Sums of periods. NaN where the profile does not list the symbol. */
	enum verdict verdict;
	enum finding finding;
	double ratio, low, high; /* after / before, with its 95% interval. */
	double shift;	/* The ratio by which the other functions moved. The verdict holds `ratio` against it. */
	double part;	/* after - before, as a share of the test's earlier total. NaN if one side lost its name. */
	double at_most; /* The most that it can have cost where it is not listed. NaN if both profiles list it. */
	const char *moved_with; /* For FINDING_MOVED, the symbol that the cost went to or came from. */
	enum cause cause;
	struct place place;
	bool code_is_known, same_code; /* In JSON, "same_code" is null unless it is known. */
};

/* One PMU's part of an event. A cost is NaN where the profile does not have that PMU. */
struct pmu_comparison {
	const char *name; /* Of its event, as the later profile has it, if it has. */
	double before, after;
};

/* Every cost is that of the code that both profiles cover, and includes its part of what was missed. */
struct event_comparison {
	const char *name;
	const char *unit; /* Of its periods, or NULL for a count. */
	bool main;	  /* This event stands for time, and alone counts for the test's verdict. */
	double before, after, ratio;
	enum verdict verdict;
	enum finding finding;
	double shift;	    /* The ratio by which the test's functions moved together. */
	bool shift_is_real; /* The shift is more than the machine's drift explains. */
	double unresolved_before, unresolved_after;
	double missed_before, missed_after;	/* The part of each total that stands for lost or throttled samples. */
	ARENA_LIST(struct pmu_comparison) pmus; /* Empty unless the event is a sum over several. */
	ARENA_LIST(struct symbol_comparison) symbols; /* The likeliest culprit first. */
};

struct event_comparisons {
	struct event_comparison *items;
	size_t count;
};

/* Without `all_symbols`, an event has those with a verdict and the first few. `hotspots` may be NULL. */
struct event_comparisons event_comparisons_build(struct arena *arena, const struct hotspots *hotspots,
						 bool all_symbols);
/* The function that best explains the test's verdict. Its name is NULL if there is none. */
struct culprit culprit_build(struct arena *arena, const struct test_change *change);
