/*
 * function_lineages.h: follows the members of each family through a series of profiles, by model/functions/namesakes.h.
 * A lineage outlasts the profiles that lack it. It knows nothing of binaries.
 */
#pragma once

#include "base/names.h"
#include "model/functions/namesakes.h"

/* A zeroed value is empty. It refers to the profiles that were added. */
struct function_lineages {
	struct names families;
	VECTOR(struct lineage_family {
		VECTOR(size_t) lineages; /* The latest seen first. */
		size_t seen_in;		 /* A profile, counted from 1. */
		size_t number;		 /* Among that profile's families. */
	}) by_family;
	VECTOR(struct lineage {
		size_t family, seen_in;
		struct namesakes latest;
	}) list;
	size_t profile_count;
};

/* For each profile, oldest first. Sets an index into `list` for each of its symbols. */
void function_lineages_add(struct function_lineages *all, const struct profile *profile, size_t *lineages);
void function_lineages_clear(struct function_lineages *all);
