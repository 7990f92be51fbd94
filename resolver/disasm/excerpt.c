#include "resolver/disasm/excerpt.h"

#include <assert.h>

#include "resolver/disasm/sections.h"

/* 64 KiB of hot code. */
enum { MOST_HOT_SECTIONS = 2048 };
/* The search for differences ends after so many of them, or after half a second of decoding. */
enum { MOST_CHANGES = 32, MOST_DECODED = 500000, SECTIONS_COMPARED_AT_ONCE = 8 };
/* So many unmatched rows beside an omission may have their partners in it. */
enum { EDGE_ROWS = 16 };

/* With a section on either side. Returns how many were not shown before. */
static size_t show_around(struct sections *sections, size_t first, size_t last)
{
	size_t added = 0;
	for (size_t i = first - MIN(first, 1); i < MIN(last + 2, sections->count); i++) {
		added += !sections->items[i].is_shown;
		sections->items[i].is_shown = true;
	}
	return added;
}

static void measure_heat(struct sections *sections, const struct listing *listing, bool is_before)
{
	const struct profile_symbol *symbol = listing->symbol;
	size_t first = 0;
	vector_for_each(section, sections) {
		size_t position = is_before ? section->before.end : section->after.end, end = first;
		uint64_t address = position < listing->length ? listing_address_at(listing, position) : UINT64_MAX;
		while (end < symbol->hit_count && symbol->hits[end].address < address)
			end++;
		for (size_t event = 0; end > first && event < listing->profile->events.count; event++) {
			struct cost sum = { 0 };
			for (size_t hit = first; hit < end; hit++)
				cost_add(&sum, symbol->hits[hit].costs[event]);
			section->heat = MAX(section->heat, cost_percent(sum, symbol->costs[event]));
		}
		first = end;
	}
}

static int compare_heat(const void *left, const void *right)
{
	const struct section *a = *(const struct section *const *)left, *b = *(const struct section *const *)right;
	return COMPARE(b->heat, a->heat) ?: COMPARE(a, b);
}

static void show_hottest_and_ends(struct sections *sections)
{
	AUTO_VECTOR VECTOR(const struct section *) hot = { 0 };
	vector_for_each(section, sections)
		if (section->heat > 0)
			vector_push(&hot, section);
	vector_sort(&hot, compare_heat);
	for (size_t i = 0, shown = 0; i < hot.count && shown < MOST_HOT_SECTIONS; i++) {
		size_t index = (size_t)(hot.items[i] - sections->items);
		shown += show_around(sections, index, index);
	}
	show_around(sections, 0, 0);
	show_around(sections, sections->count - 1, sections->count - 1);
}

/* The end of the run of sections, from `first` on, that are all shown or all left out. */
static size_t end_of_run(const struct sections *sections, size_t first)
{
	size_t end = first;
	while (end < sections->count && sections->items[end].is_shown == sections->items[first].is_shown)
		end++;
	return end;
}

/* The sections [first, end) as one. Its `change` is known if it is for any that changed, or for all. */
static struct section joined(const struct sections *sections, size_t first, size_t end)
{
	struct section whole = sections->items[first];
	for (const struct section *section = &sections->items[first]; section < sections->items + end; section++) {
		whole.before.end = section->before.end;
		whole.after.end = section->after.end;
		if (whole.change != CHANGE_CHANGED && section->change != CHANGE_NONE)
			whole.change = section->change;
	}
	return whole;
}

void listing_add_all_or_excerpt(struct listing *listing)
{
	if (listing_add_all(listing))
		return;
	AUTO_VECTOR struct sections sections = { 0 };
	sections_cut(listing->length, &sections);
	measure_heat(&sections, listing, false);
	show_hottest_and_ends(&sections);
	for (size_t first = 0, end; first < sections.count; first = end) {
		end = end_of_run(&sections, first);
		if (sections.items[first].is_shown)
			listing_add_span(listing, joined(&sections, first, end).after);
	}
}

/* What adding a span has added to a listing. It is valid while the listing's instructions do not move. */
struct addition {
	const struct instruction *omission; /* Or NULL. */
	struct instructions instructions;
};

static struct addition add_span(struct listing *listing, struct span span)
{
	size_t first = listing->instructions.count;
	listing_add_span(listing, span);
	bool omits = first < listing->instructions.count && listing->instructions.items[first].omitted;
	return (struct addition){ .omission = omits ? &listing->instructions.items[first] : NULL,
				  .instructions = instructions_from(listing, first + omits) };
}

static bool have_equal_shapes(struct listing *before, struct listing *after, struct section section)
{
	struct instructions earlier = add_span(before, section.before).instructions;
	struct instructions later = add_span(after, section.after).instructions;
	bool equal = earlier.count == later.count;
	for (size_t i = 0; equal && i < earlier.count; i++)
		equal = strcmp(earlier.items[i].shape, later.items[i].shape) == 0;
	listing_drop_instructions(before);
	listing_drop_instructions(after);
	return equal;
}

/*
 * Bytes also differ where only an address moved, so those sections are decoded. Shows the first real differences, and
 * returns how many it found. Of a long difference, it looks only at the start.
 */
