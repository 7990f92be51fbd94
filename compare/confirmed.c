#include "compare/confirmed.h"

#include <math.h>

/* Entries cancel out if no more than this share of the larger direction is left. */
#define CANCELLED_SHARE 0.25

double confirmed_entry_ratio(const struct confirmed_entry *entry)
{
	return entry->before > 0 && entry->after > 0 ? entry->after / entry->before : NAN;
}

/* The logarithm of their ratio or, where they have none, their difference relative to the larger. */
static double relative_change(double before, double after)
{
	if (before > 0 && after > 0)
		return log(after) - log(before);
	double size = fmax(fabs(before), fabs(after));
	return size > 0 ? after / size - before / size : 0;
}

static bool contradicts(const struct metric_change *seen, double net)
{
	double change = seen->adjusted > 0 ? log(seen->adjusted) : relative_change(seen->before, seen->after);
	return change / net < 0.5 && !(fabs(change - net) <= log1p(seen->noise));
}

struct confirmation confirmed_change(struct confirmed_entries entries, size_t row, struct metric_traits traits,
				     const struct metric_change *seen)
{
	const struct confirmation none = { .ratio = NAN };
	double up = 0, down = 0, ratio = 1;
	bool fills_span = false;
	for (size_t i = 0; i < entries.count; i++) {
		const struct confirmed_entry *entry = &entries.items[i];
		if (entry->row != row || entry->is_provisional)
			continue;
		double change = entry->share * relative_change(entry->before, entry->after);
		up += fmax(change, 0);
		down += fmax(-change, 0);
		ratio *= pow(confirmed_entry_ratio(entry), entry->share);
		fills_span |= entry->fills_span;
	}
	double net = up - down;
	double threshold = traits.threshold ?: up > 0 && down > 0 ? SMALLEST_CHANGE : 0;
	if (fabs(net) <= CANCELLED_SHARE * fmax(up, down) || fabs(net) < log1p(threshold))
		return none;
	if (seen->finding == FINDING_ONE_SIDED || seen->finding == FINDING_FAILED ||
	    (!fills_span && contradicts(seen, net)))
		return none;
	return (struct confirmation){ .verdict = verdict_of(traits.bigger_is_better ? -net : net), .ratio = ratio };
}

bool provisional_change(struct confirmed_entries entries, size_t row)
{
	for (size_t i = 0; i < entries.count; i++)
		if (entries.items[i].row == row && entries.items[i].is_provisional && entries.items[i].fills_span)
			return true;
	return false;
}
