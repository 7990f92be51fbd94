/* pull.h: copies a suite of an LNT server, run by run, each in a transaction of its own. */
#pragma once

#include "ingest/lnt/remote.h"

struct db;

struct lnt_pull {
	struct strings machines; /* None means all. */
	bool without_profiles;
	/* Counted as it goes. `present` runs were copied before, or submitted here too; some `moved`. */
	size_t copied, profiles, present, moved, failed, baselines;
};

/* A run that cannot be copied is logged and counted, and is tried again next time. */
MUST_USE struct error *lnt_pull(struct lnt_remote *remote, struct db *db, struct lnt_pull *pull);
