/*
 * confirmed.h: what the confirmed entries between two runs say, which later runs have shown and the two alone may not.
 */
#pragma once

#include "compare/metric.h"

/* A confirmed step, drift or move of the suite, as seen from the comparison's earlier side. */
struct confirmed_entry {
	int64_t id;
	enum step_kind kind;
	size_t row;	      /* Its metric, as a row of the points. */
	double before, after; /* The levels on either side. */
	double share;	      /* How much of it lies between the runs: less than 1 only for a drift. */
	bool is_provisional;  /* Then it gives no verdict, and only keeps the runs from being called the same. */
	bool fills_span;      /* The runs lie within the entry's own range, so nothing else can have happened. */
};

struct confirmed_entries {
	const struct confirmed_entry *items;
	size_t count;
};

/* NaN unless both levels are positive. */
double confirmed_entry_ratio(const struct confirmed_entry *entry);

struct confirmation {
	enum verdict verdict; /* VERDICT_UNCHANGED if the entries decide nothing. */
	double ratio;	      /* Their net effect, or NaN. */
};

/*
 * The net effect of the row's entries. It decides nothing if they cancel out, if it is under the suite's threshold, or
 * if the runs themselves contradict it, as when the change was reverted too lately for that to be confirmed.
 */
struct confirmation confirmed_change(struct confirmed_entries entries, size_t row, struct metric_traits traits,
				     const struct metric_change *seen);
/* Whether a provisional entry of the row lies exactly between the runs. */
bool provisional_change(struct confirmed_entries entries, size_t row);
