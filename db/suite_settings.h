/* suite_settings.h: what `suite set` chooses for a whole suite. Loading its schema again leaves these alone. */
#pragma once

#include "base/error.h"

struct db;

struct suite_settings {
	const char *suite;
	/* NULL leaves each as it is, and "" clears it. */
	const char *commit_url, *range_url, *main_branch;
	bool may_join; /* Whether a machine's main line may be joined with its series of the new main branch. */
};

/*
 * A machine's series of the new main branch becomes its main line, and *moved counts those. ERR_CONFLICT if it has a
 * main line already, unless `may_join`. ERR_NOT_FOUND for an unknown suite, and ERR_INPUT for an unfit URL or branch.
 */
MUST_USE struct error *suite_settings_save(struct db *db, const struct suite_settings *settings, size_t *moved);