static size_t find_changes(struct listing *before, struct listing *after, struct sections *sections, size_t most)
{
	size_t found = 0, compared = 0;
	for (size_t first = 0; first < sections->count && found < most;) {
		if (decoder_effort(before->decoder) + decoder_effort(after->decoder) > MOST_DECODED)
			break;
		size_t end = first;
		while (end < MIN(sections->count, first + SECTIONS_COMPARED_AT_ONCE) &&
		       sections->items[end].change == CHANGE_UNKNOWN)
			end++;
		if (end == first) {
			first++;
			continue;
		}
		/* An instruction whose last bytes differ may start in the section before. */
		bool is_same =
			have_equal_shapes(before, after, joined(sections, MAX(first - MIN(first, 1), compared), end));
		compared = end;
		for (size_t i = first; i < end; i++)
			sections->items[i].change = is_same ? CHANGE_NONE : CHANGE_CHANGED;
		if (!is_same) {
			found++;
			show_around(sections, first, end - 1);
			while (end < sections->count && sections->items[end].change == CHANGE_UNKNOWN)
				end++;
		}
		first = end;
	}
	listing_clear(before);
	listing_clear(after);
	return found;
}

/* Where code was added or removed, which takes no decoding to find. */
static void show_changes_of_size(struct sections *sections)
{
	size_t found = 0, last = 0;
	for (size_t i = 0; i < sections->count; i++) {
		struct section *section = &sections->items[i];
		if (section->before.end - section->before.start == section->after.end - section->after.start)
			continue;
		if ((!found || last + 1 < i) && found++ < MOST_CHANGES)
			show_around(sections, i - MIN(i, 1), i);
		last = i;
	}
}

/* Equal bytes call another function if that now lies at the same distance. */
static bool any_callee_is_replaced(const struct code *before, const struct code *after)
{
	size_t at = 0;
	vector_for_each(target, &before->targets) {
		while (at < after->targets.count && after->targets.items[at].offset < target->offset)
			at++;
		if (at < after->targets.count && after->targets.items[at].offset == target->offset &&
		    strcmp(after->targets.items[at].raw_name, target->raw_name) != 0)
			return true;
	}
	return false;
}

/* Returns what is known of the whole. */
static enum change compare_code(struct listing *before, struct listing *after, struct sections *sections)
{
	/* Code that only moved keeps its offsets, although its distances to the outside can look like shifted code. */
	if (before->length == after->length) {
		sections_pair_in_place(before->code.bytes, after->code.bytes, sections);
		bool is_suspect = joined(sections, 0, sections->count).change == CHANGE_NONE &&
				  any_callee_is_replaced(&before->code, &after->code);
		for (size_t i = 0; is_suspect && i < sections->count; i++)
			sections->items[i].change = CHANGE_UNKNOWN;
		if (!find_changes(before, after, sections, 1) || is_suspect)
			return joined(sections, 0, sections->count).change;
		sections->count = 0;
	}
	sections_pair_shifted(before->code.bytes, after->code.bytes, sections);
	show_changes_of_size(sections);
	find_changes(before, after, sections, MOST_CHANGES);
	return CHANGE_CHANGED;
}

/* Goes inwards from `edge`, a row beside an omission, by `step`. */
static void doubt_edge(struct aligned_row *edge, ptrdiff_t step, size_t rows)
{
	ptrdiff_t unmatched = 0, most = (ptrdiff_t)MIN(rows, EDGE_ROWS);
	while (unmatched < most && edge[unmatched * step].change != CHANGE_NONE)
		unmatched++;
	for (ptrdiff_t i = 0; unmatched < most && i < unmatched; i++)
		edge[i * step].change = CHANGE_UNKNOWN;
}

/* `skipped` is what is known of the sections since the last that was shown. */
static void add_rows(struct listing *before, struct listing *after, struct section shown, enum change skipped,
		     struct aligned_rows *out)
{
	struct addition earlier = add_span(before, shown.before), later = add_span(after, shown.after);
	if (earlier.omission || later.omission)
		vector_push(out, { .before = earlier.omission, .after = later.omission, .change = skipped });
	size_t first = out->count;
	instructions_align(earlier.instructions, later.instructions, out);
	if (first == out->count)
		return;
	if (earlier.omission || later.omission)
		doubt_edge(&out->items[first], 1, out->count - first);
	if (shown.before.end < before->length || shown.after.end < after->length)
		doubt_edge(&out->items[out->count - 1], -1, out->count - first);
}

enum change excerpts_align(struct listing *before, struct listing *after, struct aligned_rows *out)
{
	assert(before->source == LISTING_BYTES && after->source == LISTING_BYTES);
	AUTO_VECTOR struct sections sections = { 0 };
	enum change change = compare_code(before, after, &sections);
	measure_heat(&sections, before, true);
	measure_heat(&sections, after, false);
	show_hottest_and_ends(&sections);

	/* Rows point at instructions, which must not move. A section has at most one for each byte, and an omission. */
	size_t room = 0;
	vector_for_each(section, &sections)
		room += section->is_shown ? SECTION_SIZE + 1 : 0;
	vector_reserve(&before->instructions, room);
	vector_reserve(&after->instructions, room);

	enum change skipped = CHANGE_UNKNOWN;
	for (size_t first = 0, end; first < sections.count; first = end) {
		end = end_of_run(&sections, first);
		struct section run = joined(&sections, first, end);
		if (run.is_shown)
			add_rows(before, after, run, skipped, out);
		else
			skipped = run.change;
	}
	vector_for_each(row, out)
		if (row->change != CHANGE_NONE && row->change != CHANGE_UNKNOWN)
			change = CHANGE_CHANGED;
	return change;
}
