#include "base/figure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

struct figure figure_format(double value, const char *format, ...)
{
	struct figure figure = { .text = "-" };
	va_list args;
	va_start(args, format);
	if (!isnan(value))
		vsnprintf(figure.text, sizeof figure.text, format, args);
	va_end(args);
	return figure;
}

struct figure figure_change(double ratio)
{
	double percent = 100 * (ratio - 1);
	if (ratio >= 10)
		return figure_format(ratio, ratio < 999 ? "×%.3g" : "×%.0f", ratio);
	return fabs(percent) < 0.05 ? figure_format(ratio, "0.0%%") : figure_format(ratio, "%+.1f%%", percent);
}
