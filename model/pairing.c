#include "model/pairing.h"

#include <assert.h>

#include "base/text.h"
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

static void add_costs(struct pairing *pairing, enum side side, struct cost **sums, const struct cost *more)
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
		add_costs(pairing, side, sums, part->costs);
	}
}

static void add_symbols(struct pairing *pairing, enum side side, struct binary_groups *groups,
			const struct grouped_binary **grouped, struct names *keys)
{
	const struct profile *profile = pairing->profiles[side];
	AUTO_BUFFER key = { 0 };
	bool *in_kernel = arena_alloc(&pairing->arena, profile->binaries.count, sizeof *in_kernel);
	for (size_t i = 0; i < profile->binaries.count; i++)
		in_kernel[i] = binary_is_kernel(profile->binaries.items[i].path);
	pairing->symbol_pairs[side] = arena_alloc(&pairing->arena, profile->symbols.count, sizeof(size_t));
	vector_for_each(symbol, &profile->symbols) {
		const struct grouped_binary *binary = grouped[symbol->binary];
		key.size = 0;
		function_key(function_group(groups, binary, symbol->name), symbol->name, &key);
		size_t number = names_add(keys, buffer_text(&key));
		if (number == pairing->symbols.count)
			vector_push(&pairing->symbols, { .name = symbol->name,
							 .in_kernel = in_kernel[symbol->binary],
							 .binary_index = binary->group,
							 .needs_path = binary->shares_identity && binary->is_matched });
		pairing->symbol_pairs[side][symbol - profile->symbols.items] = number;
		struct paired_symbol *paired = &pairing->symbols.items[number];
		/* A profile from LNT names no binaries, but the other side may. */
		if (!paired->binary || !*paired->binary)
			paired->binary = profile->binaries.items[symbol->binary].path;
		add_costs(pairing, side, &paired->costs[side], symbol->costs);
	}
}

/* A function's clones and cold parts in one profile. Sums do not depend on their order. */
struct function_pieces {
	size_t count;
	const char *raw_name; /* Of the last. */
	bool lacks_fingerprint;
	struct fingerprint sum;
};

static enum code_match match_functions(const struct function_pieces *before, const struct function_pieces *after)
{
	if (!before->count || !after->count || before->lacks_fingerprint || after->lacks_fingerprint)
		return CODE_UNKNOWN;
	if (before->sum.outline == after->sum.outline)
		return before->sum.exact == after->sum.exact ? CODE_SAME : CODE_ALIKE;
	/* Of several pieces, the profiles may only have sampled different ones. */
	bool is_one_piece = before->count == 1 && after->count == 1 && text_equal(before->raw_name, after->raw_name);
	return is_one_piece ? CODE_CHANGED : CODE_UNKNOWN;
}

static void match_symbols(struct pairing *pairing)
{
	AUTO_FREE struct function_pieces *pieces = xcalloc(SIDES * pairing->symbols.count + 1, sizeof *pieces);
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = pairing->profiles[side];
		for (size_t i = 0; i < profile->symbols.count; i++) {
			const struct profile_symbol *symbol = &profile->symbols.items[i];
			struct function_pieces *own = &pieces[SIDES * pairing->symbol_pairs[side][i] + side];
			own->count++;
			own->raw_name = symbol->raw_name;
			own->lacks_fingerprint |= !symbol->fingerprint.exact;
			own->sum.exact += symbol->fingerprint.exact;
			own->sum.outline += symbol->fingerprint.outline;
		}
	}
	vector_for_each(symbol, &pairing->symbols) {
		const struct function_pieces *own = &pieces[SIDES * (size_t)(symbol - pairing->symbols.items)];
		const struct paired_binary *binary = &pairing->binaries.items[symbol->binary_index];
		symbol->code = binary->code == CODE_SAME ? CODE_SAME : match_functions(&own[BEFORE], &own[AFTER]);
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
	AUTO_NAMES keys = { 0 };
	for (int side = AFTER; side >= BEFORE; side--) {
		add_symbols(pairing, side, &groups, grouped[side], &keys);
		add_unresolved(pairing, side, grouped[side]);
	}
	match_symbols(pairing);
}

void pairing_clear(struct pairing *pairing)
{
	vector_clear(&pairing->events);
	vector_clear(&pairing->binaries);
	vector_clear(&pairing->symbols);
	arena_clear(&pairing->arena);
}
