#include "model/threshold.h"

/* By period, since that is cost. Samples decide only where an event has no period at all. */
static bool exceeds(struct cost part, struct cost total, double percent)
{
	if (percent <= 0)
		return part.samples || part.period;
	/* Multiplying keeps a share of exactly the threshold from being rounded past it. */
	if (total.period)
		return (double)part.period * 100 > (double)total.period * percent;
	return (double)part.samples * 100 > (double)total.samples * percent;
}

static bool is_kept(const struct profile *profile, const struct cost *costs, double percent)
{
	for (size_t event = 0; event < profile->events.count; event++)
		if (exceeds(costs[event], profile->events.items[event].total, percent))
			return true;
	return false;
}

/* The first event decides, and later ones break its ties. */
static int compare_costs(const struct profile *profile, const struct cost *a, const struct cost *b)
{
	for (size_t event = 0; event < profile->events.count; event++) {
		if (a[event].period != b[event].period)
			return COMPARE(b[event].period, a[event].period);
		if (a[event].samples != b[event].samples)
			return COMPARE(b[event].samples, a[event].samples);
	}
	return 0;
}

static const char *path_of(const struct profile *profile, uint32_t binary)
{
	return binary < profile->binaries.count ? profile->binaries.items[binary].path : "";
}

static int compare_symbols(const void *left, const void *right, void *profile)
{
	const struct profile_symbol *a = left, *b = right;
	int order = compare_costs(profile, a->costs, b->costs);
	order = order ?: strcmp(path_of(profile, a->binary), path_of(profile, b->binary));
	order = order ?: COMPARE(a->address, b->address);
	return order ?: strcmp(a->raw_name, b->raw_name);
}

static int compare_unresolved(const void *left, const void *right, void *profile)
{
	const struct profile_unresolved *a = left, *b = right;
	int order = compare_costs(profile, a->costs, b->costs);
	order = order ?: strcmp(path_of(profile, a->binary), path_of(profile, b->binary));
	return order ?: COMPARE(a->reason, b->reason);
}

void profile_apply_threshold(struct profile *profile, double percent)
{
	size_t kept = 0;
	vector_for_each(symbol, &profile->symbols) {
		if (profile->branches.count || profile->has_call_sites || is_kept(profile, symbol->costs, percent)) {
			profile->symbols.items[kept++] = *symbol;
			continue;
		}
		for (size_t event = 0; event < profile->events.count; event++)
			cost_add(&profile->events.items[event].below_threshold, symbol->costs[event]);
	}
	profile->symbols.count = kept;
	profile->threshold = MAX(profile->threshold, percent);

	if (kept > 1)
		qsort_r(profile->symbols.items, kept, sizeof(struct profile_symbol), compare_symbols, profile);
	if (profile->unresolved.count > 1)
		qsort_r(profile->unresolved.items, profile->unresolved.count, sizeof(struct profile_unresolved),
			compare_unresolved, profile);
}
