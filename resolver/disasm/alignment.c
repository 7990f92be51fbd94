#include "resolver/disasm/alignment.h"

#include "base/names.h"

/* Hirschberg's longest common subsequence: time by the product of the lengths, memory by their sum. */

/* Past this product, both sides are cut in the middle without looking for the best place. */
#define MOST_COMPARISONS (1ULL << 28)
#define QUICK_COMPARISONS (1ULL << 20)

struct aligner {
	size_t *before, *after; /* Equal normal forms have equal numbers. */
	size_t *partner;	/* For each earlier instruction, the later one's index plus one, or 0. */
	size_t *forward, *backward;
	uint64_t *columns_of; /* For each normal form, where it is among the current 64 columns. */
	bool *carries;	      /* For each row, from those columns to the next. */
};

static size_t form_at(const size_t *forms, struct span span, size_t index, bool backward)
{
	return forms[backward ? span.end - 1 - index : span.start + index];
}

/*
 * lengths[j] becomes the longest match of all of `a` with the first (or the last) j of `b`.
 *
 * This is the bit-vector method of Crochemore, Iliopoulos, Pinzon and Reid, for 64 columns at a time. A bit of `level`
 * is set where the length does not grow from one column to the next.
 */
static void match_lengths(const struct aligner *aligner, struct span a, struct span b, bool backward, size_t *lengths)
{
	size_t height = a.end - a.start, width = b.end - b.start;
	memset(aligner->carries, 0, height * sizeof *aligner->carries);
	lengths[0] = 0;
	for (size_t first = 0; first < width; first += 64) {
		size_t columns = MIN(width - first, 64);
		for (size_t j = 0; j < columns; j++)
			aligner->columns_of[form_at(aligner->after, b, first + j, backward)] |= 1ULL << j;
		uint64_t level = UINT64_MAX;
		for (size_t i = 0; i < height; i++) {
			uint64_t equal = aligner->columns_of[form_at(aligner->before, a, i, backward)], sum;
			bool carry = __builtin_add_overflow(level, level & equal, &sum);
			carry |= __builtin_add_overflow(sum, (uint64_t)aligner->carries[i], &sum);
			aligner->carries[i] = carry;
			level = sum | (level & ~equal);
		}
		for (size_t j = 0; j < columns; j++) {
			aligner->columns_of[form_at(aligner->after, b, first + j, backward)] = 0;
			lengths[first + j + 1] = lengths[first + j] + !(level >> j & 1);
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

static size_t *number_normal_forms(struct instructions instructions, struct names *forms)
{
	size_t *numbers = arena_alloc(&forms->arena, instructions.count, sizeof *numbers);
	for (size_t i = 0; i < instructions.count; i++)
		numbers[i] = names_add(forms, instructions.items[i].normal_form);
	return numbers;
}

struct instructions instructions_from(const struct listing *listing, size_t first)
{
	if (!listing || first == listing->instructions.count)
		return (struct instructions){ 0 };
	return (struct instructions){ .items = listing->instructions.items + first,
				      .count = listing->instructions.count - first };
}

enum change change_join(enum change a, enum change b)
{
	return MAX(a, b) > CHANGE_NONE ? CHANGE_CHANGED : MIN(a, b);
}

enum change change_of(enum likeness likeness)
{
	return likeness == LIKENESS_SAME	? CHANGE_NONE
	       : likeness == LIKENESS_DIFFERENT ? CHANGE_CHANGED
						: CHANGE_UNKNOWN;
}

enum change instruction_compare(const struct instruction *before, const struct instruction *after)
{
	if (strcmp(before->normal_form, after->normal_form) != 0)
		return CHANGE_CHANGED;
	if (before->sure_form && after->sure_form)
		return strcmp(before->sure_form, after->sure_form) == 0 ? CHANGE_NONE : CHANGE_UNKNOWN;
	enum likeness worst = LIKENESS_SAME;
	for (size_t i = 0; i < MIN(before->field_count, after->field_count); i++) {
		enum likeness likeness = address_fields_compare(&before->fields[i], &after->fields[i]);
		worst = MAX(worst, likeness);
	}
	return change_of(worst);
}

void instructions_align(struct instructions before, struct instructions after, struct aligned_rows *out)
{
	AUTO_NAMES forms = { 0 };
	size_t height = before.count, width = after.count;
	struct aligner aligner = { .partner = arena_alloc(&forms.arena, height, sizeof(size_t)),
				   .forward = arena_alloc(&forms.arena, width + 1, sizeof(size_t)),
				   .backward = arena_alloc(&forms.arena, width + 1, sizeof(size_t)),
				   .carries = arena_alloc(&forms.arena, height, sizeof(bool)) };
	aligner.before = number_normal_forms(before, &forms);
	aligner.after = number_normal_forms(after, &forms);
	aligner.columns_of = arena_alloc(&forms.arena, forms.list.count, sizeof(uint64_t));
	match(&aligner, (struct span){ 0, height }, (struct span){ 0, width });

	for (size_t i = 0, j = 0, next = 0; next <= height; next++) {
		if (next < height && !aligner.partner[next])
			continue;
		size_t stop = next < height ? aligner.partner[next] - 1 : width;
		while (i < next || j < stop) {
			struct aligned_row *row = vector_add(out);
			row->before = i < next ? &before.items[i++] : NULL;
			row->after = j < stop ? &after.items[j++] : NULL;
			row->change = !row->before ? CHANGE_ADDED : !row->after ? CHANGE_REMOVED : CHANGE_CHANGED;
		}
		if (next < height) {
			struct aligned_row row = { .before = &before.items[i++], .after = &after.items[j++] };
			row.change = instruction_compare(row.before, row.after);
			vector_push(out, row);
		}
	}
}

void instructions_side_by_side(struct instructions before, struct instructions after, struct aligned_rows *out)
{
	for (size_t i = 0; i < MAX(before.count, after.count); i++)
		vector_push(out, { .before = i < before.count ? &before.items[i] : NULL,
				   .after = i < after.count ? &after.items[i] : NULL });
}
