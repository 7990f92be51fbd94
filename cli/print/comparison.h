/* comparison.h: a comparison's JSON (views/comparison.h), for people. Needs no database. */
#pragma once

#include "base/json.h"

enum comparison_style { COMPARISON_TABLE, COMPARISON_MARKDOWN };

/* Findings first. With a single test, all its metrics and hot symbols follow. Missing keys are taken as unknown. */
void comparison_print(const json_t *comparison, enum comparison_style style);
/* What --fail-on-regression asks. */
bool comparison_has_regression(const json_t *comparison);
