/* results.h: a submission's "test_results", from which `lnt runtest` prints the FAIL lines that builders count. */
#pragma once

#include "model/suite.h"

struct db;

/*
 * Appends the member to a JSON stream, for a run that has been stored. Needs the server's lanes. If the run cannot be
 * compared with the previous one within a read's budget, the reason is returned, and the results are still written,
 * with the failures but without verdicts, unless they are too long.
 */
MUST_USE struct error *lnt_write_results(struct db *db, const struct run *run, struct buffer *out);
