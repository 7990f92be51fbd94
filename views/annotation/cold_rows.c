#include "views/annotation/cold_rows.h"

#include <math.h>

#include "base/text.h"
#include "base/util.h"

/* A row is hot if it has this percentage of the function on either side, or is among the hottest few. */
#define HOT_PERCENT 1.0
#define LEAST_HOT_PERCENT 0.2
enum { HOTTEST_ROWS = 20, CONTEXT_ROWS = 2, FEWEST_FOLDED = 3, FEW_MARKED = 24 };

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

double least_hot_percent(const double *percents, size_t count)
{
	if (count <= HOTTEST_ROWS)
		return LEAST_HOT_PERCENT;
	AUTO_FREE double *sorted = memcpy(xcalloc(count, sizeof *sorted), percents, count * sizeof *sorted);
	qsort(sorted, count, sizeof *sorted, compare_descending);
	return fmin(HOT_PERCENT, fmax(LEAST_HOT_PERCENT, nextafter(sorted[HOTTEST_ROWS], INFINITY)));
}

static double percent_of(const struct instruction *instruction, const struct annotated_version *version, size_t marked)
{
	struct profile_pick pick = version->pick;
	if (!instruction || (marked && !instruction->is_marked))
		return 0;
	return cost_percent(instruction->costs[pick.event],
			    marked ? version->marked_cost : pick.symbol->costs[pick.event]);
}

/* A short part is shown whole, and of a long one at least the start. */
static void raise_first_marked(const struct annotation *annotation, double *percents, double least)
{
	size_t raised = 0;
	for (size_t i = 0; i < annotation->rows.count && raised < FEW_MARKED; i++) {
		const struct aligned_row *row = &annotation->rows.items[i];
		if ((row->before && row->before->is_marked) || (row->after && row->after->is_marked)) {
			percents[i] = least;
			raised++;
		}
	}
}

/* By row. The caller frees it. */
static bool *rows_to_keep(const struct annotation *annotation)
{
	size_t count = annotation->rows.count;
	size_t marked = MAX(annotation->before.marked_count, annotation->after.marked_count);
	AUTO_FREE double *percents = xcalloc(count + 1, sizeof *percents);
	for (size_t i = 0; i < count; i++)
		percents[i] = fmax(percent_of(annotation->rows.items[i].before, &annotation->before, marked),
				   percent_of(annotation->rows.items[i].after, &annotation->after, marked));
	double least = least_hot_percent(percents, count);
	if (marked)
		raise_first_marked(annotation, percents, least);
	bool *is_kept = xcalloc(count + 1, sizeof *is_kept);
	for (size_t i = 0; i < count; i++)
		for (size_t near = i - MIN(i, CONTEXT_ROWS);
		     percents[i] >= least && near < MIN(count, i + CONTEXT_ROWS + 1); near++)
			is_kept[near] = true;
	return is_kept;
}

/* One side's instructions in these rows, as one. NULL if it has none there. */
static const struct instruction *fold_side(struct listing *listing, const struct aligned_row *first,
					   const struct aligned_row *end, enum side side)
{
	struct instruction *folded = NULL;
	size_t count = 0;
	uint64_t left_out = 0;
	for (const struct aligned_row *row = first; row < end; row++) {
		const struct instruction *instruction = side == BEFORE ? row->before : row->after;
		if (!instruction)
			continue;
		if (!count++) {
			folded = arena_alloc(&listing->arena, 1, sizeof *folded);
			folded->address = instruction->address;
			folded->costs =
				arena_alloc(&listing->arena, listing->profile->events.count, sizeof(struct cost));
		}
		left_out += instruction->omitted;
		folded->is_marked |= instruction->is_marked;
		for (size_t event = 0; event < listing->profile->events.count; event++)
			cost_add(&folded->costs[event], instruction->costs[event]);
		bool is_last = instruction + 1 == listing->instructions.items + listing->instructions.count;
		uint64_t next = is_last ? listing->symbol->address + listing->symbol->size : instruction[1].address;
		folded->omitted = MAX(next, instruction->address + 1) - folded->address;
	}
	if (folded)
		folded->text = arena_printf(&listing->arena, "... %zu cold row%s", count, plural(count));
	if (left_out)
		folded->text =
			arena_printf(&listing->arena, "%s, with %" PRIu64 " bytes left out", folded->text, left_out);
	return folded;
}

static struct aligned_row fold_rows(struct annotation *annotation, const struct aligned_row *first,
				    const struct aligned_row *end)
{
	struct aligned_row folded = { .before = fold_side(annotation->before.listing, first, end, BEFORE),
				      .after = fold_side(annotation->after.listing, first, end, AFTER),
				      .change = first->change,
				      .folded = (size_t)(end - first) };
	for (const struct aligned_row *row = first; row < end; row++)
		if (row->change != folded.change)
			folded.change = MAX(row->change, folded.change) > CHANGE_NONE ? CHANGE_CHANGED : CHANGE_UNKNOWN;
	return folded;
}

void annotation_fold_cold(struct annotation *annotation)
{
	struct aligned_rows *rows = &annotation->rows;
	AUTO_FREE bool *is_kept = rows_to_keep(annotation);
	size_t kept = 0;
	for (size_t first = 0, end = 0; first < rows->count; first = end) {
		while (end < rows->count && !is_kept[end])
			end++;
		if (end - first < FEWEST_FOLDED) {
			end = first + 1;
			rows->items[kept++] = rows->items[first];
		} else {
			rows->items[kept++] = fold_rows(annotation, rows->items + first, rows->items + end);
		}
	}
	rows->count = kept;
}

void division_fold_cold(struct division *division)
{
	struct parts *parts = &division->parts;
	size_t count = parts->list.count, kept = 0, cold = 0;
	AUTO_FREE double *percents = xcalloc(count + 1, sizeof *percents);
	for (size_t i = 0; i < count; i++)
		for (enum side side = BEFORE; side < SIDES; side++)
			percents[i] = fmax(percents[i],
					   cost_percent(parts->list.items[i].whole[side], division->total[side]));
	double least = least_hot_percent(percents, count);
	for (size_t i = 0; i < count; i++)
		cold += percents[i] < least;
	if (cold < FEWEST_FOLDED)
		return;
	struct cost rest[SIDES] = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct part *part = &parts->list.items[i];
		for (enum side side = BEFORE; percents[i] < least && side < SIDES; side++)
			cost_add(&rest[side], part->own[side]);
		if (percents[i] >= least)
			parts->list.items[kept++] = *part;
	}
	parts->list.count = kept;
	parts_add_rest(parts, arena_printf(&parts->arena, "(%zu cold parts)", cold), rest);
	parts->list.items[kept].folded = cold;
}
