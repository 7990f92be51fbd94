#include "model/pairing.h"

#include <assert.h>

#include "base/text.h"
#include "model/identity.h"

static bool is_paired(const struct pairing *pairing, enum side side, size_t index)
{
	vector_for_each(event, &pairing->events)
		if (event->index[side] == index)
			return true;
	return false;
}

static int compare_events(const void *a, const void *b)
{
	return COMPARE(((const struct paired_event *)a)->index[AFTER], ((const struct paired_event *)b)->index[AFTER]);
}

static void pair_events_by(struct pairing *pairing, bool (*same)(const char *, const char *))
{
	const struct profile *before = pairing->profiles[BEFORE], *after = pairing->profiles[AFTER];
	for (size_t a = 0; a < after->events.count; a++)
		for (size_t b = 0; b < before->events.count; b++)
			if (same(before->events.items[b].name, after->events.items[a].name) &&
			    !is_paired(pairing, BEFORE, b) && !is_paired(pairing, AFTER, a))
				vector_push(&pairing->events, { .index = { [BEFORE] = b, [AFTER] = a } });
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
			size_t group = grouped[side][i]->group;
			assert(group < pairing->binaries.count);
			struct paired_binary *binary = &pairing->binaries.items[group];
			if (!binary->build_id[side])
				binary->build_id[side] = profile->binaries.items[i].build_id;
			binary->same_build = group != UNPAIRED_BINARIES && binary->build_id[AFTER] &&
					     text_equal(binary->build_id[BEFORE], binary->build_id[AFTER]);
		}
	}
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
	pairing->symbol_pairs[side] = arena_alloc(&pairing->arena, profile->symbols.count, sizeof(size_t));
	vector_for_each(symbol, &profile->symbols) {
		const struct grouped_binary *binary = grouped[symbol->binary];
		key.size = 0;
		function_key(function_group(groups, binary, symbol->name), symbol->name, &key);
		size_t number = names_add(keys, buffer_text(&key));
		if (number == pairing->symbols.count)
			vector_push(&pairing->symbols, { .name = symbol->name,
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

void pairing_init(struct pairing *pairing, const struct profile *before, const struct profile *after)
{
	*pairing = (struct pairing){ .profiles = { before, after } };
	/* The exact spelling goes first, since a profile may have both cycles:u and cycles:k. */
	pair_events_by(pairing, text_equal);
	pair_events_by(pairing, events_are_same);
	vector_sort(&pairing->events, compare_events);

	AUTO_BINARY_GROUPS groups = { 0 };
	binary_groups_init(&groups, before, after);
	const struct grouped_binary **grouped[SIDES];
	pair_binaries(pairing, &groups, grouped);
	AUTO_NAMES keys = { 0 };
	for (int side = AFTER; side >= BEFORE; side--) {
		add_symbols(pairing, side, &groups, grouped[side], &keys);
		add_unresolved(pairing, side, grouped[side]);
	}
}

void pairing_clear(struct pairing *pairing)
{
	vector_clear(&pairing->events);
	vector_clear(&pairing->binaries);
	vector_clear(&pairing->symbols);
	arena_clear(&pairing->arena);
}
