/* wanted_code.c: inside_choose_code(). Reading code costs far more than comparing totals, so little of it is read. */
#include <math.h>

#include "compare/inside/inside.h"

/* For each of regressed, improved and moved. */
enum { MOST_SUSPECTS = 10 };
/* Inlining is looked for where others in the binary take back this part of a function's change. */
#define LEAST_OFFSET 0.25

static bool is_suspect(const struct symbol_change *change)
{
	return change->verdict != VERDICT_UNCHANGED || change->finding == FINDING_MOVED;
}

/* Either some others stand out in the opposite direction, or many do so together. */
static bool may_be_inlining(const struct event_change *event, const struct symbol_change *suspect)
{
	double distinct = 0, together = 0;
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		double offset = -at->excess / suspect->excess;
		if (at == suspect || at->symbol->binary_index != suspect->symbol->binary_index)
			continue;
		if (offset > 0 && (isnan(at->ratio) || fabs(at->excess) > 2 * at->deviation))
			distinct += offset;
		if (!is_suspect(at))
			together += offset;
	}
	return suspect->finding == FINDING_MOVED || isnan(suspect->ratio) || fmax(distinct, together) >= LEAST_OFFSET;
}

bool inside_choose_code(const struct hotspots *hotspots, bool *wanted[SIDES])
{
	const struct pairing *pairing = &hotspots->pairing;
	const struct event_change *event = hotspots->main_event;
	if (!event || !event->symbol_count || !is_suspect(event->symbols) ||
	    pairing->profiles[BEFORE]->origin != ORIGIN_PERF || pairing->profiles[AFTER]->origin != ORIGIN_PERF)
		return false;
	AUTO_FREE bool *is_chosen = xcalloc(pairing->symbols.count, sizeof *is_chosen);
	AUTO_FREE bool *is_searched = xcalloc(pairing->binaries.count, sizeof *is_searched);
	size_t counts[VERDICTS] = { 0 };
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		size_t binary = at->symbol->binary_index;
		if (!is_suspect(at) || counts[at->verdict]++ >= MOST_SUSPECTS)
			continue;
		is_chosen[at->symbol - pairing->symbols.items] = true;
		is_searched[binary] |= pairing->binaries.items[binary].code != CODE_SAME && may_be_inlining(event, at);
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		wanted[side] = xcalloc(pairing->profiles[side]->symbols.count + 1, sizeof *wanted[side]);
		for (size_t i = 0; i < pairing->profiles[side]->symbols.count; i++) {
			const struct paired_symbol *symbol = &pairing->symbols.items[pairing->symbol_pairs[side][i]];
			wanted[side][i] = is_chosen[symbol - pairing->symbols.items] ||
					  (is_searched[symbol->binary_index] &&
					   inlining_may_involve(pairing, event->paired->sums, symbol));
		}
	}
	return true;
}
