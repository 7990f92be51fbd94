/*
 * Inlining, outlining and renaming move cost between symbols without changing the total. Such moves are found by
 * looking for changes that sum to about zero.
 */
#include <math.h>

#include "compare/events/event_change.h"
#include "compare/stats.h"

struct candidates VECTOR_OF(struct symbol_change *);

/* It is in only one profile, or changed more than fivefold. */
static bool appeared_or_vanished(const struct symbol_change *change)
{
	return isnan(change->ratio) || change->ratio > 5 || change->ratio < 0.2;
}

/* Whether the sum is under half of the symbol's excess, and within a tenth of it plus two standard deviations. */
static bool cancels(const struct symbol_change *changed, double excess, double variance)
{
	double net_excess = fabs(changed->excess + excess), size = fabs(changed->excess);
	return net_excess < size / 2 && net_excess < size / 10 + 2 * sqrt(square(changed->deviation) + variance);
}

static void mark_moved(struct symbol_change *change, const struct symbol_change *with)
{
	change->verdict = VERDICT_UNCHANGED;
	change->finding = FINDING_MOVED;
	change->moved_with = with->symbol;
}

/* It is on both sides, and its debug information has shown any change of inlining. */
static bool has_stayed(const struct symbol_change *change)
{
	return change->symbol->knows_inlining[BEFORE] && change->symbol->knows_inlining[AFTER] && !isnan(change->ratio);
}

/* The checksum of a function that only one profile has, or 0. */
static uint32_t code_if_one_sided(const struct symbol_change *change)
{
	const struct paired_symbol *symbol = change->symbol;
	if (symbol->pieces[BEFORE].count + symbol->pieces[AFTER].count != 1)
		return 0;
	return symbol->pieces[symbol->pieces[AFTER].count ? AFTER : BEFORE].items[0]->fingerprint.exact;
}

static bool is_renamed_to(const struct symbol_change *a, const struct symbol_change *b)
{
	return code_if_one_sided(a) && code_if_one_sided(a) == code_if_one_sided(b) && a->excess * b->excess < 0;
}

static bool is_renamed(const struct symbol_change *change, const struct candidates *candidates)
{
	vector_for_each(other, candidates)
		if (is_renamed_to(change, *other))
			return true;
	return false;
}

/* Nothing was inlined into it or taken out, as far as its code or its debug information shows. */
static bool has_kept_its_code(const struct symbol_change *change)
{
	return has_stayed(change) || (change->symbol->code == CODE_SAME && !isnan(change->ratio));
}

/* What speaks for a move between two functions. The better ones are looked for first. */
enum move_kind {
	MOVE_SAME_CODE,
	MOVE_ONE_SIDED, /* One came, and the other went. */
	MOVE_LIKELY,
	MOVE_UNLIKELY, /* One came or went, and the other kept its code. */
};

static enum move_kind kind_of_move(const struct symbol_change *a, const struct symbol_change *b)
{
	if (isnan(a->ratio) && isnan(b->ratio))
		return is_renamed_to(a, b) ? MOVE_SAME_CODE : MOVE_ONE_SIDED;
	bool is_unlikely = isnan(a->ratio) ? has_kept_its_code(b) : isnan(b->ratio) && has_kept_its_code(a);
	return is_unlikely ? MOVE_UNLIKELY : MOVE_LIKELY;
}

/* Its debug information was read on each side that lists it. */
static bool is_described(const struct paired_symbol *symbol)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		if (symbol->pieces[side].count && !symbol->knows_inlining[side])
			return false;
	return true;
}

static bool may_be_within(const struct paired_symbol *symbol, const struct paired_symbol *other)
{
	vector_for_each(host, &symbol->hosts)
		if (*host == other)
			return true;
	return false;
}

/* One came as the other went, so it may be the other under a new name. */
static bool may_replace(const struct symbol_change *a, const struct symbol_change *b)
{
	return isnan(a->ratio) && isnan(b->ratio) &&
	       (a->symbol->binary_index == b->symbol->binary_index || is_renamed_to(a, b));
}

/* Debug information shows that neither has the other's code. */
static bool are_unrelated(const struct symbol_change *a, const struct symbol_change *b)
{
	return is_described(a->symbol) && is_described(b->symbol) && !may_replace(a, b) &&
	       !may_be_within(a->symbol, b->symbol) && !may_be_within(b->symbol, a->symbol);
}

/* No compiler moves code between the kernel and a program. */
static bool can_be_partner(const struct symbol_change *changed, const struct symbol_change *other, enum move_kind worst)
{
	return other->finding != FINDING_MOVED && other->finding != FINDING_UNRESOLVED &&
	       other->symbol->in_kernel == changed->symbol->in_kernel && !are_unrelated(changed, other) &&
	       kind_of_move(changed, other) <= worst;
}

struct move {
	struct symbol_change *changed, *partner;
	enum move_kind kind;
	double remainder;
};

static int compare_best_first(const void *left, const void *right)
{
	const struct move *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind) ?: COMPARE(a->remainder, b->remainder);
	return order ?: COMPARE(a->changed, b->changed) ?: COMPARE(a->partner, b->partner);
}

/*
 * Pairs symbols that cancel each other, the best fit first, preferring partners that appeared or vanished. A partner's
 * own change need not be significant, since a small function may have been inlined into a large one.
 */
