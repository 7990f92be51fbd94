#include "resolver/disasm/excerpt.h"

#include "resolver/disasm/chunks.h"

/* 64 KiB of hot code. */
enum { MOST_HOT_CHUNKS = 2048 };
/* The search for differences ends after so many of them, or after half a second of decoding. */
enum { MOST_CHANGES = 32, MOST_DECODED = 500000, CHUNKS_COMPARED_AT_ONCE = 8 };
/* Up to this many unmatched rows beside an omitted range may match instructions inside it. */
enum { EDGE_ROWS = 16 };

/* With a chunk on either side. Returns how many were not shown before. */
static size_t show_around(struct chunks *chunks, size_t first, size_t last)
{
	size_t added = 0;
	for (size_t i = first - MIN(first, 1); i < MIN(last + 2, chunks->count); i++) {
		added += !chunks->items[i].is_shown;
		chunks->items[i].is_shown = true;
	}
	return added;
}

static void measure_cost_shares(struct chunks *chunks, const struct listing *listing, bool is_before)
{
	const struct profile_symbol *symbol = listing->symbol;
	size_t first = 0;
	vector_for_each(chunk, chunks) {
		size_t position = is_before ? chunk->before.end : chunk->after.end, end = first;
		uint64_t address = position < listing->length ? listing_address_at(listing, position) : UINT64_MAX;
		while (end < symbol->hit_count && symbol->hits[end].address < address)
			end++;
		for (size_t event = 0; end > first && event < listing->profile->events.count; event++) {
			struct cost sum = { 0 };
			for (size_t hit = first; hit < end; hit++)
				cost_add(&sum, symbol->hits[hit].costs[event]);
			chunk->cost_share = MAX(chunk->cost_share, cost_percent(sum, symbol->costs[event]));
		}
		first = end;
	}
}

static int compare_cost_shares(const void *left, const void *right)
{
	const struct chunk *a = *(const struct chunk *const *)left, *b = *(const struct chunk *const *)right;
	return COMPARE(b->cost_share, a->cost_share) ?: COMPARE(a, b);
}

static void show_hottest_and_ends(struct chunks *chunks)
{
	AUTO_VECTOR VECTOR(const struct chunk *) hot = { 0 };
	vector_for_each(chunk, chunks)
		if (chunk->cost_share > 0)
			vector_push(&hot, chunk);
	vector_sort(&hot, compare_cost_shares);
	for (size_t i = 0, shown = 0; i < hot.count && shown < MOST_HOT_CHUNKS; i++) {
		size_t index = (size_t)(hot.items[i] - chunks->items);
		shown += show_around(chunks, index, index);
	}
	show_around(chunks, 0, 0);
	show_around(chunks, chunks->count - 1, chunks->count - 1);
}

/* The end of the run of chunks, from `first` on, that are all shown or all left out. */
static size_t end_of_run(const struct chunks *chunks, size_t first)
{
	size_t end = first;
	while (end < chunks->count && chunks->items[end].is_shown == chunks->items[first].is_shown)
		end++;
	return end;
}

/* The chunks [first, end) as one: changed if any of them is, and else unknown if any of them is. */
static struct chunk joined(const struct chunks *chunks, size_t first, size_t end)
{
	struct chunk whole = chunks->items[first];
	for (const struct chunk *chunk = &chunks->items[first]; chunk < chunks->items + end; chunk++) {
		whole.before.end = chunk->before.end;
		whole.after.end = chunk->after.end;
		whole.change = change_join(whole.change, chunk->change);
	}
	return whole;
}

void listing_add_all_or_excerpt(struct listing *listing)
{
	if (listing_add_all(listing))
		return;
	AUTO_VECTOR struct chunks chunks = { 0 };
	chunks_cut(listing->length, &chunks);
	measure_cost_shares(&chunks, listing, false);
	show_hottest_and_ends(&chunks);
	for (size_t first = 0, end; first < chunks.count; first = end) {
		end = end_of_run(&chunks, first);
		if (chunks.items[first].is_shown)
			listing_add_span(listing, joined(&chunks, first, end).after);
	}
}

