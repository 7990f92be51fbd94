/* figures.h: intervals, shares, values and costs, as the commands print them. */
#pragma once

#include "base/figure.h"

/* Two ratios: "+1.9% to +2.3%". */
struct figure figure_interval(double low, double high);
/* A share: "2.1%". */
struct figure figure_percent(double share);
/* A relative noise: "±2.1%". */
struct figure figure_noise(double noise);
/* A metric's value, without its unit. */
struct figure figure_value(double value);
/* "1.25 s", or "104.2 ms". */
struct figure figure_seconds(double seconds);
/* A sum of periods: "160.0 M", or "1.25 s" for a clock. */
struct figure figure_cost(double period, const char *event);