static void find_pairs(const struct candidates *candidates, enum move_kind worst)
{
	AUTO_VECTOR VECTOR(struct move) moves = { 0 };
	vector_for_each(changed, candidates) {
		if ((*changed)->finding != FINDING_CHANGED || !appeared_or_vanished(*changed))
			continue;
		vector_for_each(slot, candidates) {
			struct symbol_change *other = *slot;
			double remainder =
				fabs((*changed)->excess + other->excess) / (appeared_or_vanished(other) ? 4 : 1);
			if (can_be_partner(*changed, other, worst) &&
			    cancels(*changed, other->excess, square(other->deviation)))
				vector_push(&moves, { *changed, other, kind_of_move(*changed, other), remainder });
		}
	}
	vector_sort(&moves, compare_best_first);
	vector_for_each(move, &moves) {
		if (move->changed->finding == FINDING_MOVED || move->partner->finding == FINDING_MOVED)
			continue;
		mark_moved(move->changed, move->partner);
		mark_moved(move->partner, move->changed);
	}
}

/* A function that only got a new name explains no other's change, even if its own cost changed too. */
static void drop_renamed(struct candidates *candidates)
{
	struct candidates kept = { 0 };
	vector_for_each(change, candidates)
		if (!is_renamed(*change, candidates))
			vector_push(&kept, *change);
	vector_clear(candidates);
	*candidates = kept;
}

/* Finds several symbols that cancel this one together, as when it was inlined into several callers. */
static void find_partners(struct symbol_change *changed, const struct candidates *candidates, enum move_kind worst)
{
	AUTO_VECTOR struct candidates partners = { 0 };
	double excess = 0, variance = 0;
	vector_for_each(slot, candidates) {
		struct symbol_change *other = *slot;
		if (!can_be_partner(changed, other, worst) || other->excess * changed->excess >= 0 ||
		    fabs(other->excess) < 2 * other->deviation ||
		    !(appeared_or_vanished(changed) || appeared_or_vanished(other)) ||
		    fabs(excess + other->excess) > 1.2 * fabs(changed->excess))
			continue;
		vector_push(&partners, other);
		excess += other->excess;
		variance += square(other->deviation);
	}
	if (!partners.count || !cancels(changed, excess, variance))
		return;
	mark_moved(changed, partners.items[0]);
	vector_for_each(partner, &partners)
		mark_moved(*partner, changed);
}

static bool inlines_or_is_inlined(const struct hotspots *hotspots, const struct symbol_change *a,
				  const struct symbol_change *b)
{
	const struct paired_symbol *symbols = hotspots->pairing.symbols.items;
	if (!a->symbol->is_followed && !b->symbol->is_followed)
		return false;
	vector_for_each(change, &hotspots->inlining)
		if ((symbols + change->owner == a->symbol && symbols + change->host == b->symbol) ||
		    (symbols + change->owner == b->symbol && symbols + change->host == a->symbol))
			return true;
	return false;
}

/*
 * A compiler mixes an inlined function's instructions with its host's, and samples land late. So where one of them
 * takes back a good part of the other's change, only what is left counts.
 */
static void offset_by_inlining(const struct hotspots *hotspots, struct event_change *event,
			       struct symbol_change *changed, const struct candidates *candidates)
{
	const struct symbol_change *largest = NULL;
	double offset = 0, variance = square(changed->deviation);
	vector_for_each(other, candidates) {
		if ((*other)->excess * changed->excess >= 0 || !inlines_or_is_inlined(hotspots, changed, *other))
			continue;
		largest = largest ?: *other;
		offset += fabs((*other)->excess);
		variance += square((*other)->deviation);
	}
	double size = fabs(changed->excess);
	if (largest && offset >= size / 3 &&
	    size - offset < fmax(LEAST_SHARE * event->total[BEFORE], 3 * sqrt(variance)))
		mark_moved(changed, largest);
}

static int compare_largest_first(const void *a, const void *b)
{
	const struct symbol_change *x = *(struct symbol_change *const *)a, *y = *(struct symbol_change *const *)b;
	return fabs(x->excess) != fabs(y->excess) ? COMPARE(fabs(y->excess), fabs(x->excess)) : COMPARE(x, y);
}

void event_find_moves(const struct hotspots *hotspots, struct event_change *event)
{
	/* Only some hundreds of symbols can have an excess this large, which bounds the quadratic search. */
	double least = LEAST_SHARE / 2 * fmax(event->total[BEFORE], event->total[AFTER] / event->shift);
	AUTO_VECTOR struct candidates candidates = { 0 };
	for (size_t i = 0; i < event->symbol_count; i++)
		if (fabs(event->symbols[i].excess) > least)
			vector_push(&candidates, &event->symbols[i]);
	vector_sort(&candidates, compare_largest_first);

	vector_for_each(changed, &candidates)
		if ((*changed)->finding == FINDING_CHANGED)
			offset_by_inlining(hotspots, event, *changed, &candidates);
	find_pairs(&candidates, MOVE_SAME_CODE);
	drop_renamed(&candidates);
	for (enum move_kind worst = MOVE_LIKELY; worst <= MOVE_UNLIKELY; worst++) {
		find_pairs(&candidates, worst);
		vector_for_each(changed, &candidates)
			if ((*changed)->finding == FINDING_CHANGED)
				find_partners(*changed, &candidates, worst);
	}
}
