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

enum { ON_BOTH_SIDES = 1 << BEFORE | 1 << AFTER };

static size_t add_binary(struct binary_groups *groups, enum side side, const char *path)
{
	groups->scratch.size = 0;
	binary_identity(path, &groups->scratch);
	size_t number = names_add(&groups->identities, buffer_text(&groups->scratch));
	if (number == groups->sides.count)
		vector_add(&groups->sides);
	assert(number < groups->sides.count);
	groups->sides.items[number] |= 1U << side;
	return number;
}

static size_t group_of_identity(const struct binary_groups *groups, size_t number)
{
	assert(number < groups->sides.count);
	return groups->sides.items[number] == ON_BOTH_SIDES ? number + 1 : UNPAIRED_BINARIES;
}

void binary_groups_init(struct binary_groups *groups, const struct profile *before, const struct profile *after)
{
	*groups = (struct binary_groups){ 0 };
	vector_for_each(binary, &before->binaries)
		add_binary(groups, BEFORE, binary->path);
	vector_for_each(binary, &after->binaries)
		add_binary(groups, AFTER, binary->path);
}

void binary_groups_add_frames(struct binary_groups *groups, enum side side, const struct profile *profile)
{
	vector_for_each(frame, &profile->frames)
		if (frame->binary)
			add_binary(groups, side, frame->binary);
}

size_t binary_group(struct binary_groups *groups, const char *path)
{
	size_t number;
	groups->scratch.size = 0;
	binary_identity(path, &groups->scratch);
	if (!names_find(&groups->identities, buffer_text(&groups->scratch), &number))
		return UNPAIRED_BINARIES;
	return group_of_identity(groups, number);
}

void binary_groups_clear(struct binary_groups *groups)
{
	names_clear(&groups->identities);
	vector_clear(&groups->sides);
	buffer_clear(&groups->scratch);
}

void function_key(size_t group, const char *name, struct buffer *out)
{
	/* Plus one, so that the key holds no zero byte. */
	buffer_add_varint(out, group + 1);
	symbol_identity(name, out);
}

/* For each side, the group of each of its binaries, which is an index into pairing->binaries. */
static void pair_binaries(struct pairing *pairing, size_t *numbers[SIDES])
{
	AUTO_BINARY_GROUPS groups = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = pairing->profiles[side];
		numbers[side] = arena_alloc(&pairing->arena, profile->binaries.count, sizeof(size_t));
		for (size_t i = 0; i < profile->binaries.count; i++)
			numbers[side][i] = add_binary(&groups, side, profile->binaries.items[i].path);
	}
	for (size_t i = 0; i <= groups.sides.count; i++)
		vector_add(&pairing->binaries);
	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t i = 0; i < pairing->profiles[side]->binaries.count; i++) {
			size_t group = numbers[side][i] = group_of_identity(&groups, numbers[side][i]);
			struct paired_binary *binary = &pairing->binaries.items[group];
			if (!binary->build_id[side])
				binary->build_id[side] = pairing->profiles[side]->binaries.items[i].build_id;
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

static void add_unresolved(struct pairing *pairing, enum side side, const size_t *binary_numbers)
{
	vector_for_each(part, &pairing->profiles[side]->unresolved) {
		struct cost **sums = &pairing->unmapped[side];
		if (part->binary != NO_BINARY)
			sums = &pairing->binaries.items[binary_numbers[part->binary]].unresolved[side];
		add_costs(pairing, side, sums, part->costs);
	}
}

static void add_symbols(struct pairing *pairing, enum side side, const size_t *binary_numbers, struct names *keys)
{
	const struct profile *profile = pairing->profiles[side];
	AUTO_BUFFER key = { 0 };
	vector_for_each(symbol, &profile->symbols) {
		size_t binary = binary_numbers[symbol->binary];
		key.size = 0;
		function_key(binary, symbol->name, &key);
		size_t number = names_add(keys, buffer_text(&key));
		if (number == pairing->symbols.count)
			vector_push(&pairing->symbols, { .name = symbol->name, .binary_index = binary });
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

	size_t *binary_numbers[SIDES];
	pair_binaries(pairing, binary_numbers);
	AUTO_NAMES keys = { 0 };
	for (int side = AFTER; side >= BEFORE; side--) {
		add_symbols(pairing, side, binary_numbers[side], &keys);
		add_unresolved(pairing, side, binary_numbers[side]);
	}
}

void pairing_clear(struct pairing *pairing)
{
	vector_clear(&pairing->events);
	vector_clear(&pairing->binaries);
	vector_clear(&pairing->symbols);
	arena_clear(&pairing->arena);
}
