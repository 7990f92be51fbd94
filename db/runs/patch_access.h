/* patch_access.h: which jobs and runs a caller may see who may only send patch runs. */
#pragma once

#include "model/run.h"

struct db;

/* ERR_DENIED unless the job has stored a patch run, or is to store one. */
MUST_USE struct error *patch_job_check(struct db *db, int64_t job);
/* As run_find(), but ERR_DENIED unless it is a patch run whose machine matches the pattern, which may be NULL. */
MUST_USE struct error *patch_run_find(struct db *db, const char *name, const char *machines, struct run_ref *out);
