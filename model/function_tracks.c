#include "model/function_tracks.h"

#include "model/identity.h"
#include "model/pairing.h"

/* A symbol of the newest profile, by the numbers of its own identity and its binary's. */
struct new_symbol {
	size_t index, name, binary;
	const char *path;
};

struct new_symbols VECTOR_OF(struct new_symbol);

static size_t find_track(const struct function_tracks *all, const struct new_symbol *symbol)
{
	size_t at = all->first_namesake.items[symbol->name];
	while (at != SIZE_MAX && all->list.items[at].binary != symbol->binary)
		at = all->list.items[at].next_namesake;
	return at;
}

static size_t start_track(struct function_tracks *all, const struct new_symbol *symbol)
{
	size_t *first = &all->first_namesake.items[symbol->name];
	vector_push(&all->list, { .identity = all->symbols.list.items[symbol->name], .next_namesake = *first });
	return *first = all->list.count - 1;
}

static size_t continue_track(struct function_tracks *all, size_t at, const struct new_symbol *symbol)
{
	struct function_track *track = &all->list.items[at];
	track->profile = all->profiles.count - 1;
	track->binary = symbol->binary;
	track->path = symbol->path;
	return at;
}

static bool is_continued(const struct function_tracks *all, size_t at)
{
	return all->list.items[at].profile == all->profiles.count - 1;
}

/* The binary groups of the newest profile with earlier ones, made when first needed. */
struct group_cache VECTOR_OF(struct cached_groups {
	size_t profile;
	struct binary_groups groups;
});

static void group_cache_clear(struct group_cache *cache)
{
	vector_for_each(cached, cache)
		binary_groups_clear(&cached->groups);
	vector_clear(cache);
}

static struct binary_groups *groups_with(const struct function_tracks *all, struct group_cache *cache, size_t profile)
{
	vector_for_each(cached, cache)
		if (cached->profile == profile)
			return &cached->groups;
	struct cached_groups *added = vector_add(cache);
	added->profile = profile;
	binary_groups_init(&added->groups, all->profiles.items[profile], all->profiles.items[all->profiles.count - 1]);
	return &added->groups;
}

/* A track that a symbol could continue although its binary has another name. */
struct candidate {
	const struct new_symbol *symbol;
	size_t track, last_seen;
	size_t common_prefix; /* Of the two binaries' identities. */
};

static size_t common_prefix(const char *a, const char *b)
{
	size_t length = 0;
	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

static int compare_best_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = COMPARE(b->common_prefix, a->common_prefix) ?: COMPARE(b->last_seen, a->last_seen);
	return order ?: COMPARE(a->symbol, b->symbol) ?: COMPARE(a->track, b->track);
}

static void follow_renamed_binaries(struct function_tracks *all, const struct new_symbols *unmatched)
{
	__attribute__((cleanup(group_cache_clear))) struct group_cache cache = { 0 };
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	const char **binaries = all->binaries.list.items;
	vector_for_each(symbol, unmatched) {
		for (size_t at = all->first_namesake.items[symbol->name]; at != SIZE_MAX;
		     at = all->list.items[at].next_namesake) {
			if (is_continued(all, at))
				continue;
			const struct function_track *track = &all->list.items[at];
			struct binary_groups *groups = groups_with(all, &cache, track->profile);
			if (binary_group(groups, track->path) != binary_group(groups, symbol->path))
				continue;
			size_t shared = common_prefix(binaries[track->binary], binaries[symbol->binary]);
			vector_push(&candidates, { .symbol = symbol,
						   .track = at,
						   .last_seen = track->profile,
						   .common_prefix = shared });
		}
	}
	vector_sort(&candidates, compare_best_first);
	vector_for_each(candidate, &candidates)
		if (!is_continued(all, candidate->track) && find_track(all, candidate->symbol) == SIZE_MAX)
			continue_track(all, candidate->track, candidate->symbol);
}

static size_t number_of(struct names *identities, void (*identity)(const char *, struct buffer *), const char *text,
			struct buffer *scratch)
{
	scratch->size = 0;
	identity(text, scratch);
	return names_add(identities, buffer_text(scratch));
}

void function_tracks_add(struct function_tracks *all, const struct profile *profile, size_t *tracks)
{
	vector_push(&all->profiles, profile);
	AUTO_BUFFER scratch = { 0 };
	AUTO_FREE size_t *binaries = xcalloc(profile->binaries.count, sizeof *binaries);
	for (size_t i = 0; i < profile->binaries.count; i++)
		binaries[i] = number_of(&all->binaries, binary_identity, profile->binaries.items[i].path, &scratch);

	/* Tracks whose binary kept its name go first, so that no renamed binary can take them. */
	AUTO_VECTOR struct new_symbols unmatched = { 0 };
	for (size_t i = 0; i < profile->symbols.count; i++) {
		const struct profile_symbol *given = &profile->symbols.items[i];
		struct new_symbol symbol = {
			.index = i,
			.name = number_of(&all->symbols, symbol_identity, given->name, &scratch),
			.binary = binaries[given->binary],
			.path = profile->binaries.items[given->binary].path,
		};
		if (symbol.name == all->first_namesake.count)
			vector_push(&all->first_namesake, SIZE_MAX);
		size_t at = find_track(all, &symbol);
		if (at == SIZE_MAX)
			vector_push(&unmatched, symbol);
		else
			tracks[i] = continue_track(all, at, &symbol);
	}
	follow_renamed_binaries(all, &unmatched);
	vector_for_each(symbol, &unmatched) {
		size_t at = find_track(all, symbol);
		tracks[symbol->index] = continue_track(all, at == SIZE_MAX ? start_track(all, symbol) : at, symbol);
	}
}

void function_tracks_clear(struct function_tracks *all)
{
	vector_clear(&all->list);
	vector_clear(&all->profiles);
	names_clear(&all->symbols);
	names_clear(&all->binaries);
	vector_clear(&all->first_namesake);
}
