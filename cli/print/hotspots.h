/* hotspots.h: one test of a comparison in full: its metrics, and the functions of each event. */
#pragma once

#include "cli/print/document.h"
#include "views/comparison_result.h"

void test_comparison_print(struct document *document, const struct test_comparison *test);
/* "±2.1%", or "-" for NaN. */
const char *noise_text(struct document *document, double noise);
