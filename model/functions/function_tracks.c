#include "model/functions/function_tracks.h"

#include <assert.h>

#include "model/binary_groups.h"
#include "model/identity.h"

struct tracked_binary {
	size_t identity;      /* A number that is equal for equal identities, in all profiles. */
	bool shares_identity; /* With another binary of its profile. */
	size_t part;	      /* Namesakes in binaries of one profile share a track if this number is equal. */
};

static const char *path_of(const struct function_tracks *all, size_t profile, size_t binary)
{
	return all->profiles.items[profile].profile->binaries.items[binary].path;
}

struct identity_uses VECTOR_OF(struct identity_use {
	size_t profiles;		  /* How many have it. */
	const struct tracked_profile *in; /* The latest of them, and a binary there. */
	struct tracked_binary *binary;
});

static void identify_binaries(struct function_tracks *all, struct identity_uses *uses)
{
	AUTO_NAMES identities = { 0 };
	AUTO_BUFFER scratch = { 0 };
	vector_for_each(tracked, &all->profiles) {
		for (size_t i = 0; i < tracked->profile->binaries.count; i++) {
			struct tracked_binary *binary = &tracked->binaries[i];
			const char *path = tracked->profile->binaries.items[i].path;
			scratch.size = 0;
			binary_identity(path, &scratch);
			binary->identity = names_add(&identities, buffer_text(&scratch));
			if (binary->identity == uses->count)
				vector_add(uses);
			assert(binary->identity < uses->count);
			struct identity_use *use = &uses->items[binary->identity];
			if (use->in == tracked)
				binary->shares_identity = use->binary->shares_identity = true;
			else
				*use = (struct identity_use){ .profiles = use->profiles + 1,
							      .in = tracked,
							      .binary = binary };
		}
	}
}

/* The profile `step` places away, or NULL if there is none or it names no binaries. */
static const struct profile *neighbour(const struct function_tracks *all, size_t at, int step)
{
	size_t other = at + (size_t)step;
	if (other >= all->profiles.count)
		return NULL;
	const struct profile *profile = all->profiles.items[other].profile;
	return profile->binaries.count && *profile->binaries.items[0].path ? profile : NULL;
}

/*
 * Two binaries are in different parts if pairing with either neighbour, or an identity that recurs, tells them apart.
 */
static void divide_binaries(struct function_tracks *all, size_t at, const struct identity_uses *uses)
{
	const struct tracked_profile *tracked = &all->profiles.items[at];
	const struct profile *own = tracked->profile, *earlier = neighbour(all, at, -1), *later = neighbour(all, at, 1);
	AUTO_BINARY_GROUPS with_earlier = { 0 };
	AUTO_BINARY_GROUPS with_later = { 0 };
	binary_groups_init(&with_earlier, earlier ?: later ?: own, own);
	binary_groups_init(&with_later, later ?: earlier ?: own, own);
	AUTO_NAMES parts = { 0 };
	AUTO_BUFFER key = { 0 };
	for (size_t i = 0; i < own->binaries.count; i++) {
		struct tracked_binary *binary = &tracked->binaries[i];
		const char *path = own->binaries.items[i].path;
		assert(binary->identity < uses->count);
		key.size = 0;
		buffer_add_varint(&key, uses->items[binary->identity].profiles > 1 ? binary->identity + 2 : 1);
		buffer_add_varint(&key, binary_groups_find(&with_earlier, AFTER, path)->namesake_group + 1);
		buffer_add_varint(&key, binary_groups_find(&with_later, AFTER, path)->namesake_group + 1);
		binary->part = names_add(&parts, buffer_text(&key));
	}
}

/* The symbols of one profile that have one lineage and are in one part. They get the same track. */
struct new_function {
	size_t name, binary; /* The lineage, and the first symbol's binary. */
	size_t track;	     /* SIZE_MAX until it has one. */
};

/* The work of giving tracks to one profile's symbols. */
struct step {
	struct function_tracks *all;
	size_t profile;
	VECTOR(struct new_function) functions;
	/* The binary groups of this profile with earlier ones, made when first needed. */
	VECTOR(struct cached_groups {
		size_t profile;
		struct binary_groups groups;
	}) cache;
};

