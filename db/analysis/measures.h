/* measures.h: which quantities of a suite are compared and followed. */
#pragma once

#include "compare/runs.h"
#include "model/suite.h"

struct db;

/*
 * The quantities that are followed over runs: a suite's Real metrics, the main one first, and then the profiles'
 * totals.
 */
struct measures {
	struct suite *suite;
	VECTOR(struct compared_metric) list;
	size_t metric_count; /* Without the totals. */
	size_t *of_slot;     /* For each slot of db/analysis/packed_results.h, an index into the list or SIZE_MAX. */
	size_t slot_count;
	bool *is_fallback; /* By slot: a test's values count only as WATCH_FALLBACK says. All false at first. */
};

MUST_USE struct error *measures_load(struct db *db, const char *suite, struct measures **out);
/* Drops the metrics that are not watched, and lets the fallbacks be that. */
void measures_keep_watched(struct measures *measures);
/* `used` is by slot. The totals stay. */
void measures_keep_used(struct measures *measures, const bool *used);
void measures_free(struct measures *measures);
DEFINE_DROP(measures, measures_free)

/* SIZE_MAX for a slot that holds none. */
static inline size_t measure_of_slot(const struct measures *measures, uint64_t slot)
{
	return slot < measures->slot_count ? measures->of_slot[slot] : SIZE_MAX;
}
