#include "compare/test_profiles.h"

#include <math.h>

struct hotspots *test_profiles_compare(const struct compared_runs *runs, const struct test_change *change)
{
	struct hotspot_hints hints = { .same_binary = change->same_binary };
	for (size_t kind = 0; kind < TIMED_KINDS; kind++) {
		const struct metric_change *total = &change->metrics[runs->metric_count + kind];
		hints.total_noise[kind] = total->from_history ? total->noise : 0;
	}
	for (size_t i = 0; i < runs->metric_count && !hints.time; i++)
		if ((i == 0 || runs->metrics[i].traits.follows_binary) && !isnan(change->metrics[i].ratio))
			hints.time = &change->metrics[i];
	return hotspots_compare(change->test->profiles[BEFORE], change->test->profiles[AFTER], &hints);
}
