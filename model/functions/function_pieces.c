#include "model/functions/function_pieces.h"

#include <math.h>

#include "base/text.h"

/* Beyond so many pieces, as of a script's function in hundreds of processes, the quadratic search is left out. */
enum { MOST_SEARCHED = 256 };

struct symbol_pair {
	const struct pairing *pairing;
	const struct profile_symbol *before, *after;
};

static bool have_same_name(struct symbol_pair pair)
{
	return text_equal(pair.before->raw_name, pair.after->raw_name);
}

static bool have_same_name_and_path(struct symbol_pair pair)
{
	return have_same_name(pair) && text_equal(pair.before->source_file, pair.after->source_file) &&
	       text_equal(pair.pairing->profiles[BEFORE]->binaries.items[pair.before->binary].path,
			  pair.pairing->profiles[AFTER]->binaries.items[pair.after->binary].path);
}

static bool have_same_code(struct symbol_pair pair)
{
	return pair.before->fingerprint.exact && pair.before->fingerprint.outline == pair.after->fingerprint.outline;
}

static bool have_same_shown_name(struct symbol_pair pair)
{
	return text_equal(pair.before->name, pair.after->name);
}

static bool are_left(struct symbol_pair pair UNUSED)
{
	return true;
}

static const struct rule {
	bool (*fits)(struct symbol_pair pair);
	bool must_be_unique; /* Otherwise the hottest go together. */
} rules[] = {
	/* A clone's number, or the hash of a Rust closure, may have passed to a neighbour. */
	{ have_same_code, .must_be_unique = true }, { have_same_name_and_path }, { have_same_name },
	{ have_same_code, .must_be_unique = true }, { have_same_shown_name },	 { are_left, .must_be_unique = true },
};

/* Of the pieces that only the other side has. Sets *first to the first of them. */
static size_t count_fitting(const struct pairing *pairing, const struct function_pieces *pieces, enum side side,
			    const struct profile_symbol *symbol, const struct rule *rule, struct function_piece **first)
{
	size_t count = 0;
	vector_for_each(other, pieces) {
		struct symbol_pair pair = { .pairing = pairing,
					    .before = side == BEFORE ? symbol : other->symbols[BEFORE],
					    .after = side == AFTER ? symbol : other->symbols[AFTER] };
		if (!other->symbols[side] && other->symbols[!side] && rule->fits(pair) && !count++)
			*first = other;
	}
	return count;
}

static void apply_rule(const struct pairing *pairing, struct function_pieces *pieces, const struct rule *rule)
{
	for (size_t i = 0; i < MIN(pieces->count, MOST_SEARCHED); i++) {
		struct function_piece *later = &pieces->items[i], *earlier = NULL, *rival = NULL;
		if (!later->symbols[AFTER] || later->symbols[BEFORE])
			continue;
		size_t count = count_fitting(pairing, pieces, AFTER, later->symbols[AFTER], rule, &earlier);
		if (earlier && (!rule->must_be_unique ||
				(count == 1 &&
				 count_fitting(pairing, pieces, BEFORE, earlier->symbols[BEFORE], rule, &rival) == 1)))
			later->symbols[BEFORE] = TAKE(earlier->symbols[BEFORE]);
	}
}

struct function_pieces function_pieces_of(const struct pairing *pairing, const struct paired_symbol *function)
{
	struct function_pieces pieces = { 0 };
	for (int side = AFTER; side >= BEFORE; side--)
		vector_for_each(symbol, &function->pieces[side])
			vector_add(&pieces)->symbols[side] = *symbol;
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		apply_rule(pairing, &pieces, &rules[i]);
	size_t kept = 0;
	vector_for_each(piece, &pieces)
		if (piece_latest(piece))
			pieces.items[kept++] = *piece;
	pieces.count = kept;
	return pieces;
}

static double added_by(const struct function_piece *piece, const struct paired_event *event)
{
	double costs[SIDES] = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		if (piece->symbols[side])
			costs[side] = (double)event_sum_cost(&event->sums[side], piece->symbols[side]->costs).period;
	return costs[AFTER] - costs[BEFORE];
}

const struct function_piece *pieces_most_changed(const struct function_pieces *pieces, const struct paired_event *event)
{
	double sum = 0;
	vector_for_each(piece, pieces)
		sum += added_by(piece, event);
	const struct function_piece *best = pieces->items;
	vector_for_each(piece, pieces)
		if ((added_by(piece, event) - added_by(best, event)) * copysign(1, sum) > 0)
			best = piece;
	return best;
}

void function_sizes(const struct pairing *pairing, const struct paired_symbol *function, uint64_t sizes[SIDES])
{
	AUTO_VECTOR struct function_pieces pieces = function_pieces_of(pairing, function);
	bool any_paired = false;
	vector_for_each(piece, &pieces)
		any_paired |= piece->symbols[BEFORE] && piece->symbols[AFTER];
	for (enum side side = BEFORE; side < SIDES; side++) {
		sizes[side] = 0;
		vector_for_each(piece, &pieces)
			if (piece->symbols[side] && (piece->symbols[!side] || !any_paired))
				sizes[side] += piece->symbols[side]->size;
	}
}
