/* figures.h: the numbers of a comparison's JSON, spelled for people. NaN stands for null, and is spelled "-". */
#pragma once

#include "base/json.h"

struct figure {
	char text[48];
};

double number_at(const json_t *object, const char *key);
bool text_at_is(const json_t *object, const char *key, const char *text);

/* A ratio as a change: "+8.9%", or "×12". */
struct figure figure_change(double ratio);
/* A metric's value, without its unit. */
struct figure figure_value(double value);
/* A sum of periods: "160.0 M", or "1.25 s" for a clock. */
struct figure figure_cost(double period, const char *event);
