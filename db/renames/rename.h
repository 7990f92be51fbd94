/* rename.h: gives a test or a machine another name. If that name has a history too, the two become one. */
#pragma once

#include "base/text.h"

struct db;

struct rename {
	const char *old_name, *new_name;
	const char *suite; /* May be NULL if only one suite has the old name. */
	/* For a test: later runs may use the old name for another test. Otherwise they are stored under the new one. */
	bool frees_name;
};

struct rename_result {
	bool joined; /* The new name had a history. */
	/* For a machine: how many alerts go on naming the old name, as they also listen to it in another suite. */
	int64_t alerts_left;
};

static inline struct error *rename_check(const struct rename *rename)
{
	if (!*rename->new_name || text_equal(rename->old_name, rename->new_name))
		return error_new(ERR_INPUT, "the new name must be neither empty nor the old one");
	return NULL;
}

/*
 * Each is one transaction, so call it outside any. It queues the analysis of the joined history. ERR_NOT_FOUND for an
 * unknown old name, ERR_INPUT for a new one that is empty or the same, and ERR_CONFLICT if several suites fit.
 */
typedef struct error *renamer(struct db *db, const struct rename *rename, struct rename_result *out);

/* Also ERR_CONFLICT if a run has both tests. */
MUST_USE renamer rename_test;
/* The old name may be an id. Also ERR_CONFLICT while a run of the machine is queued. */
MUST_USE renamer rename_machine;
