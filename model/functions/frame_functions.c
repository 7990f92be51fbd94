#include "model/functions/frame_functions.h"

#include "base/text.h"
#include "model/functions/function_label.h"
#include "model/functions/namesakes.h"

static bool knows_origin(const struct profile_frame *frame)
{
	return frame->source_file || frame->is_global;
}

static const char *symbol_key(const char *binary, const char *raw_name, const char *source_file, struct buffer *key)
{
	key->size = 0;
	buffer_printf(key, "%s\n%s\n%s", binary ?: "", raw_name ?: "", source_file ?: "");
	return buffer_text(key);
}

/* Sets the symbol of each frame that is listed. Stacks that were stored without source files go by the name alone. */
static void find_symbols(const struct profile *profile, const struct profile_symbol **of_frame)
{
	bool with_files = false;
	vector_for_each(frame, &profile->frames)
		with_files |= knows_origin(frame);
	AUTO_BUFFER key = { 0 };
	AUTO_NAMES keys = { 0 };
	AUTO_FREE size_t *numbers = xcalloc(profile->frames.count + 1, sizeof *numbers);
	AUTO_FREE struct match {
		size_t frames, symbols;
		const struct profile_symbol *symbol;
	} *matches = xcalloc(profile->frames.count + 1, sizeof *matches); /* By key. */
	for (size_t i = 0; i < profile->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[i];
		numbers[i] = names_add(&keys, symbol_key(frame->binary, frame->raw_name, frame->source_file, &key));
		matches[numbers[i]].frames++;
	}
	vector_for_each(symbol, &profile->symbols) {
		size_t number;
		symbol_key(profile->binaries.items[symbol->binary].path, symbol->raw_name,
			   with_files ? symbol->source_file : NULL, &key);
		if (!names_find(&keys, buffer_text(&key), &number))
			continue;
		matches[number].symbols++;
		matches[number].symbol = symbol;
	}
	for (size_t i = 0; i < profile->frames.count; i++)
		if (matches[numbers[i]].frames == 1 && matches[numbers[i]].symbols == 1)
			of_frame[i] = matches[numbers[i]].symbol;
}

static size_t family_of(struct binary_groups *groups, struct names *families, enum side side,
			const struct profile_frame *frame)
{
	AUTO_BUFFER key = { 0 };
	const struct grouped_binary *binary = binary_groups_find(groups, side, frame->binary ?: "");
	if (frame->name) {
		family_key(function_group(groups, binary, frame->name), frame->name, &key);
	} else {
		family_key(binary ? binary->group : UNPAIRED_BINARIES, "\n", &key);
		binary_identity(frame->binary ?: "", &key);
	}
	return names_add(families, buffer_text(&key));
}

/* One for each frame, the later profile's first. Returns the number of pairs. */
static size_t pair_frames(const struct pairing *pairing, struct arena *arena, struct namesakes *out)
{
	AUTO_NAMES families = { 0 };
	AUTO_BINARY_GROUPS groups = { 0 };
	binary_groups_init_with_frames(&groups, pairing->profiles[BEFORE], pairing->profiles[AFTER]);
	for (int side = AFTER; side >= BEFORE; side--) {
		vector_for_each(frame, &pairing->profiles[side]->frames) {
			const struct grouped_binary *grouped = binary_groups_find(&groups, side, frame->binary ?: "");
			struct profile_binary *binary = arena_alloc(arena, 1, sizeof *binary);
			*binary = (struct profile_binary){ .path = frame->binary ?: "",
							   .build_id = grouped ? grouped->build_id : NULL };
			struct profile_symbol *symbol = arena_alloc(arena, 1, sizeof *symbol);
			*symbol = (struct profile_symbol){ .name = frame->name ?: "",
							   .source_file = frame->source_file,
							   .is_global = frame->is_global };
			vector_push(out, { .side = side,
					   .symbol = symbol,
					   .binary = binary,
					   .family = family_of(&groups, &families, side, frame) });
		}
	}
	return namesakes_pair(out);
}

/* The frames that pair with each other by their names. */
struct frame_pair {
	const struct paired_symbol *listed; /* Of one of them, or NULL. */
	bool has_several_listed, has_unlisted;
};

