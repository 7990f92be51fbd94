#include "model/binary_groups.h"

#include <assert.h>

#include "model/identity.h"

/* Most profiles have few binaries, and for those a search is faster than making a hash table. */
enum { MOST_UNINDEXED_PATHS = 16 };

static struct grouped_binary *find_path(const struct grouped_side *side, const char *path)
{
	size_t number;
	if (side->binaries.count > MOST_UNINDEXED_PATHS)
		return names_find(&side->paths, path, &number) ? &side->binaries.items[number] : NULL;
	vector_for_each(binary, &side->binaries)
		if (strcmp(binary->path, path) == 0)
			return binary;
	return NULL;
}

static void add_binary(struct binary_groups *groups, enum side side, struct names *identities, const char *path,
		       const char *build_id)
{
	struct grouped_side *own = &groups->sides[side];
	if (find_path(own, path))
		return;
	groups->scratch.size = 0;
	binary_identity(path, &groups->scratch);
	size_t identity = names_add(identities, buffer_text(&groups->scratch));
	vector_push(&own->binaries, { .path = path, .build_id = build_id, .identity = identity });
	while (own->binaries.count > MOST_UNINDEXED_PATHS && own->paths.list.count < own->binaries.count)
		names_add(&own->paths, own->binaries.items[own->paths.list.count].path);
}

static void add_binaries(struct binary_groups *groups, enum side side, struct names *identities)
{
	const struct profile *profile = groups->sides[side].profile;
	vector_for_each(binary, &profile->binaries)
		add_binary(groups, side, identities, binary->path, binary->build_id);
	if (groups->with_frames)
		vector_for_each(frame, &profile->frames)
			if (frame->binary)
				add_binary(groups, side, identities, frame->binary, NULL);
}

struct path_counts {
	size_t on[SIDES];
};

/* By group, how many paths each side has in it. */
static struct path_counts *group_by_identity(struct binary_groups *groups)
{
	struct path_counts *counts = xcalloc(groups->count, sizeof *counts);
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(binary, &groups->sides[side].binaries)
			counts[binary->identity + 1].on[side]++;
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(binary, &groups->sides[side].binaries) {
			bool is_paired = counts[binary->identity + 1].on[!side];
			binary->shares_identity = counts[binary->identity + 1].on[side] > 1;
			binary->group = binary->namesake_group = is_paired ? binary->identity + 1 : UNPAIRED_BINARIES;
			counts[UNPAIRED_BINARIES].on[side] += !is_paired;
		}
	}
	return counts;
}

static bool needs_matching(const struct grouped_binary *binary, const struct path_counts *counts)
{
	const size_t *on = counts[binary->group].on;
	bool is_open = binary->group == UNPAIRED_BINARIES ? on[BEFORE] && on[AFTER] : on[BEFORE] > 1 || on[AFTER] > 1;
	return is_open && *binary->path && !binary_is_jit_code(binary->path);
}

static void group_by_match(struct binary_groups *groups, const struct path_counts *counts)
{
	AUTO_VECTOR struct binary_candidates candidates = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(binary, &groups->sides[side].binaries)
			if (needs_matching(binary, counts))
				vector_push(&candidates, { .side = side,
							   .path = binary->path,
							   .build_id = binary->build_id,
							   .group = binary->group });
	binaries_match(&candidates, groups->sides[BEFORE].profile == groups->sides[AFTER].profile);
	vector_for_each(candidate, &candidates) {
		if (candidate->match == NO_MATCH)
			continue;
		struct grouped_binary *binary = find_path(&groups->sides[candidate->side], candidate->path);
		assert(binary);
		binary->is_matched = true;
		binary->namesake_group = groups->count + candidate->match;
		if (binary->group != UNPAIRED_BINARIES)
			binary->group = binary->namesake_group;
	}
	groups->count += candidates.count;
}

