/* metric_tables.h: a comparison's metrics as tables. Those of a run have `most` rows at most, and are left out if
 * empty. */
#pragma once

#include "cli/print/document.h"
#include "views/comparison/result.h"

/* The regressions and then the improvements, with speed and size apart. */
void metric_tables_print_changes(struct document *document, const struct comparison *comparison, size_t most);
/* The jumps that are unconfirmed, and what is inconclusive. */
void metric_tables_print_doubts(struct document *document, const struct comparison *comparison, size_t most);
/* Every metric of one test. */
void metric_tables_print_test(struct document *document, const struct test_comparison *test);

/* "confirmed by later runs (step 12: +9.8%)", or nothing. */
const char *confirmed_text(struct document *document, const struct confirmed_summary *confirmed);
