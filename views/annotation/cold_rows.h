/* cold_rows.h: folds what has little or no cost, so that a huge function fits a few screens. No cost is dropped. */
#pragma once

#include "resolver/disasm/annotation.h"
#include "views/annotation/division.h"

/* Of some rows' percentages of their function, the least that is hot. */
double least_hot_percent(const double *percents, size_t count);
/*
 * Each stretch of rows that is far from any hot one becomes one row of `omitted` instructions. If any instructions are
 * marked, it is those that stay: the first few, and the hot ones among them.
 */
void annotation_fold_cold(struct annotation *annotation);
/* The cold parts become one, which is the last. */
void division_fold_cold(struct division *division);
