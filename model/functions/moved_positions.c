#include "model/functions/moved_positions.h"

/* What speaks for a shift: each function that it takes to a later one, and each of the two landmarks that has it. */
enum { MEETING_SCORE = 2, LANDMARK_SCORE = 3 };

static int compare_positions(const struct symbol_position *a, const struct symbol_position *b)
{
	return COMPARE(a->unit, b->unit) ?: COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

static int compare_landmarks(const void *left, const void *right)
{
	return compare_positions(&((const struct landmark *)left)->before, &((const struct landmark *)right)->before);
}

static int compare_pointed(const void *left, const void *right)
{
	return compare_positions(*(struct symbol_position *const *)left, *(struct symbol_position *const *)right);
}

void landmarks_finish(struct landmarks *landmarks)
{
	vector_sort(landmarks, compare_landmarks);
}

/* The earlier functions between two landmarks. Either of those may be NULL. */
struct stretch {
	struct symbol_position **first, **end;
	const struct landmark *above, *below;
};

static struct stretch stretch_from(const struct landmarks *landmarks, struct symbol_position **first,
				   struct symbol_position **last)
{
	size_t low = count_before(landmarks->count, i, compare_positions(&landmarks->items[i].before, *first) <= 0);
	struct stretch stretch = { .first = first, .end = first + 1 };
	if (low && landmarks->items[low - 1].before.unit == (*first)->unit)
		stretch.above = &landmarks->items[low - 1];
	if (low < landmarks->count && landmarks->items[low].before.unit == (*first)->unit)
		stretch.below = &landmarks->items[low];
	while (stretch.end < last && (!stretch.below || compare_positions(*stretch.end, &stretch.below->before) < 0))
		stretch.end++;
	return stretch;
}

/* One meeting alone is chance. */
static size_t score_of(struct stretch stretch, const struct positions *after, long shift)
{
	size_t score = 0;
	for (struct symbol_position **at = stretch.first; at < stretch.end; at++) {
		struct symbol_position moved = **at, *wanted = &moved;
		moved.line += (unsigned long)shift;
		if (bsearch(&wanted, after->items, after->count, sizeof wanted, compare_pointed))
			score += MEETING_SCORE;
	}
	score += stretch.above && stretch.above->shift == shift ? LANDMARK_SCORE : 0;
	score += stretch.below && stretch.below->shift == shift ? LANDMARK_SCORE : 0;
	return score > MEETING_SCORE || !shift ? score : 0;
}

/* Both lists are of one unit, and not empty. */
static void move_unit(const struct landmarks *landmarks, struct positions before, const struct positions *after)
{
	long of_first = (long)(after->items[0]->line - before.items[0]->line);
	long of_last = (long)(after->items[after->count - 1]->line - before.items[before.count - 1]->line);
	for (struct symbol_position **next = before.items, **last = next + before.count; next < last;) {
		struct stretch stretch = stretch_from(landmarks, next, last);
		long shifts[] = { stretch.above ? stretch.above->shift : 0, stretch.below ? stretch.below->shift : 0,
				  of_first, of_last };
		long best = 0;
		for (size_t i = 0; i < COUNT_OF(shifts); i++)
			if (score_of(stretch, after, shifts[i]) > score_of(stretch, after, best))
				best = shifts[i];
		for (; next < stretch.end; next++)
			(*next)->line += (unsigned long)best;
	}
}

/* A part of the sorted list. */
static struct positions positions_in(const struct positions *all, uint32_t unit)
{
	size_t start = count_before(all->count, i, all->items[i]->unit < unit);
	size_t end = count_before(all->count, i, all->items[i]->unit <= unit);
	return (struct positions){ .items = all->items + start, .count = end - start };
}

void positions_move(const struct landmarks *landmarks, struct positions *before, struct positions *after)
{
	if (!before->count || !after->count)
		return;
	vector_sort(before, compare_pointed);
	vector_sort(after, compare_pointed);
	for (size_t next = 0; next < before->count;) {
		uint32_t unit = before->items[next]->unit;
		struct positions earlier = positions_in(before, unit), later = positions_in(after, unit);
		if (later.count)
			move_unit(landmarks, earlier, &later);
		next += earlier.count;
	}
}
