/* summary.h: what a comparison says of all its tests together. For views/comparison/result.c. */
#pragma once

#include "views/comparison/result.h"

/* Fills in the summary, the metrics and the gate. The comparison has its sides. */
void comparison_summarise(struct comparison *comparison, const struct run_change *run);

/* It has no entries unless `confirmed` has a verdict. */
struct confirmed_summary confirmed_summary_build(struct arena *arena, struct confirmed_entries entries, size_t row,
						 struct confirmation confirmed);
