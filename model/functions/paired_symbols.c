#include "model/functions/paired_symbols.h"

#include "base/text.h"
#include "model/functions/function_label.h"
#include "model/functions/namesakes.h"
#include "model/identity.h"

static void list_namesakes(const struct profile *profile, enum side side, struct binary_groups *groups,
			   const struct grouped_binary **grouped, struct names *families, struct namesakes *out)
{
	AUTO_BUFFER key = { 0 };
	vector_for_each(symbol, &profile->symbols) {
		key.size = 0;
		family_key(function_group(groups, grouped[symbol->binary], symbol->name), symbol->name, &key);
		vector_push(out, { .side = side,
				   .symbol = symbol,
				   .binary = &profile->binaries.items[symbol->binary],
				   .family = names_add(families, buffer_text(&key)) });
	}
}

static size_t root_of(const size_t *joined, size_t pair)
{
	while (joined[pair] != pair)
		pair = joined[pair];
	return pair;
}

/* Where one side folds functions that the other keeps apart, they add up. Returns the new count of pairs. */
static size_t join_folded(struct namesakes *namesakes, size_t pairs, struct binary_groups *groups,
			  const struct grouped_binary **grouped[SIDES], const struct names *families)
{
	AUTO_FREE size_t *joined = xcalloc(pairs + 1, sizeof *joined);
	AUTO_FREE const struct namesake **hottest =
		xcalloc(SIDES * families->list.count + 1, sizeof(struct namesake *));
	for (size_t i = 0; i < pairs; i++)
		joined[i] = i;
	vector_for_each(piece, namesakes)
		hottest[SIDES * piece->family + piece->side] = hottest[SIDES * piece->family + piece->side] ?: piece;
	AUTO_BUFFER key = { 0 };
	vector_for_each(piece, namesakes) {
		vector_for_each(alias, &piece->symbol->aliases) {
			size_t family;
			key.size = 0;
			family_key(function_group(groups, grouped[piece->side][piece->symbol->binary], *alias), *alias,
				   &key);
			if (!names_find(families, buffer_text(&key), &family) || hottest[SIDES * family + piece->side])
				continue;
			const struct namesake *other = hottest[SIDES * family + !piece->side];
			if (!other || !text_equal(other->symbol->name, *alias))
				continue;
			size_t a = root_of(joined, piece->pair), b = root_of(joined, other->pair);
			joined[MAX(a, b)] = MIN(a, b);
		}
	}
	size_t count = 0;
	for (size_t i = 0; i < pairs; i++)
		joined[i] = joined[i] == i ? count++ : joined[joined[i]];
	vector_for_each(piece, namesakes)
		piece->pair = joined[piece->pair];
	return count;
}

/* The symbol's names, apart from that of its function. */
static struct aliases names_beside(struct arena *arena, const struct profile_symbol *symbol, const char *name)
{
	if (text_equal(symbol->name, name) || symbol_names_are_same(symbol->name, name))
		return symbol->aliases;
	struct aliases others = { 0 };
	arena_list_init(&others, arena, symbol->aliases.count + 1);
	*arena_list_add(&others) = symbol->name;
	vector_for_each(alias, &symbol->aliases)
		if (!text_equal(*alias, name))
			*arena_list_add(&others) = *alias;
	return others;
}

static void add_piece(struct pairing *pairing, const struct namesake *piece, const struct grouped_binary *binary,
		      bool in_kernel)
{
	enum side side = piece->side;
	struct paired_symbol *paired = &pairing->symbols.items[piece->pair];
	if (!paired->name) {
		paired->name = piece->symbol->name;
		paired->original = piece->original;
		paired->in_kernel = in_kernel;
		paired->binary_index = binary->group;
		paired->needs_path = binary->shares_identity && binary->is_matched;
	}
	if (!paired->aliases.count && piece->symbol->aliases.count)
		paired->aliases = names_beside(&pairing->arena, piece->symbol, paired->name);
	/* A profile from LNT names no binaries, but the other side may. */
	if (!paired->binary || !*paired->binary)
		paired->binary = piece->binary->path;
	pairing->symbol_pairs[side][piece->symbol - pairing->profiles[side]->symbols.items] = piece->pair;
	*arena_list_add(&paired->pieces[side]) = piece->symbol;
	pairing_add_costs(pairing, side, &paired->costs[side], piece->symbol->costs);
}

