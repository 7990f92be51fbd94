/* figure.h: a number formatted for people. NaN is printed as "-". */
#pragma once

#include "base/util.h"

struct figure {
	char text[48];
};

PRINTF_LIKE(2) struct figure figure_format(double value, const char *format, ...);
/* A ratio as a change: "+8.9%", or "×12". */
struct figure figure_change(double ratio);
