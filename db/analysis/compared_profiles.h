/* compared_profiles.h: the profiles of a comparison's two sides. They are read together, since they share most names.
 */
#pragma once

#include "compare/runs.h"
#include "db/profiles/profiles.h"
#include "db/runs/runs.h"

/* Starts zeroed. */
struct compared_profiles {
	struct run_ids runs[SIDES];
	struct stored_profiles *loaded[SIDES]; /* The earlier side's is NULL if the later one's has both. */
};

/* Those of one test, or of all for NULL. The earlier run's id may be 0. Call it in a snapshot. */
MUST_USE struct error *compared_profiles_load(struct db *db, const struct run_ref runs[SIDES], const char *test,
					      struct compared_profiles *out);
/* The one that profiles_load() would give, or NULL. The sides never share one. */
const struct stored_profile *compared_profiles_find(const struct compared_profiles *profiles, enum side side,
						    const char *test);
void compared_profiles_clear(struct compared_profiles *profiles);