/* Where an unlisted frame could be any of several listed functions, they all add up. */
static const struct paired_symbol *function_of(const struct frame_pair *pair, const struct paired_symbol *own)
{
	return pair->has_several_listed && pair->has_unlisted ? NULL : own ?: pair->listed;
}

/* For each frame, in the order of pair_frames(), its function in the pairing or NULL. */
static const struct paired_symbol **find_listed(const struct pairing *pairing, size_t count, struct arena *arena)
{
	const struct paired_symbol **listed = arena_alloc(arena, count, sizeof(struct paired_symbol *)),
				   **next = listed;
	for (int side = AFTER; side >= BEFORE; side--) {
		const struct profile *profile = pairing->profiles[side];
		const struct profile_symbol **symbols =
			arena_alloc(arena, profile->frames.count, sizeof(struct profile_symbol *));
		find_symbols(profile, symbols);
		for (size_t i = 0; i < profile->frames.count; i++)
			*next++ = symbols[i] ? pairing_function_of(pairing, side, symbols[i]) : NULL;
	}
	return listed;
}

static struct frame_function describe(const struct paired_symbol *symbol, const struct namesake *namesake,
				      const struct profile_frame *frame)
{
	if (symbol)
		return (struct frame_function){ .binary = symbol->binary,
						.name = symbol->name,
						.source_file = symbol->original->source_file,
						.symbol = symbol };
	return (struct frame_function){ .binary = frame->binary,
					.name = frame->name ? namesake->original->name : NULL,
					.source_file = namesake->original->source_file };
}

static void keep_needed_files(struct frame_functions *functions)
{
	struct listed_functions named = { 0 };
	vector_for_each(function, &functions->list)
		if (function->name)
			vector_push(&named, { function->binary ?: "", function->name, &function->source_file });
	drop_needless_files(&named);
	vector_for_each(function, &functions->list)
		if (function->symbol && function->symbol->source_file)
			function->source_file = function->symbol->source_file;
}

struct frame_functions frame_functions_of(struct pairing *pairing)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct namesakes namesakes = { 0 };
	size_t pair_count = pair_frames(pairing, &arena, &namesakes);
	const struct paired_symbol **listed = find_listed(pairing, namesakes.count, &arena);
	struct frame_pair *pairs = arena_alloc(&arena, pair_count, sizeof *pairs);
	for (size_t i = 0; i < namesakes.count; i++) {
		struct frame_pair *pair = &pairs[namesakes.items[i].pair];
		pair->has_unlisted |= !listed[i];
		pair->has_several_listed |= listed[i] && pair->listed && listed[i] != pair->listed;
		pair->listed = pair->listed ?: listed[i];
	}

	struct frame_functions functions = { 0 };
	arena_list_init(&functions.list, &pairing->arena, pair_count + pairing->symbols.count);
	/* Plus one. By pair, and then by function of the pairing. */
	uint32_t *numbers = arena_alloc(&arena, pair_count + pairing->symbols.count, sizeof *numbers);
	size_t next = 0;
	for (int side = AFTER; side >= BEFORE; side--) {
		const struct profile *profile = pairing->profiles[side];
		functions.of_frame[side] = arena_alloc(&pairing->arena, profile->frames.count, sizeof(uint32_t));
		for (size_t i = 0; i < profile->frames.count && next < namesakes.count; i++, next++) {
			const struct namesake *namesake = &namesakes.items[next];
			const struct frame_pair *pair = &pairs[namesake->pair];
			const struct paired_symbol *symbol = function_of(pair, listed[next]);
			uint32_t *number = &numbers[symbol ? pair_count + (size_t)(symbol - pairing->symbols.items)
							   : namesake->pair];
			if (!*number) {
				struct frame_function *function = arena_list_add(&functions.list);
				*function = describe(symbol, namesake, &profile->frames.items[i]);
				if (!symbol && pair->listed)
					function->source_file = NULL;
				*number = (uint32_t)functions.list.count;
			}
			functions.of_frame[side][i] = *number - 1;
		}
	}
	keep_needed_files(&functions);
	return functions;
}
