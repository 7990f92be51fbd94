/* measure_samples.h: one measure's samples in a test's packed result. */
#pragma once

#include <math.h>

#include "db/analysis/metric_matrix.h"
#include "db/analysis/packed_results.h"

struct finite_samples VECTOR_OF(double);

/* Replaces the content of `out`. `measure` is an index into measures->list. */
static inline void measure_samples(const struct measures *measures, const struct packed_result *result, size_t measure,
				   struct finite_samples *out)
{
	out->count = 0;
	vector_for_each(value, &result->values)
		if (measure_of_slot(measures, value->slot) == measure && isfinite(value->number))
			vector_push(out, value->number);
}