static void add_symbols(struct pairing *pairing, const struct namesakes *namesakes, size_t pairs,
			const struct grouped_binary **grouped[SIDES])
{
	vector_reserve(&pairing->symbols, pairs);
	while (pairing->symbols.count < pairs)
		vector_add(&pairing->symbols);
	assert(pairing->symbols.items || !namesakes->count);
	vector_for_each(piece, namesakes)
		pairing->symbols.items[piece->pair].pieces[piece->side].count++;
	bool *in_kernel[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = pairing->profiles[side];
		in_kernel[side] = arena_alloc(&pairing->arena, profile->binaries.count, sizeof(bool));
		for (size_t i = 0; i < profile->binaries.count; i++)
			in_kernel[side][i] = binary_is_kernel(profile->binaries.items[i].path);
		pairing->symbol_pairs[side] = arena_alloc(&pairing->arena, profile->symbols.count, sizeof(size_t));
		vector_for_each(paired, &pairing->symbols) {
			arena_list_init(&paired->pieces[side], &pairing->arena, paired->pieces[side].count);
			paired->pieces[side].count = 0;
		}
	}
	vector_for_each(piece, namesakes)
		add_piece(pairing, piece, grouped[piece->side][piece->symbol->binary],
			  in_kernel[piece->side][piece->symbol->binary]);
}

static bool has_differently_named_pieces(const struct paired_symbol *paired)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(piece, &paired->pieces[side])
			if (!text_equal((*piece)->name, paired->pieces[side].items[0]->name))
				return true;
	return false;
}

static bool is_partly_folded(const struct paired_symbol *paired)
{
	for (enum side side = BEFORE; paired->aliases.count && side < SIDES; side++)
		vector_for_each(piece, &paired->pieces[side])
			vector_for_each(other, &paired->pieces[!side])
				if (symbol_has_alias(*piece, (*other)->name) &&
				    !symbol_has_alias(*other, (*piece)->name))
					return true;
	return false;
}

/* Functions of one name are of one family, and most families have only one. */
static void name_symbols(struct pairing *pairing, size_t families)
{
	vector_for_each(paired, &pairing->symbols)
		if (has_differently_named_pieces(paired))
			paired->name = name_without_suffixes(&pairing->arena, paired->original->name);
	if (families == pairing->symbols.count)
		return;
	struct listed_functions list = { 0 };
	vector_for_each(paired, &pairing->symbols) {
		paired->source_file = paired->original->source_file;
		vector_push(&list, { paired->binary, paired->name, &paired->source_file });
	}
	drop_needless_files(&list);
}

/* Of a function's clones and cold parts in one profile. It does not depend on their order. Zeroed if it is unknown. */
static struct fingerprint fingerprint_of(const struct paired_symbol *paired, enum side side)
{
	struct fingerprint sum = { 0 };
	vector_for_each(piece, &paired->pieces[side]) {
		if (!(*piece)->fingerprint.exact)
			return (struct fingerprint){ 0 };
		sum.exact += (*piece)->fingerprint.exact;
		sum.outline += (*piece)->fingerprint.outline;
	}
	return sum;
}

static enum code_match match_function(const struct paired_symbol *paired)
{
	struct fingerprint before = fingerprint_of(paired, BEFORE), after = fingerprint_of(paired, AFTER);
	if (!before.exact || !after.exact)
		return CODE_UNKNOWN;
	const struct profile_symbol *earlier = paired->pieces[BEFORE].items[0], *later = paired->pieces[AFTER].items[0];
	if (earlier->has_first_fingerprint != later->has_first_fingerprint)
		return CODE_UNKNOWN;
	if (before.outline == after.outline)
		return before.exact == after.exact ? CODE_SAME : CODE_ALIKE;
	/* Of several pieces, the profiles may only have sampled different ones. */
	if (paired->pieces[BEFORE].count > 1 || paired->pieces[AFTER].count > 1)
		return CODE_UNKNOWN;
	bool has_clone = symbol_is_clone(earlier->name) || symbol_is_clone(later->name);
	return !has_clone || text_equal(earlier->raw_name, later->raw_name) ? CODE_CHANGED : CODE_UNKNOWN;
}

void pairing_add_symbols(struct pairing *pairing, struct binary_groups *groups,
			 const struct grouped_binary **grouped[SIDES])
{
	AUTO_NAMES families = { 0 };
	AUTO_VECTOR struct namesakes namesakes = { 0 };
	for (int side = AFTER; side >= BEFORE; side--)
		list_namesakes(pairing->profiles[side], side, groups, grouped[side], &families, &namesakes);
	size_t pairs = join_folded(&namesakes, namesakes_pair(&namesakes), groups, grouped, &families);
	add_symbols(pairing, &namesakes, pairs, grouped);
	name_symbols(pairing, families.list.count);
	vector_for_each(paired, &pairing->symbols) {
		bool is_same_binary = pairing->binaries.items[paired->binary_index].code == CODE_SAME;
		paired->code = is_same_binary ? CODE_SAME : match_function(paired);
		paired->is_partly_folded = is_partly_folded(paired);
	}
}
