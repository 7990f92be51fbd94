#include "model/warnings.h"

#include "model/remedies.h"

/* Percent of an event. */
static const double LARGE_SHARE = 10;
static const double SHARE_WORTH_NAMING = 2;
enum { MOST_NAMED = 3 };
/* On the bot: the samples that a profile needs to be judged, and how many may be lost beyond a hundredth. */
enum { ENOUGH_SAMPLES = 100, FEW_LOST = 5 };

static double unresolved_percent(const struct profile *profile, size_t event)
{
	struct cost sum = { 0 };
	vector_for_each(row, &profile->unresolved)
		cost_add(&sum, row->costs[event]);
	return cost_percent(sum, profile->events.items[event].total);
}

/* The largest row of the event that is smaller than `last`, or equal to it and later. */
static const struct profile_unresolved *next_largest(const struct profile *profile, size_t event,
						     const struct profile_unresolved *last)
{
	const struct profile_unresolved *best = NULL;
	vector_for_each(row, &profile->unresolved) {
		uint64_t period = row->costs[event].period;
		bool follows = !last || period < last->costs[event].period ||
			       (period == last->costs[event].period && row > last);
		if (follows && (!best || period > best->costs[event].period))
			best = row;
	}
	return best;
}

static void warn_of_unresolved(const struct profile *profile, bool is_on_bot, struct arena *arena, struct strings *out)
{
	size_t worst = 0;
	for (size_t event = 1; event < profile->events.count; event++)
		if (unresolved_percent(profile, event) > unresolved_percent(profile, worst))
			worst = event;
	if (!profile->events.count || unresolved_percent(profile, worst) < LARGE_SHARE)
		return;
	const struct profile_event *event = &profile->events.items[worst];
	const struct profile_unresolved *row = NULL;
	for (int named = 0; named < MOST_NAMED && (row = next_largest(profile, worst, row)); named++) {
		double share = cost_percent(row->costs[worst], event->total);
		if (named && share < SHARE_WORTH_NAMING)
			break;
		const char *path = row->binary == NO_BINARY ? "" : profile->binaries.items[row->binary].path;
		const char *prefix =
			named ? "Also unresolved:"
			      : arena_printf(arena, "%.1f%% of %s is unresolved:", unresolved_percent(profile, worst),
					     event->name);
		vector_push(out,
			    arena_printf(arena, "%s %.1f%%%s%s (%s). %s", prefix, share, *path ? " in " : "", path,
					 unresolved_reason_name(row->reason),
					 (is_on_bot ? unresolved_remedy_on_bot : unresolved_remedy)(profile, row)));
	}
}

void profile_warnings(const struct profile *profile, struct arena *arena, struct strings *out)
{
	if (profile->incomplete)
		vector_push(out,
			    "The recording is incomplete: its recorder was killed or the file was cut short, so only "
			    "its whole records count. Record it again.");
	if (profile->lost)
		vector_push(out,
			    arena_printf(arena,
					 "The recorder lost %" PRIu64 " samples, which are in no total. Record with a "
					 "larger buffer (-m) or a lower rate (-F).",
					 profile->lost));
	warn_of_unresolved(profile, false, arena, out);
}

const char *profile_warning_on_bot(const struct profile *profile, struct arena *arena)
{
	uint64_t samples = 0;
	vector_for_each(event, &profile->events)
		samples += event->total.samples;
	if (samples < ENOUGH_SAMPLES)
		return NULL;
	if (profile->incomplete)
		return "The recording is incomplete, so only its whole records count. Record the test again.";
	/* The kernel drops a sample now and then, which nobody need act on. */
	if (profile->lost >= samples / 100 + FEW_LOST)
		return arena_printf(arena,
				    "perf lost %" PRIu64 " samples, since it could not write them in time. Record "
				    "on a less busy machine, or without --stacks.",
				    profile->lost);
	AUTO_VECTOR struct strings warnings = { 0 };
	warn_of_unresolved(profile, true, arena, &warnings);
	return warnings.count ? warnings.items[0] : NULL;
}
