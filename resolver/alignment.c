#include "resolver/alignment.h"

#include "base/names.h"

/* Hirschberg's longest common subsequence: time by the product of the lengths, memory by their sum. */

/* Past this product, both sides are cut in the middle without looking for the best place. */
#define MOST_COMPARISONS (1ULL << 28)
#define QUICK_COMPARISONS (1ULL << 20)

struct span {
	size_t start, end;
};

struct aligner {
	size_t *before, *after; /* Equal shapes have equal numbers. */
	size_t *partner;	/* For each earlier instruction, the later one's index plus one, or 0. */
	size_t *forward, *backward;
};

/* lengths[j] becomes the longest match of all of `a` with the first (or the last) j of `b`. */
static void match_lengths(const struct aligner *aligner, struct span a, struct span b, bool backward, size_t *lengths)
{
	size_t width = b.end - b.start;
	memset(lengths, 0, (width + 1) * sizeof *lengths);
	for (size_t i = 0; i < a.end - a.start; i++) {
		size_t shape = aligner->before[backward ? a.end - 1 - i : a.start + i], diagonal = 0;
		for (size_t j = 0; j < width; j++) {
			size_t above = lengths[j + 1];
			bool equal = shape == aligner->after[backward ? b.end - 1 - j : b.start + j];
			lengths[j + 1] = equal ? diagonal + 1 : MAX(above, lengths[j]);
			diagonal = above;
		}
	}
}

static void match(const struct aligner *aligner, struct span a, struct span b)
{
	while (a.start < a.end && b.start < b.end && aligner->before[a.start] == aligner->after[b.start])
		aligner->partner[a.start++] = ++b.start;
	/* Of two copies of a loop, the first should be the match. So a common end is cut off only to save time. */
	while ((uint64_t)(a.end - a.start) * (b.end - b.start) > QUICK_COMPARISONS &&
	       aligner->before[a.end - 1] == aligner->after[b.end - 1])
		aligner->partner[--a.end] = b.end--;
	size_t height = a.end - a.start, width = b.end - b.start;
	for (size_t j = b.start; height == 1 && j < b.end && !aligner->partner[a.start]; j++)
		if (aligner->before[a.start] == aligner->after[j])
			aligner->partner[a.start] = j + 1;
	if (height < 2 || !width)
		return;

	struct span upper = { a.start, a.start + height / 2 }, lower = { upper.end, a.end };
	size_t cut = width / 2;
	if ((uint64_t)height * width <= MOST_COMPARISONS) {
		const size_t *forward = aligner->forward, *backward = aligner->backward;
		match_lengths(aligner, upper, b, false, aligner->forward);
		match_lengths(aligner, lower, b, true, aligner->backward);
		for (size_t j = width + 1; j-- > 0;)
			if (forward[j] + backward[width - j] >= forward[cut] + backward[width - cut])
				cut = j;
	}
	match(aligner, upper, (struct span){ b.start, b.start + cut });
	match(aligner, lower, (struct span){ b.start + cut, b.end });
}

static size_t *number_shapes(const struct listing *listing, struct names *shapes)
{
	size_t *numbers = arena_alloc(&shapes->arena, listing->instructions.count, sizeof *numbers);
	for (size_t i = 0; i < listing->instructions.count; i++)
		numbers[i] = names_add(shapes, listing->instructions.items[i].shape);
	return numbers;
}

void listings_align(const struct listing *before, const struct listing *after, struct aligned_rows *out)
{
	AUTO_NAMES shapes = { 0 };
	size_t height = before->instructions.count, width = after->instructions.count;
	struct aligner aligner = { number_shapes(before, &shapes), number_shapes(after, &shapes),
				   arena_alloc(&shapes.arena, height, sizeof(size_t)),
				   arena_alloc(&shapes.arena, width + 1, sizeof(size_t)),
				   arena_alloc(&shapes.arena, width + 1, sizeof(size_t)) };
	match(&aligner, (struct span){ 0, height }, (struct span){ 0, width });

	const struct instruction *earlier = before->instructions.items, *later = after->instructions.items;
	for (size_t i = 0, j = 0, next = 0; next <= height; next++) {
		if (next < height && !aligner.partner[next])
			continue;
		size_t stop = next < height ? aligner.partner[next] - 1 : width;
		while (i < next || j < stop)
			vector_push(out, { i < next ? &earlier[i++] : NULL, j < stop ? &later[j++] : NULL, false });
		if (next < height)
			vector_push(out, { &earlier[i++], &later[j++], true });
	}
}
