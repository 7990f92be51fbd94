#include "model/functions/known_functions.h"

#include "base/text.h"
#include "model/binary_choice.h"
#include "model/functions/name_query.h"

static struct profile_symbol names_of_frame(const struct profile_frame *frame)
{
	return (struct profile_symbol){ .name = frame->name,
					.raw_name = frame->raw_name,
					.source_file = frame->source_file,
					.is_global = frame->is_global };
}

/* Of a function's frames, the latest that gave it its name. */
static void find_unlisted_originals(struct known_functions *all, struct arena *arena)
{
	for (int side = AFTER; side >= BEFORE; side--) {
		const struct profile *profile = all->pairing->profiles[side];
		for (size_t i = 0; i < profile->frames.count; i++) {
			const struct profile_frame *frame = &profile->frames.items[i];
			struct known_function *function = &all->list.items[all->of_frame[side][i]];
			if (function->original || !frame->name || !text_equal(frame->name, function->name))
				continue;
			struct profile_symbol *original = arena_alloc(arena, 1, sizeof *original);
			*original = names_of_frame(frame);
			function->original = original;
		}
	}
}

struct known_functions known_functions_of(struct pairing *pairing)
{
	struct frame_functions frames = frame_functions_of(pairing);
	struct known_functions all = { .pairing = pairing,
				       .of_frame = { frames.of_frame[BEFORE], frames.of_frame[AFTER] } };
	AUTO_FREE bool *is_on_stacks = xcalloc(pairing->symbols.count + 1, sizeof *is_on_stacks);
	arena_list_init(&all.list, &pairing->arena, frames.list.count + pairing->symbols.count);
	vector_for_each(function, &frames.list) {
		*arena_list_add(&all.list) =
			(struct known_function){ .binary = function->binary,
						 .name = function->name,
						 .source_file = function->source_file,
						 .listed = function->symbol,
						 .original = function->symbol ? function->symbol->original : NULL };
		if (function->symbol)
			is_on_stacks[function->symbol - pairing->symbols.items] = true;
	}
	vector_for_each(symbol, &pairing->symbols)
		if (!is_on_stacks[symbol - pairing->symbols.items])
			*arena_list_add(&all.list) = (struct known_function){ .binary = symbol->binary,
									      .name = symbol->name,
									      .source_file = symbol->source_file,
									      .listed = symbol,
									      .original = symbol->original };
	find_unlisted_originals(&all, &pairing->arena);
	vector_for_each(function, &all.list)
		if (function->original)
			function->qualified_name = qualified_name(&pairing->arena, function->original, function->name);
	return all;
}

/* One profile's binaries, with those that are only on its stacks. */
struct side_binaries {
	struct names paths;
	struct profile only_binaries; /* In the order of `paths`. */
	enum binary_fit *fits;
};

struct search {
	const struct known_functions *all;
	struct name_query query;
	struct side_binaries binaries[SIDES];
	enum name_fit *fits; /* By function, the best of its symbols and frames in a binary that fits. */
};

static void search_clear(struct search *search)
{
	name_query_clear(&search->query);
	for (enum side side = BEFORE; side < SIDES; side++) {
		names_clear(&search->binaries[side].paths);
		vector_clear(&search->binaries[side].only_binaries.binaries);
		free(search->binaries[side].fits);
	}
	free(search->fits);
}

static void add_binary(struct side_binaries *binaries, struct profile_binary binary)
{
	if (names_add(&binaries->paths, binary.path) == binaries->only_binaries.binaries.count)
		vector_push(&binaries->only_binaries.binaries, binary);
}

static void choose_binaries(struct search *search, const char *wanted)
{
	struct side_binaries *sides = search->binaries;
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = search->all->pairing->profiles[side];
		vector_for_each(binary, &profile->binaries)
			add_binary(&sides[side], *binary);
		vector_for_each(frame, &profile->frames)
			if (frame->binary)
				add_binary(&sides[side], (struct profile_binary){ .path = frame->binary });
	}
	for (enum side side = BEFORE; side < SIDES; side++)
		sides[side].fits = binaries_choose(&sides[side].only_binaries, &sides[!side].only_binaries, wanted);
}

static void consider(struct search *search, size_t function, enum side side, const char *binary,
		     const struct profile_symbol *symbol)
{
	const struct side_binaries *binaries = &search->binaries[side];
	size_t at;
	if (binaries->fits && (!names_find(&binaries->paths, binary ?: "", &at) || binaries->fits[at] == FIT_NONE))
		return;
	enum name_fit fit = name_query_fit(&search->query, symbol);
	search->fits[function] = MAX(search->fits[function], fit);
}

