#include "cli/measuring.h"

#include "base/text.h"

#define LONGEST_SECONDS 1e7

struct error *measuring_read_timeout(const struct args *args, double *timeout)
{
	return args_real(args, "timeout", 0.001, LONGEST_SECONDS, timeout);
}

struct error *measuring_read_options(const struct args *args, struct rounds *rounds)
{
	double percent = 100 * rounds->least_change;
	TRY(args_real(args, "least-change", 0.001, 1000, &percent));
	TRY(args_real(args, "max-time", 0.001, LONGEST_SECONDS, &rounds->seconds));
	rounds->least_change = percent / 100;
	if (args_flag(args, "max-time"))
		rounds->least_pairs = 0;
	measure_named(args_text(args, "metric"), &rounds->measure);
	return measuring_read_timeout(args, &rounds->timeout);
}
