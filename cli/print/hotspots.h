/* hotspots.h: one test of a comparison's JSON in full: its metrics and its hotspot diff. */
#pragma once

#include "cli/print/document.h"

void comparison_print_test(struct document *document, const json_t *test);
/* "±2.1%", or "-" where the metric's noise is unknown. */
const char *comparison_noise(struct document *document, const json_t *metric);