static void find_fits(struct search *search, enum side side)
{
	const struct known_functions *all = search->all;
	const struct profile *profile = all->pairing->profiles[side];
	for (size_t i = 0; i < all->list.count; i++) {
		if (!all->list.items[i].listed)
			continue;
		vector_for_each(piece, &all->list.items[i].listed->pieces[side])
			consider(search, i, side, profile->binaries.items[(*piece)->binary].path, *piece);
	}
	for (size_t i = 0; i < profile->frames.count; i++) {
		struct profile_symbol names = names_of_frame(&profile->frames.items[i]);
		if (names.name)
			consider(search, all->of_frame[side][i], side, profile->frames.items[i].binary, &names);
	}
}

/* 0 unless it has the whole name. What a function is called counts before its clones' and its earlier names. */
static unsigned rank_of(struct search *search, const struct known_function *function)
{
	enum name_fit fit = search->fits[function - search->all->list.items];
	if (fit < NAME_OF_ALIAS || !function->original)
		return 0;
	struct profile_symbol shown = { .name = function->name, .source_file = function->original->source_file };
	return name_query_fit(&search->query, &shown) == NAME_EXACT ? NAME_EXACT + 1 : fit;
}

/*
 * Of namesakes in one binary, a bare name means one that some list shows without its file. Stacks that were stored
 * without files have a function that stands for several listed ones, and no name means that.
 */
static unsigned claim_of(const struct known_function *function)
{
	if (function->listed)
		return function->listed->source_file ? 1 : 2;
	return function->original->is_global ? 2 : function->original->source_file ? 1 : 0;
}

/* Functions that no name tells apart yield to the first, which is the later profile's. */
static bool yields_to(const struct known_function *function, const struct known_function *other)
{
	if (!text_equal(function->binary, other->binary))
		return false;
	return claim_of(other) > claim_of(function) || (claim_of(other) == claim_of(function) && other < function &&
							text_equal(other->qualified_name, function->qualified_name));
}

static void list_best(struct search *search, struct function_candidates *found)
{
	AUTO_VECTOR VECTOR(const struct known_function *) best = { 0 };
	unsigned best_rank = 1;
	vector_for_each(function, &search->all->list) {
		unsigned rank = rank_of(search, function);
		if (rank > best_rank)
			best.count = 0;
		if (rank >= best_rank)
			vector_push(&best, function);
		best_rank = MAX(best_rank, rank);
	}
	vector_for_each(function, &best) {
		bool yields = false;
		for (size_t i = 0; !yields && i < best.count; i++)
			yields = yields_to(*function, best.items[i]);
		if (!yields)
			vector_push(&found->list, *function);
	}
}

static void list_namesakes(const struct known_functions *all, struct function_candidates *found)
{
	AUTO_NAME_QUERY query = name_query_of(found->chosen->name);
	found->list.count = 0;
	vector_for_each(function, &all->list)
		if (function == found->chosen ||
		    (function->original && name_query_fit(&query, function->original) >= NAME_OF_FUNCTION &&
		     (claim_of(function) || !text_equal(function->binary, found->chosen->binary))))
			vector_push(&found->list, function);
}

static void list_similar(const struct search *search, struct function_candidates *found)
{
	AUTO_NAME_QUERY query = name_query_of(search->query.name);
	vector_for_each(function, &search->all->list)
		if (function->original &&
		    (strstr(function->name, query.text) || name_query_fit(&query, function->original) != NAME_OTHER))
			vector_push(&found->list, function);
}

struct function_candidates known_functions_find(const struct known_functions *all, const char *name, const char *binary)
{
	__attribute__((cleanup(search_clear))) struct search search = {
		.all = all, .query = name_query_of(name), .fits = xcalloc(all->list.count + 1, sizeof *search.fits)
	};
	if (binary)
		choose_binaries(&search, binary);
	for (enum side side = BEFORE; side < SIDES; side++)
		find_fits(&search, side);
	struct function_candidates found = { .match = MATCH_SEVERAL };
	list_best(&search, &found);
	if (found.list.count == 1) {
		found.match = MATCH_ONE;
		found.chosen = found.list.items[0];
		list_namesakes(all, &found);
	} else if (!found.list.count) {
		found.match = MATCH_SIMILAR;
		list_similar(&search, &found);
	}
	return found;
}
