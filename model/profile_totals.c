#include "model/profile_totals.h"

#include <float.h>

#include <math.h>

static uint32_t program_of(const struct profile *profile)
{
	uint32_t sum = 0;
	vector_for_each(binary, &profile->binaries) {
		if (!binary_is_notable(profile, binary) || binary_is_kernel(binary->path))
			continue;
		if (!binary->checksum)
			return 0;
		sum += binary->checksum;
	}
	return sum;
}

struct profile_times profile_times_of(const struct profile *profile)
{
	struct profile_times times = { .has_profile = true, .program = profile->incomplete ? 0 : program_of(profile) };
	bool is_taken[TIMED_KINDS] = { false };
	AUTO_VECTOR struct event_sums sums = event_sums_of(profile);
	vector_for_each(sum, &sums) {
		enum event_kind kind = event_kind(event_sum_first_name(profile, sum));
		double recorded = (double)event_sum_total(profile, sum, COVERS_ALL).period;
		if (kind >= TIMED_KINDS || is_taken[kind] || recorded == 0)
			continue;
		is_taken[kind] = true;
		double scale = event_sum_scale(profile, sum);
		if (profile->incomplete || isnan(scale))
			continue;
		times.periods[kind] = rint(recorded * scale);
		times.coverage[kind].covers = sum->coverage;
		if (sum->coverage == COVERS_ALL)
			times.coverage[kind].kernel_parts =
				(uint32_t)lrint((double)event_sum_total(profile, sum, COVERS_KERNEL).period / recorded *
						WHOLE_IN_PARTS);
	}
	return times;
}

double total_share_in(struct total_coverage coverage, enum coverage part)
{
	if (coverage.covers != COVERS_ALL || part == COVERS_ALL)
		return coverage.covers == part;
	double kernel = (double)coverage.kernel_parts / WHOLE_IN_PARTS;
	return part == COVERS_KERNEL ? kernel : 1 - kernel;
}

double total_to_choose_by(const double periods[TIMED_KINDS])
{
	for (enum event_kind kind = 0; kind < TIMED_KINDS; kind++)
		if (periods[kind] > 0)
			return periods[kind];
	return FLT_MAX;
}
