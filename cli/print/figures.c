#include "cli/print/figures.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "model/identity.h"

double number_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

bool text_at_is(const json_t *object, const char *key, const char *text)
{
	return text_equal(json_get_text(object, key), text);
}

PRINTF_LIKE(2) static struct figure format_figure(double value, const char *format, ...)
{
	struct figure figure = { "-" };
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
	return ratio >= 10 ? format_figure(ratio, "×%.3g", ratio)
			   : format_figure(ratio, fabs(percent) < 0.05 ? "%.1f%%" : "%+.1f%%",
					   fabs(percent) < 0.05 ? 0 : percent);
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
