/* Inlining, outlining and renaming make a symbol come or go, and give its cost to others. */
#include <math.h>

#include "compare/event_change.h"
#include "compare/stats.h"

struct suspects VECTOR_OF(struct symbol_change *);

static bool came_or_went(const struct symbol_change *change)
{
	return isnan(change->ratio) || change->ratio > 5 || change->ratio < 0.2;
}

static bool cancels(const struct symbol_change *anchor, double excess, double variance)
{
	double left = fabs(anchor->excess + excess), size = fabs(anchor->excess);
	return left < size / 2 && left < size / 10 + 2 * sqrt(square(anchor->deviation) + variance);
}

static void mark_moved(struct symbol_change *change, const struct symbol_change *with)
{
	change->verdict = VERDICT_UNCHANGED;
	change->finding = FINDING_MOVED;
	change->moved_with = with->symbol->name;
}

static bool is_free(const struct symbol_change *change)
{
	return change->finding != FINDING_MOVED && change->finding != FINDING_UNRESOLVED;
}

/* The partner need not stand out by itself: a small function may vanish into a large one. */
static void find_partner(struct symbol_change *anchor, const struct suspects *suspects)
{
	struct symbol_change *best = NULL;
	double least = INFINITY;
	vector_for_each(slot, suspects) {
		struct symbol_change *other = *slot;
		double left = fabs(anchor->excess + other->excess) / (came_or_went(other) ? 4 : 1);
		if (left < least && is_free(other) && cancels(anchor, other->excess, square(other->deviation))) {
			least = left;
			best = other;
		}
	}
	if (best) {
		mark_moved(anchor, best);
		mark_moved(best, anchor);
	}
}

/* One function inlined into several callers, or several into one. */
static void find_partners(struct symbol_change *anchor, const struct suspects *suspects)
{
	AUTO_VECTOR struct suspects partners = { 0 };
	double excess = 0, variance = 0;
	vector_for_each(slot, suspects) {
		struct symbol_change *other = *slot;
		if (!is_free(other) || other->excess * anchor->excess >= 0 ||
		    fabs(other->excess) < 2 * other->deviation || !(came_or_went(anchor) || came_or_went(other)) ||
		    fabs(excess + other->excess) > 1.2 * fabs(anchor->excess))
			continue;
		vector_push(&partners, other);
		excess += other->excess;
		variance += square(other->deviation);
	}
	if (!partners.count || !cancels(anchor, excess, variance))
		return;
	mark_moved(anchor, partners.items[0]);
	vector_for_each(partner, &partners)
		mark_moved(*partner, anchor);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct symbol_change *x = *(struct symbol_change *const *)a, *y = *(struct symbol_change *const *)b;
	return fabs(x->excess) != fabs(y->excess) ? COMPARE(fabs(y->excess), fabs(x->excess)) : COMPARE(x, y);
}

void event_find_moves(struct event_change *event)
{
	/* Only so many symbols can each hold this much of the totals, which bounds the search. */
	double least = LEAST_SHARE / 2 * fmax(event->total[BEFORE], event->total[AFTER] / event->shift);
	AUTO_VECTOR struct suspects suspects = { 0 };
	for (size_t i = 0; i < event->symbol_count; i++)
		if (fabs(event->symbols[i].excess) > least)
			vector_push(&suspects, &event->symbols[i]);
	vector_sort(&suspects, compare_sizes);

	vector_for_each(anchor, &suspects)
		if ((*anchor)->finding == FINDING_CHANGED && came_or_went(*anchor))
			find_partner(*anchor, &suspects);
	vector_for_each(anchor, &suspects)
		if ((*anchor)->finding == FINDING_CHANGED)
			find_partners(*anchor, &suspects);
}
