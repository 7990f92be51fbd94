/* stored_evidence.h: compare/evidence.h, from the database. */
#pragma once

#include "base/error.h"
#include "compare/evidence.h"

struct db;

struct stored_evidence {
	struct evidence_source source;
	struct db *db;
	int64_t before, after; /* The ids of the compared runs. */
	struct error *error;   /* From the first load that failed. The caller takes it. */
};

struct stored_evidence stored_evidence_between(struct db *db, int64_t before, int64_t after);
