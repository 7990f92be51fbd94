/*
 * event_sum.h: the quantities that a profile measures. Most are one event. A processor with several kinds of core has a
 * PMU for each kind, and there a quantity is the sum of one event on each.
 */
#pragma once

#include "model/identity.h"
#include "model/profile.h"

enum { MOST_PMUS = 8 };

struct event_sum {
	size_t events[MOST_PMUS], count; /* Indexes into the profile's events, in order. */
	enum coverage coverage;
};

struct event_sums VECTOR_OF(struct event_sum);

/* Each event is in one of them. They are in the order of their first events. The caller clears the vector. */
struct event_sums event_sums_of(const struct profile *profile);

static inline const char *event_sum_first_name(const struct profile *profile, const struct event_sum *sum)
{
	return profile->events.items[sum->events[0]].name;
}

/* A single event's own name, and for several their name without a PMU, as in "cycles:u". */
const char *event_sum_name(const struct profile *profile, const struct event_sum *sum, struct arena *arena);

/* From one of the profile's arrays of costs, which may be NULL. */
static inline struct cost event_sum_cost(const struct event_sum *sum, const struct cost *costs)
{
	struct cost cost = { 0 };
	for (size_t i = 0; costs && i < sum->count; i++)
		cost_add(&cost, costs[sum->events[i]]);
	return cost;
}

/* What was recorded of one event in the code that `part` names. */
struct cost event_total_in(const struct profile *profile, size_t event, enum coverage part);
/* The same for a sum. */
struct cost event_sum_total(const struct profile *profile, const struct event_sum *sum, enum coverage part);
/* The factor that makes up for the samples that were missed: 1 if there were none, and NaN if it is unknown. */
double event_sum_scale(const struct profile *profile, const struct event_sum *sum);

/* The kernel's samples always have a binary, so those without one count as the user's. */
static inline enum coverage unresolved_coverage(const struct profile *profile, const struct profile_unresolved *part)
{
	return part->binary == NO_BINARY ? COVERS_USER : coverage_of_binary(profile->binaries.items[part->binary].path);
}
