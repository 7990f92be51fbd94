#include "model/event_sum.h"

/* Whether the event is the sum's own on a further PMU. */
static bool belongs_to(const struct profile *profile, const struct event_sum *sum, const char *name)
{
	size_t pmu_length = event_pmu_length(name);
	const char *first = event_sum_first_name(profile, sum);
	if (sum->count == MOST_PMUS || !event_pmu_length(first) || !events_are_same(first, name) ||
	    event_coverage(name) != sum->coverage)
		return false;
	for (size_t i = 0; i < sum->count; i++)
		if (strncmp(profile->events.items[sum->events[i]].name, name, pmu_length + 1) == 0)
			return false;
	return true;
}

struct event_sums event_sums_of(const struct profile *profile)
{
	struct event_sums sums = { 0 };
	for (size_t event = 0; event < profile->events.count; event++) {
		const char *name = profile->events.items[event].name;
		size_t at = event_pmu_length(name) ? 0 : sums.count;
		while (at < sums.count && !belongs_to(profile, &sums.items[at], name))
			at++;
		if (at == sums.count)
			vector_push(&sums, { .coverage = event_coverage(name) });
		sums.items[at].events[sums.items[at].count++] = event;
	}
	return sums;
}

const char *event_sum_name(const struct profile *profile, const struct event_sum *sum, struct arena *arena)
{
	static const char *const modifiers[] = { [COVERS_USER] = ":u", [COVERS_KERNEL] = ":k", [COVERS_ALL] = "" };
	if (sum->count == 1)
		return event_sum_first_name(profile, sum);
	AUTO_BUFFER plain = { 0 };
	event_identity(event_sum_first_name(profile, sum), &plain);
	return arena_printf(arena, "%s%s", buffer_text(&plain), modifiers[sum->coverage]);
}

struct cost event_total_in(const struct profile *profile, size_t event, enum coverage part)
{
	struct cost total = profile->events.items[event].total, kernel = { 0 };
	if (part == COVERS_ALL)
		return total;
	vector_for_each(binary, &profile->binaries)
		if (binary_is_kernel(binary->path))
			cost_add(&kernel, binary->costs[event]);
	if (part == COVERS_KERNEL)
		return kernel;
	return (struct cost){ .samples = total.samples - kernel.samples, .period = total.period - kernel.period };
}

struct cost event_sum_total(const struct profile *profile, const struct event_sum *sum, enum coverage part)
{
	struct cost total = { 0 };
	for (size_t i = 0; i < sum->count; i++)
		cost_add(&total, event_total_in(profile, sum->events[i], part));
	return total;
}

double event_sum_scale(const struct profile *profile, const struct event_sum *sum)
{
	double recorded = (double)event_sum_total(profile, sum, COVERS_ALL).period, missed = 0;
	for (size_t i = 0; i < sum->count; i++)
		missed += profile->events.items[sum->events[i]].missed;
	return recorded > 0 ? 1 + missed / recorded : 1;
}
