/* lnt_copies.h: which runs of an LNT server have been copied. */
#pragma once

#include "base/error.h"

struct db;

struct lnt_copy {
	const char *source;
	int64_t remote_run;
	const char *fingerprint;
};

/* *current says that this very run has been dealt with. Otherwise *run is our copy of an older one of its id, or 0. */
MUST_USE struct error *lnt_copy_find(struct db *db, const struct lnt_copy *copy, bool *current, int64_t *run);
/* Call it in the transaction that stores `run`, which is 0 for one that was left out. */
MUST_USE struct error *lnt_copy_record(struct db *db, const struct lnt_copy *copy, int64_t run);