/* What adding a span has added to a listing. It is valid while the listing's instructions do not move. */
struct added_span {
	const struct instruction *omission; /* Or NULL. */
	struct instructions instructions;
};

static struct added_span add_span(struct listing *listing, struct span span)
{
	size_t first = listing->instructions.count;
	listing_add_span(listing, span);
	bool omits = first < listing->instructions.count && listing->instructions.items[first].omitted;
	return (struct added_span){ .omission = omits ? &listing->instructions.items[first] : NULL,
				    .instructions = instructions_from(listing, first + omits) };
}

static enum change compare_instructions(struct listing *before, struct listing *after, struct chunk chunk)
{
	struct instructions earlier = add_span(before, chunk.before).instructions;
	struct instructions later = add_span(after, chunk.after).instructions;
	enum change change = earlier.count == later.count ? CHANGE_NONE : CHANGE_CHANGED;
	for (size_t i = 0; change != CHANGE_CHANGED && i < earlier.count; i++)
		change = change_join(change, instruction_compare(&earlier.items[i], &later.items[i]));
	listing_drop_instructions(before);
	listing_drop_instructions(after);
	return change;
}

/*
 * Bytes also differ where only an address moved, so those chunks are decoded. Shows the first real differences, and
 * returns how many it found. Of a long difference, it looks only at the start.
 */
static size_t find_changes(struct listing *before, struct listing *after, struct chunks *chunks, size_t most)
{
	size_t found = 0, compared = 0;
	for (size_t first = 0; first < chunks->count && found < most;) {
		if (decoder_decoded_count(before->decoder) + decoder_decoded_count(after->decoder) > MOST_DECODED)
			break;
		size_t end = first;
		while (end < MIN(chunks->count, first + CHUNKS_COMPARED_AT_ONCE) &&
		       chunks->items[end].change == CHANGE_UNKNOWN)
			end++;
		if (end == first) {
			first++;
			continue;
		}
		/* Include the previous chunk, since an instruction whose last bytes differ may start there. */
		enum change change =
			compare_instructions(before, after, joined(chunks, MAX(first - MIN(first, 1), compared), end));
		compared = end;
		for (size_t i = first; i < end; i++)
			chunks->items[i].change = change;
		if (change == CHANGE_CHANGED) {
			found++;
			show_around(chunks, first, end - 1);
			while (end < chunks->count && chunks->items[end].change == CHANGE_UNKNOWN)
				end++;
		}
		first = end;
	}
	listing_clear(before);
	listing_clear(after);
	return found;
}

