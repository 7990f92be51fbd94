/* comparison.h: a comparison, printed for people. */
#pragma once

#include "base/error.h"
#include "views/comparison/result.h"

enum comparison_style { COMPARISON_TABLE, COMPARISON_MARKDOWN };

/* Findings first. With a single test, all its metrics and hot symbols follow. */
void comparison_print(const struct comparison *comparison, enum comparison_style style);
/* In Markdown: the comment for a run that an error has kept from being compared. */
void comparison_print_failure(const struct error *cause);
/* In Markdown: a last paragraph, for which a comparison leaves room. */
void comparison_print_link(const char *url);
