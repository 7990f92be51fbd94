/* cold_rows.h: folds what has little or no cost, so that a huge function fits a few screens. No cost is dropped. */
#pragma once

#include "resolver/disasm/annotation.h"
#include "views/annotation/division.h"

/* Each stretch of rows that is far from any hot one becomes one row of `omitted` instructions. */
void annotation_fold_cold(struct annotation *annotation);
/* The cold parts become one, which is the last. */
void division_fold_cold(struct division *division);