/* Where code was added or removed, which takes no decoding to find. */
static void show_changes_of_size(struct chunks *chunks)
{
	size_t found = 0, last = 0;
	for (size_t i = 0; i < chunks->count; i++) {
		struct chunk *chunk = &chunks->items[i];
		if (chunk->before.end - chunk->before.start == chunk->after.end - chunk->after.start)
			continue;
		if ((!found || last + 1 < i) && found++ < MOST_CHANGES)
			show_around(chunks, i - MIN(i, 1), i);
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

/* Equal bytes may lead to other data, or to a table with other contents. The chunks are paired in place. */
static void compare_fields(const struct address_fields *before, const struct address_fields *after,
			   struct chunks *chunks)
{
	size_t at = 0, shown = 0;
	vector_for_each(field, before) {
		while (at < after->count && after->items[at].offset < field->offset)
			at++;
		if (at == after->count || after->items[at].offset != field->offset || field->role == FIELD_BRANCH)
			continue;
		enum change change = change_of(address_fields_compare_in_place(field, &after->items[at]));
		if (change == CHANGE_NONE)
			continue;
		size_t index = count_before(chunks->count - 1, i, chunks->items[i].before.end <= field->offset);
		chunks->items[index].change = change_join(chunks->items[index].change, change);
		if (shown++ < MOST_CHANGES)
			show_around(chunks, index, index);
	}
}

/* Returns what is known of the whole. */
static enum change compare_code(struct listing *before, struct listing *after, struct chunks *chunks)
{
	/*
	 * If the sizes are equal, first compare the same offsets of both versions. A function that only moved has each
	 * instruction at its old offset, but other bytes wherever it refers to an address outside itself.
	 * chunks_pair_shifted() could mistake those bytes for added or removed code.
	 */
	if (before->length == after->length) {
		chunks_pair_in_place(before->code.bytes, after->code.bytes, chunks);
		bool callee_differs = joined(chunks, 0, chunks->count).change == CHANGE_NONE &&
				      any_callee_is_replaced(&before->code, &after->code);
		for (size_t i = 0; callee_differs && i < chunks->count; i++)
			chunks->items[i].change = CHANGE_UNKNOWN;
		if (!find_changes(before, after, chunks, 1) || callee_differs) {
			compare_fields(&before->fields, &after->fields, chunks);
			return joined(chunks, 0, chunks->count).change;
		}
		chunks->count = 0;
	}
	chunks_pair_shifted(before->code.bytes, after->code.bytes, chunks);
	show_changes_of_size(chunks);
	find_changes(before, after, chunks, MOST_CHANGES);
	return CHANGE_CHANGED;
}

/* Goes inwards from `edge`, a row beside an omission, by `step`. */
static void mark_edge_unknown(struct aligned_row *edge, ptrdiff_t step, size_t rows)
{
	ptrdiff_t unmatched = 0, most = (ptrdiff_t)MIN(rows, EDGE_ROWS);
	while (unmatched < most && edge[unmatched * step].change != CHANGE_NONE)
		unmatched++;
	for (ptrdiff_t i = 0; unmatched < most && i < unmatched; i++)
		edge[i * step].change = CHANGE_UNKNOWN;
}

/* `skipped` is what is known of the chunks since the last that was shown. */
static void add_rows(struct listing *before, struct listing *after, struct chunk shown, enum change skipped,
		     struct aligned_rows *out)
{
	struct added_span earlier = add_span(before, shown.before), later = add_span(after, shown.after);
	if (earlier.omission || later.omission)
		vector_push(out, { .before = earlier.omission, .after = later.omission, .change = skipped });
	size_t first = out->count;
	instructions_align(earlier.instructions, later.instructions, out);
	if (first == out->count)
		return;
	if (earlier.omission || later.omission)
		mark_edge_unknown(&out->items[first], 1, out->count - first);
	if (shown.before.end < before->length || shown.after.end < after->length)
		mark_edge_unknown(&out->items[out->count - 1], -1, out->count - first);
}

enum change excerpts_align(struct listing *before, struct listing *after, struct aligned_rows *out)
{
	assert(before->source == LISTING_BYTES && after->source == LISTING_BYTES);
	AUTO_VECTOR struct chunks chunks = { 0 };
	enum change change = compare_code(before, after, &chunks);
	measure_cost_shares(&chunks, before, true);
	measure_cost_shares(&chunks, after, false);
	show_hottest_and_ends(&chunks);

	/*
	 * The rows point into the vectors of instructions, so reserve all the room now: growing later would move them.
	 * A shown chunk adds at most one instruction for each byte, and one entry for the code omitted before it.
	 */
	size_t room = 0;
	vector_for_each(chunk, &chunks)
		room += chunk->is_shown ? CHUNK_SIZE + 1 : 0;
	vector_reserve(&before->instructions, room);
	vector_reserve(&after->instructions, room);

	enum change skipped = CHANGE_UNKNOWN;
	for (size_t first = 0, end; first < chunks.count; first = end) {
		end = end_of_run(&chunks, first);
		struct chunk run = joined(&chunks, first, end);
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
