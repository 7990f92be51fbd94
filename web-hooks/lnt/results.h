/* results.h: a submission's "test_results", from which `lnt runtest` prints the FAIL lines that builders count. */
#pragma once

#include "model/suite.h"

struct db;

/*
 * Appends the member to a JSON stream, for a run that has been stored. Failing tests are told from the run itself.
 * If it cannot be compared with the run before within a read's budget, they are still written unless they are very
 * many, and the reason is returned. Needs the server's lanes.
 */
MUST_USE struct error *lnt_write_results(struct db *db, const struct run *run, struct buffer *out);
