/* hidden_function.h: whether a profile that does not list a function may only lack its name. */
#pragma once

#include "model/event_sum.h"
#include "model/pairing.h"

/* The period of the profile's unresolved samples in a binary, which may be spelled as `other` has it. */
double unresolved_in_binary(const struct profile *profile, const struct event_sum *event, const struct profile *other,
			    const char *binary);

/* Unresolved cost hides a function if it could be half of what the function costs on the other side. */
static inline bool unresolved_hides(double unresolved, double threshold, double other_cost)
{
	return unresolved > threshold && unresolved >= other_cost / 2;
}

/* For a result of function_choose(): the side has no symbol, and its unresolved cost hides the other side's. */
bool pick_is_hidden(const struct profile_pick picks[SIDES], enum side side);
