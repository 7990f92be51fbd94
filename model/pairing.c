#include "model/pairing.h"

#include <assert.h>

#include "base/text.h"
#include "model/functions/paired_symbols.h"
#include "model/identity.h"

static bool is_paired(const struct pairing *pairing, enum side side, const struct event_sum *sum)
{
	vector_for_each(event, &pairing->events)
		if (event->sums[side].events[0] == sum->events[0])
			return true;
	return false;
}

static int compare_events(const void *a, const void *b)
{
	const struct paired_event *x = a, *y = b;
	return COMPARE(x->sums[AFTER].events[0], y->sums[AFTER].events[0]);
}

static bool cover_the_same(const char *a, const char *b)
{
	return events_are_same(a, b) && event_coverage(a) == event_coverage(b);
}

static bool overlap(const char *a, const char *b)
{
	return events_are_same(a, b) && event_coverage(a) & event_coverage(b);
}

/* LNT's profiles have neither modifiers nor binaries, so they cannot be narrowed. */
static enum coverage compared_part(const struct pairing *pairing, enum coverage before, enum coverage after)
{
	bool has_lnt =
		pairing->profiles[BEFORE]->origin == ORIGIN_LNT || pairing->profiles[AFTER]->origin == ORIGIN_LNT;
	return before == after || has_lnt ? COVERS_ALL : before & after;
}

static void pair_events_by(struct pairing *pairing, const struct event_sums sums[SIDES],
			   bool (*same)(const char *, const char *))
{
	vector_for_each(after, &sums[AFTER])
		vector_for_each(before, &sums[BEFORE])
			if (same(event_sum_first_name(pairing->profiles[BEFORE], before),
				 event_sum_first_name(pairing->profiles[AFTER], after)) &&
			    !is_paired(pairing, BEFORE, before) && !is_paired(pairing, AFTER, after))
				vector_push(&pairing->events,
					    { .sums = { [BEFORE] = *before, [AFTER] = *after },
					      .compared = compared_part(pairing, before->coverage, after->coverage) });
}

static void pair_events(struct pairing *pairing)
{
	struct event_sums sums[SIDES] = { event_sums_of(pairing->profiles[BEFORE]),
					  event_sums_of(pairing->profiles[AFTER]) };
	/* The closest go first, since a profile may have both cycles:u and cycles:k. */
	bool (*const rules[])(const char *, const char *) = { text_equal, cover_the_same, overlap };
	for (size_t i = 0; i < COUNT_OF(rules) && pairing->events.count < MIN(sums[BEFORE].count, sums[AFTER].count);
	     i++)
		pair_events_by(pairing, sums, rules[i]);
	vector_sort(&pairing->events, compare_events);
	vector_clear(&sums[BEFORE]);
	vector_clear(&sums[AFTER]);
}

static enum code_match match_binaries(const struct profile_binary *a, const struct profile_binary *b)
{
	if ((a->build_id && text_equal(a->build_id, b->build_id)) || (a->checksum && a->checksum == b->checksum))
		return CODE_SAME;
	return (a->build_id && b->build_id) || (a->checksum && b->checksum) ? CODE_CHANGED : CODE_UNKNOWN;
}

/*
 * A group is the same only if all of its binaries, on both sides, are one. Those of UNPAIRED_BINARIES may have nothing
 * to do with each other.
 */
static void match_groups(struct pairing *pairing, const struct grouped_binary **grouped[SIDES])
{
	struct group {
		const struct profile_binary *first[SIDES];
	} *groups = arena_alloc(&pairing->arena, pairing->binaries.count, sizeof *groups);
	for (enum side side = BEFORE; side < SIDES; side++)
		for (size_t i = pairing->profiles[side]->binaries.count; i--;)
			groups[grouped[side][i]->group].first[side] = &pairing->profiles[side]->binaries.items[i];
	vector_for_each(paired, &pairing->binaries)
		paired->code = CODE_SAME;
	bool differs = false, any_same = false;
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = pairing->profiles[side];
		vector_for_each(binary, &profile->binaries) {
			size_t group = grouped[side][binary - profile->binaries.items]->group;
			const struct profile_binary *other = groups[group].first[!side];
			enum code_match match = other ? match_binaries(binary, other) : CODE_UNKNOWN;
			if (match != CODE_SAME)
				pairing->binaries.items[group].code = match;
			differs |= match == CODE_CHANGED && group != UNPAIRED_BINARIES;
			if (binary_is_kernel(binary->path))
				continue;
			any_same |= match == CODE_SAME && binary_is_notable(profile, binary);
			differs |= match != CODE_SAME && binary_is_notable(profile, binary);
		}
	}
	pairing->same_program = any_same && !differs;
}

/* For each side, the entry in `groups` of each of its binaries. */
static void pair_binaries(struct pairing *pairing, const struct binary_groups *groups,
			  const struct grouped_binary **grouped[SIDES])
{
	for (size_t i = 0; i < groups->count; i++)
		vector_add(&pairing->binaries);
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = pairing->profiles[side];
		grouped[side] = arena_alloc(&pairing->arena, profile->binaries.count, sizeof(struct grouped_binary *));
		for (size_t i = 0; i < profile->binaries.count; i++) {
			grouped[side][i] = binary_groups_find(groups, side, profile->binaries.items[i].path);
			assert(grouped[side][i]->group < pairing->binaries.count);
		}
	}
	match_groups(pairing, grouped);
}

void pairing_add_costs(struct pairing *pairing, enum side side, struct cost **sums, const struct cost *more)
{
	size_t count = pairing->profiles[side]->events.count;
	if (!*sums)
		*sums = arena_alloc(&pairing->arena, count, sizeof **sums);
	for (size_t i = 0; i < count; i++)
		cost_add(&(*sums)[i], more[i]);
}

static void add_unresolved(struct pairing *pairing, enum side side, const struct grouped_binary **grouped)
{
	vector_for_each(part, &pairing->profiles[side]->unresolved) {
		struct cost **sums = &pairing->unmapped[side];
		if (part->binary != NO_BINARY)
			sums = &pairing->binaries.items[grouped[part->binary]->group].unresolved[side];
		pairing_add_costs(pairing, side, sums, part->costs);
	}
}

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after)
{
	*pairing = (struct pairing){ .profiles = { before, after } };
	pair_events(pairing);

	AUTO_BINARY_GROUPS groups = { 0 };
	binary_groups_init(&groups, before, after);
	const struct grouped_binary **grouped[SIDES];
	pair_binaries(pairing, &groups, grouped);
	for (enum side side = BEFORE; side < SIDES; side++)
		add_unresolved(pairing, side, grouped[side]);
	pairing_add_symbols(pairing, &groups, grouped);
}

void pairing_clear(struct pairing *pairing)
{
	vector_clear(&pairing->events);
	vector_clear(&pairing->binaries);
	vector_clear(&pairing->symbols);
	arena_clear(&pairing->arena);
}
