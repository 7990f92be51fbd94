/* stored_evidence.h: compare/evidence.h, from a series' runs up to some order. */
#pragma once

#include "base/error.h"
#include "compare/evidence.h"

struct db;

struct stored_evidence {
	struct evidence_source source;
	struct db *db;
	int64_t run;
	struct error *error; /* From the first load that failed. The caller takes it. */
};

/* `run` is at the last order before the later of the compared runs. It may be 0 for none. */
struct stored_evidence stored_evidence_up_to(struct db *db, int64_t run);