static void step_clear(struct step *step)
{
	vector_clear(&step->functions);
	vector_for_each(cached, &step->cache)
		binary_groups_clear(&cached->groups);
	vector_clear(&step->cache);
}

static struct binary_groups *groups_with(struct step *step, size_t earlier)
{
	vector_for_each(cached, &step->cache)
		if (cached->profile == earlier)
			return &cached->groups;
	struct cached_groups *added = vector_add(&step->cache);
	const struct tracked_profile *profiles = step->all->profiles.items;
	added->profile = earlier;
	binary_groups_init(&added->groups, profiles[earlier].profile, profiles[step->profile].profile);
	return &added->groups;
}

/* Leaves an index into step->functions in each symbol's `tracks`. */
static void list_functions(struct step *step)
{
	struct function_tracks *all = step->all;
	const struct tracked_profile *tracked = &all->profiles.items[step->profile];
	AUTO_NAMES keys = { 0 };
	AUTO_BUFFER scratch = { 0 };
	function_lineages_add(&all->lineages, tracked->profile, tracked->tracks);
	while (all->first_namesake.count < all->lineages.list.count)
		vector_push(&all->first_namesake, SIZE_MAX);
	for (size_t i = 0; i < tracked->profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &tracked->profile->symbols.items[i];
		size_t name = tracked->tracks[i];
		scratch.size = 0;
		buffer_add_varint(&scratch, name + 1);
		buffer_add_varint(&scratch, tracked->binaries[symbol->binary].part + 1);
		tracked->tracks[i] = names_add(&keys, buffer_text(&scratch));
		if (tracked->tracks[i] == step->functions.count)
			vector_push(&step->functions, { .name = name, .binary = symbol->binary, .track = SIZE_MAX });
	}
}

static void continue_track(struct step *step, struct new_function *function, size_t at)
{
	struct function_track *track = &step->all->list.items[at];
	track->profile = step->profile;
	track->binary = function->binary;
	function->track = at;
}

static void start_track(struct step *step, struct new_function *function)
{
	struct function_tracks *all = step->all;
	size_t *first = &all->first_namesake.items[function->name];
	size_t family = all->lineages.list.items[function->name].family;
	vector_push(&all->list, { .family = all->lineages.families.list.items[family], .next_namesake = *first });
	*first = all->list.count - 1;
	continue_track(step, function, *first);
}

/* The usual case, which needs no groups: in both profiles, the binary is the only one with its identity. */
static void follow_same_binary(struct step *step, struct new_function *function)
{
	const struct function_tracks *all = step->all;
	const struct tracked_binary *own = &all->profiles.items[step->profile].binaries[function->binary];
	for (size_t at = all->first_namesake.items[function->name]; at != SIZE_MAX && !own->shares_identity;
	     at = all->list.items[at].next_namesake) {
		const struct function_track *track = &all->list.items[at];
		const struct tracked_binary *last = &all->profiles.items[track->profile].binaries[track->binary];
		if (last->identity == own->identity && !last->shares_identity) {
			continue_track(step, function, at);
			return;
		}
	}
}

/* A track that a function is paired with. */
struct candidate {
	struct new_function *function;
	size_t track, last_seen;
	bool is_matched;   /* Their binaries are paired with each other, and not just left over. */
	bool lacks_binary; /* One of the two is from LNT. */
};

struct candidates VECTOR_OF(struct candidate);

static void add_candidates(struct step *step, struct new_function *function, struct candidates *candidates)
{
	const struct function_tracks *all = step->all;
	for (size_t at = all->first_namesake.items[function->name]; at != SIZE_MAX;
	     at = all->list.items[at].next_namesake) {
		const struct function_track *track = &all->list.items[at];
		if (track->profile == step->profile)
			continue;
		struct binary_groups *groups = groups_with(step, track->profile);
		const struct grouped_binary *last =
			binary_groups_find(groups, BEFORE, path_of(all, track->profile, track->binary));
		const struct grouped_binary *own =
			binary_groups_find(groups, AFTER, path_of(all, step->profile, function->binary));
		assert(last && own);
		if (function_groups_are_same(groups, last, own, track->family))
			vector_push(candidates,
				    { .function = function,
				      .track = at,
				      .last_seen = track->profile,
				      .is_matched = own->is_matched && own->namesake_group == last->namesake_group,
				      .lacks_binary = !*last->path || !*own->path });
	}
}

