#include "cli/print/figures.h"

#include <math.h>

#include "model/identity.h"

struct figure figure_interval(double low, double high)
{
	return figure_format(low, "%s to %s", figure_change(low).text, figure_change(high).text);
}

struct figure figure_percent(double share)
{
	return figure_format(share, "%.1f%%", 100 * share);
}

struct figure figure_noise(double noise)
{
	return figure_format(noise, "±%.1f%%", 100 * noise);
}

struct figure figure_value(double value)
{
	return figure_format(value, fabs(value) >= 1e4 && fabs(value) < 1e15 ? "%.0f" : "%.5g", value);
}

struct figure figure_cost(double period, const char *event)
{
	static const char *const times[] = { " ns", " µs", " ms", " s" }, *const counts[] = { "", " k", " M", " G" };
	size_t step = 0;
	for (; period >= 1000 && step + 1 < COUNT_OF(times); step++)
		period /= 1000;
	const char *unit = event_kind(event ?: "") == EVENT_TIME ? times[step] : counts[step];
	return figure_format(period, "%.*f%s", step == 0 ? 0 : period < 10 ? 2 : 1, period, unit);
}

struct figure figure_seconds(double seconds)
{
	return figure_cost(1e9 * seconds, "cpu-clock");
}
