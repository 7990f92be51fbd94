#include "cli/print/figures.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/identity.h"

PRINTF_LIKE(2) static struct figure format_figure(double value, const char *format, ...)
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
		return format_figure(ratio, ratio < 999 ? "×%.3g" : "×%.0f", ratio);
	return fabs(percent) < 0.05 ? format_figure(ratio, "0.0%%") : format_figure(ratio, "%+.1f%%", percent);
}

struct figure figure_interval(double low, double high)
{
	return format_figure(low, "%s to %s", figure_change(low).text, figure_change(high).text);
}

struct figure figure_percent(double share)
{
	return format_figure(share, "%.1f%%", 100 * share);
}

struct figure figure_noise(double noise)
{
	return format_figure(noise, "±%.1f%%", 100 * noise);
}

struct figure figure_value(double value)
{
	return format_figure(value, fabs(value) >= 1e4 && fabs(value) < 1e15 ? "%.0f" : "%.5g", value);
}

struct figure figure_cost(double period, const char *event)
{
	static const char *const times[] = { " ns", " µs", " ms", " s" }, *const counts[] = { "", " k", " M", " G" };
	size_t step = 0;
	for (; period >= 1000 && step + 1 < COUNT_OF(times); step++)
		period /= 1000;
	const char *unit = event_kind(event ?: "") == EVENT_TIME ? times[step] : counts[step];
	return format_figure(period, "%.*f%s", step == 0 ? 0 : period < 10 ? 2 : 1, period, unit);
}

struct figure figure_seconds(double seconds)
{
	return figure_cost(1e9 * seconds, "cpu-clock");
}