/* 0 for candidates of one name that are equally good. */
static int compare_ranks(const struct candidate *a, const struct candidate *b)
{
	return COMPARE(a->function->name, b->function->name)
		       ?: COMPARE(b->is_matched, a->is_matched) ?: COMPARE(b->last_seen, a->last_seen);
}

static int compare_best_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return compare_ranks(a, b) ?: COMPARE(a->function, b->function) ?: COMPARE(a->track, b->track);
}

static bool is_free(const struct step *step, const struct candidate *candidate)
{
	return candidate->function->track == SIZE_MAX &&
	       step->all->list.items[candidate->track].profile != step->profile;
}

static bool are_rivals(const struct step *step, const struct candidate *a, const struct candidate *b)
{
	return (a->function == b->function || a->track == b->track) && is_free(step, b);
}

/* Whether an equally good candidate wants the same track or function, as when a sum is followed by its terms. */
static bool has_rival(const struct step *step, const struct candidates *candidates, const struct candidate *own)
{
	for (const struct candidate *at = own + 1; at < candidates->items + candidates->count; at++) {
		if (compare_ranks(own, at))
			break;
		if (are_rivals(step, own, at))
			return true;
	}
	for (const struct candidate *at = own; at > candidates->items && !compare_ranks(own, at - 1); at--)
		if (are_rivals(step, own, at - 1))
			return true;
	return false;
}

static void find_tracks(struct function_tracks *all, size_t profile)
{
	__attribute__((cleanup(step_clear))) struct step step = { .all = all, .profile = profile };
	list_functions(&step);
	vector_for_each(function, &step.functions)
		follow_same_binary(&step, function);

	AUTO_VECTOR struct candidates candidates = { 0 };
	vector_for_each(function, &step.functions)
		if (function->track == SIZE_MAX)
			add_candidates(&step, function, &candidates);
	vector_sort(&candidates, compare_best_first);
	/* A function from LNT goes with the first of its namesakes, which is the hottest. */
	vector_for_each(candidate, &candidates)
		if (is_free(&step, candidate) && (candidate->lacks_binary || !has_rival(&step, &candidates, candidate)))
			continue_track(&step, candidate->function, candidate->track);

	vector_for_each(function, &step.functions)
		if (function->track == SIZE_MAX)
			start_track(&step, function);
	const struct tracked_profile *tracked = &all->profiles.items[profile];
	for (size_t i = 0; i < tracked->profile->symbols.count; i++) {
		assert(tracked->tracks[i] < step.functions.count);
		tracked->tracks[i] = step.functions.items[tracked->tracks[i]].track;
	}
}

void function_tracks_add(struct function_tracks *all, const struct profile *profile)
{
	vector_push(&all->profiles,
		    { .profile = profile,
		      .tracks = arena_alloc(&all->arena, profile->symbols.count, sizeof(size_t)),
		      .binaries = arena_alloc(&all->arena, profile->binaries.count, sizeof(struct tracked_binary)) });
}

void function_tracks_find(struct function_tracks *all)
{
	AUTO_VECTOR struct identity_uses uses = { 0 };
	identify_binaries(all, &uses);
	for (size_t at = 0; at < all->profiles.count; at++) {
		divide_binaries(all, at, &uses);
		find_tracks(all, at);
	}
}

void function_tracks_clear(struct function_tracks *all)
{
	vector_clear(&all->list);
	vector_clear(&all->profiles);
	function_lineages_clear(&all->lineages);
	vector_clear(&all->first_namesake);
	arena_clear(&all->arena);
}
