/* function_choice.h: finds the function and the event that a user names, in one profile or two. */
#pragma once

#include "base/error.h"
#include "model/event_sum.h"
#include "model/pairing.h"

struct function_request {
	const struct profile *before, *after; /* `before` may be NULL. */
	/* As for model/functions/name_query.h, or else a part that only one name has. NULL means the hottest. */
	const char *symbol;
	/* Of a function's clones, the one that changed most is taken, unless the name is a clone's or this is set. */
	bool is_exact;
	const char *binary; /* As for model/binary_choice.h, or NULL. Of several functions, the hottest is taken. */
	const char *event;  /* NULL means the first that has samples in the function. */
};

/* The other side's function is the same one by model/pairing.h. ERR_NOT_FOUND names what there is to choose from. */
MUST_USE struct error *function_choose(const struct function_request *request, struct profile_pick out[SIDES]);

/*
 * By its exact name, or else in any spelling, and then summed over its PMUs. NULL means the first. ERR_NOT_FOUND lists
 * the profile's events.
 */
MUST_USE struct error *event_sum_choose(const struct profile *profile, const char *name, struct event_sum *out);
/* The same, where only one event can be shown: of several PMUs, the one that counted most. */
MUST_USE struct error *event_choose(const struct profile *profile, const char *name, size_t *out);
