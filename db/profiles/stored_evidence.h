/* stored_evidence.h: compare/evidence.h, from the runs that came before the later of two compared runs. */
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

struct stored_evidence stored_evidence_before(struct db *db, int64_t run);