static void init(struct binary_groups *groups, const struct profile *before, const struct profile *after,
		 bool with_frames)
{
	*groups = (struct binary_groups){ .sides = { [BEFORE].profile = before, [AFTER].profile = after },
					  .with_frames = with_frames };
	AUTO_NAMES identities = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		add_binaries(groups, side, &identities);
	groups->count = identities.list.count + 1;
	AUTO_FREE struct path_counts *counts = group_by_identity(groups);
	group_by_match(groups, counts);
}

void binary_groups_init(struct binary_groups *groups, const struct profile *before, const struct profile *after)
{
	init(groups, before, after, false);
}

void binary_groups_init_with_frames(struct binary_groups *groups, const struct profile *before,
				    const struct profile *after)
{
	init(groups, before, after, true);
}

void binary_groups_clear(struct binary_groups *groups)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		names_clear(&groups->sides[side].paths);
		vector_clear(&groups->sides[side].binaries);
	}
	names_clear(&groups->namesakes);
	buffer_clear(&groups->scratch);
}

const struct grouped_binary *binary_groups_find(const struct binary_groups *groups, enum side side, const char *path)
{
	return find_path(&groups->sides[side], path);
}

static const char *identity_of(struct binary_groups *groups, const char *name)
{
	groups->scratch.size = 0;
	symbol_family(name, &groups->scratch);
	return buffer_text(&groups->scratch);
}

/* The names in one side's UNPAIRED_BINARIES, each with the namesake group in which it was first seen. */
struct seen_names {
	enum side side;
	struct names identities;
	VECTOR(size_t) groups;
};

static void note_name(struct binary_groups *groups, struct seen_names *seen, const char *path, const char *name)
{
	const struct grouped_binary *binary = binary_groups_find(groups, seen->side, path);
	assert(binary);
	if (binary->group != UNPAIRED_BINARIES)
		return;
	const char *identity = identity_of(groups, name);
	size_t number = names_add(&seen->identities, identity);
	if (number == seen->groups.count)
		vector_push(&seen->groups, binary->namesake_group);
	assert(number < seen->groups.count);
	if (seen->groups.items[number] != binary->namesake_group)
		names_add(&groups->namesakes, identity);
}

static void find_namesakes(struct binary_groups *groups, enum side side)
{
	const struct profile *profile = groups->sides[side].profile;
	size_t unpaired = 0;
	vector_for_each(binary, &groups->sides[side].binaries)
		unpaired += binary->group == UNPAIRED_BINARIES;
	if (unpaired < 2)
		return;
	struct seen_names seen = { .side = side };
	vector_for_each(symbol, &profile->symbols)
		note_name(groups, &seen, profile->binaries.items[symbol->binary].path, symbol->name);
	if (groups->with_frames)
		vector_for_each(frame, &profile->frames)
			if (frame->binary && frame->name)
				note_name(groups, &seen, frame->binary, frame->name);
	names_clear(&seen.identities);
	vector_clear(&seen.groups);
}

size_t function_group(struct binary_groups *groups, const struct grouped_binary *binary, const char *name)
{
	if (!binary)
		return UNPAIRED_BINARIES;
	if (binary->group == binary->namesake_group)
		return binary->group;
	for (enum side side = BEFORE; side < SIDES && !groups->knows_namesakes; side++)
		find_namesakes(groups, side);
	groups->knows_namesakes = true;
	bool has_namesakes =
		groups->namesakes.list.count && names_find(&groups->namesakes, identity_of(groups, name), NULL);
	return has_namesakes ? binary->namesake_group : binary->group;
}

bool function_groups_are_same(struct binary_groups *groups, const struct grouped_binary *a,
			      const struct grouped_binary *b, const char *name)
{
	/* The first two tests mostly spare the search for namesakes. */
	return a->namesake_group == b->namesake_group ||
	       (a->group == b->group && function_group(groups, a, name) == function_group(groups, b, name));
}

void family_key(size_t group, const char *name, struct buffer *out)
{
	/* Plus one, so that the key holds no zero byte. */
	buffer_add_varint(out, group + 1);
	symbol_family(name, out);
}
