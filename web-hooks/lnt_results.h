/* lnt_results.h: a submission's "test_results", from which `lnt runtest` prints the FAIL lines that builders count. */
#pragma once

#include "db/suite.h"

/*
 * Appends the member to a JSON stream, for a run that has been stored. Failing tests are told from the run itself.
 * If it cannot be compared with the run before, they are still written, and the reason is returned.
 */
MUST_USE struct error *lnt_write_results(struct db *db, const struct run *run, struct buffer *out);
