/* histories.h: generated measurements, and the model's answers on a single series of them. */
#pragma once

#include "compare/history/steps.h"
#include "compare/metric.h"
#include "tests/support/unit.h"

double random_normal(struct random *random);
/* The best of up to three samples, each slowed by half-normal noise. */
struct point random_point(struct random *random, double level, double noise, size_t count);

/* These take the series as its machine's only test. */
void steps_of_points(const struct point *points, size_t count, struct metric_traits traits, struct steps *steps);
struct metric_change compare_last_points(const struct point *points, size_t count, struct metric_traits traits);
