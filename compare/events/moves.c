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

/* No compiler moves code between the kernel and a program. */
static bool can_be_partner(const struct symbol_change *changed, const struct symbol_change *other)
{
	return other->finding != FINDING_MOVED && other->finding != FINDING_UNRESOLVED &&
	       other->symbol->in_kernel == changed->symbol->in_kernel && !(has_stayed(changed) && has_stayed(other));
}

/*
 * Finds the one symbol that best cancels this one, preferring those that appeared or vanished. The partner's own change
 * need not be significant, since a small function may have been inlined into a large one.
 */
static void find_partner(struct symbol_change *changed, const struct candidates *candidates)
{
	struct symbol_change *best = NULL;
	double least = INFINITY;
	vector_for_each(slot, candidates) {
		struct symbol_change *other = *slot;
		double net_excess = fabs(changed->excess + other->excess) / (appeared_or_vanished(other) ? 4 : 1);
		if (net_excess < least && can_be_partner(changed, other) &&
		    cancels(changed, other->excess, square(other->deviation))) {
			least = net_excess;
			best = other;
		}
	}
	if (best) {
		mark_moved(changed, best);
		mark_moved(best, changed);
	}
}

/* Finds several symbols that cancel this one together, as when it was inlined into several callers. */
static void find_partners(struct symbol_change *changed, const struct candidates *candidates)
{
	AUTO_VECTOR struct candidates partners = { 0 };
	double excess = 0, variance = 0;
	vector_for_each(slot, candidates) {
		struct symbol_change *other = *slot;
		if (!can_be_partner(changed, other) || other->excess * changed->excess >= 0 ||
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
	vector_for_each(changed, &candidates)
		if ((*changed)->finding == FINDING_CHANGED && appeared_or_vanished(*changed))
			find_partner(*changed, &candidates);
	vector_for_each(changed, &candidates)
		if ((*changed)->finding == FINDING_CHANGED)
			find_partners(*changed, &candidates);
}
