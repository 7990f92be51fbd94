#include "model/source/line_matching.h"

/* How many lines an edit within one function may add or remove. */
enum { REACH = 255, SHIFTS = 2 * REACH + 1 };

/* A single line that is alike is worth one change of the shift, but not a change and the way back. */
enum { SAME_COLUMNS = 2000, SOME_COLUMNS = 1000, OTHER_COLUMNS = 250, NO_CODE = -500, NEW_SHIFT = -1500 };

static size_t first_from(struct shaped_lines lines, int64_t line)
{
	return count_before(lines.count, i, lines.items[i].line < line);
}

static struct shaped_lines between(struct shaped_lines lines, int64_t start, int64_t end)
{
	size_t first = first_from(lines, start);
	return (struct shaped_lines){ lines.items + first, first_from(lines, end) - first };
}

static int likeness(const struct shaped_line *earlier, const struct shaped_line *later)
{
	if (!earlier->columns || !later->columns)
		return SOME_COLUMNS;
	return earlier->columns == later->columns  ? SAME_COLUMNS
	       : earlier->columns & later->columns ? SOME_COLUMNS
						   : OTHER_COLUMNS;
}

static int likeness_at(const struct shaped_line *earlier, struct shaped_lines after, int64_t line)
{
	size_t at = first_from(after, line);
	return at < after.count && after.items[at].line == line ? likeness(earlier, &after.items[at]) : NO_CODE;
}

static uint32_t line_or_none(int64_t line)
{
	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* One step of Viterbi's algorithm. The states are the shifts. */
struct step {
	uint16_t best_before;
	uint8_t has_switched[SHIFTS / 8 + 1];
};

static uint16_t best_of(const int64_t *scores)
{
	uint16_t best = REACH;
	for (int state = 0; state < SHIFTS; state++)
		if (scores[state] > scores[best] ||
		    (scores[state] == scores[best] && abs(state - REACH) < abs(best - REACH)))
			best = (uint16_t)state;
	return best;
}

static void find_shifts(struct shaped_lines before, struct shaped_lines after, int64_t shift)
{
	AUTO_FREE struct step *steps = xcalloc(before.count, sizeof *steps);
	int64_t scores[SHIFTS];
	for (size_t state = 0; state < SHIFTS; state++)
		scores[state] = state == REACH ? 0 : NEW_SHIFT;
	for (size_t i = 0; i < before.count; i++) {
		steps[i].best_before = best_of(scores);
		int64_t switched = scores[steps[i].best_before] + NEW_SHIFT;
		for (size_t state = 0; state < SHIFTS; state++) {
			steps[i].has_switched[state / 8] |= (uint8_t)((switched > scores[state]) << state % 8);
			scores[state] = MAX(scores[state], switched) + NO_CODE;
		}
		int64_t lowest = before.items[i].line + shift - REACH;
		struct shaped_lines near = between(after, lowest, lowest + SHIFTS);
		for (const struct shaped_line *later = near.items; later < near.items + near.count; later++)
			scores[later->line - lowest] += likeness(&before.items[i], later) - NO_CODE;
	}
	size_t state = best_of(scores);
	for (size_t i = before.count; i--;) {
		before.items[i].later = line_or_none(before.items[i].line + shift + (int64_t)state - REACH);
		if (steps[i].has_switched[state / 8] >> state % 8 & 1)
			state = steps[i].best_before;
	}
}

static void match_function(struct shaped_lines before, struct shaped_lines after, int64_t shift)
{
	bool is_unedited = true;
	for (struct shaped_line *line = before.items; line < before.items + before.count; line++) {
		line->later = line_or_none(line->line + shift);
		is_unedited &= likeness_at(line, after, line->later) >= (line->columns ? SAME_COLUMNS : SOME_COLUMNS);
	}
	if (!is_unedited)
		find_shifts(before, after, shift);
}

struct claim {
	struct shaped_line *line;
	int likeness;
};

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	return COMPARE(a->line->later, b->line->later) ?: COMPARE(b->likeness, a->likeness) ?: COMPARE(a->line, b->line);
}

/* A deleted line falls on its neighbour's place. */
static void keep_best_claims(struct shaped_lines before, struct shaped_lines after)
{
	AUTO_VECTOR VECTOR(struct claim) claims = { 0 };
	for (struct shaped_line *line = before.items; line < before.items + before.count; line++)
		vector_push(&claims, { line, likeness_at(line, after, line->later) });
	vector_sort(&claims, compare_claims);
	uint32_t taken = 0;
	vector_for_each(claim, &claims) {
		uint32_t wanted = claim->line->later;
		claim->line->later = wanted == taken ? 0 : wanted;
		taken = wanted;
	}
}

static int compare_anchors(const void *left, const void *right)
{
	const struct line_anchor *a = left, *b = right;
	return COMPARE(a->before, b->before) ?: COMPARE(a->after, b->after);
}

void lines_match(struct shaped_lines before, struct shaped_lines after, struct line_anchors *anchors)
{
	vector_sort(anchors, compare_anchors);
	struct line_anchor from = { 0 };
	for (size_t i = 0; i <= anchors->count; i++) {
		struct line_anchor to = i < anchors->count ? anchors->items[i] : (struct line_anchor){ UINT32_MAX, 0 };
		match_function(between(before, from.before, to.before),
			       between(after, from.after, to.after > from.after ? to.after : UINT32_MAX),
			       (int64_t)from.after - from.before);
		from = to;
	}
	keep_best_claims(before, after);
}
