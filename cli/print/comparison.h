/* comparison.h: a comparison, printed for people. */
#pragma once

#include "views/comparison_result.h"

enum comparison_style { COMPARISON_TABLE, COMPARISON_MARKDOWN };

/* Findings first. With a single test, all its metrics and hot symbols follow. */
void comparison_print(const struct comparison *comparison, enum comparison_style style);
