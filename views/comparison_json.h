/* comparison_json.h: a comparison of runs as JSON. views/comparison.h describes the keys. */
#pragma once

#include "base/json.h"

struct run_change;

enum comparison_detail {
	COMPARISON_FULL,
	/* Only the tests with a verdict, a status other than "passed", or notes; of their symbols, the first few. */
	COMPARISON_FINDINGS,
	/*
	 * Every test, without `events`. The metric `spark_metric`, and any with a verdict, has `spark`: the best sample
	 * of recent runs up to `after`, oldest first, in thousandths of the last value, with null for a gap.
	 */
	COMPARISON_LEAN,
};

/* Appends the whole object. `heading` has "before", "after" and "machine_differences". */
void run_change_write(const struct run_change *change, const json_t *heading, enum comparison_detail detail,
		      size_t spark_metric, struct buffer *out);
