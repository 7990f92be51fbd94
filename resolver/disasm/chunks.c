/*
 * An anchor is a few bytes of the earlier version that the later one has exactly once. The longest chain of anchors
 * that keep their order ties the versions together, as in patience diff.
 */
#include "resolver/disasm/chunks.h"

#include "base/cursor.h"
#include "base/hash.h"

enum { ANCHOR_SIZE = 16 };
#define NO_ANCHOR SIZE_MAX

struct anchor {
	size_t before, after; /* Offsets. */
	size_t occurrences;   /* In the later version, or 2 if the earlier one has it twice. */
	size_t previous;      /* In the longest chain that ends here. */
};
struct anchors VECTOR_OF(struct anchor);

static inline uint32_t hash_anchor(const uint8_t *bytes)
{
	return hash_u64(load_u64(bytes, false)) * 31 + hash_u64(load_u64(bytes + 8, false));
}

#define anchors_equal(a, b) (memcmp(a, b, ANCHOR_SIZE) == 0)
KHASH_INIT(anchor, const uint8_t *, uint32_t, 1, hash_anchor, anchors_equal)

static void find_anchors(struct bytes before, struct bytes after, struct anchors *out)
{
	khash_t(anchor) *numbers = kh_init(anchor);
	for (size_t at = 0; at + ANCHOR_SIZE <= before.size; at += CHUNK_SIZE) {
		int is_new;
		khint_t slot = kh_put(anchor, numbers, before.data + at, &is_new);
		if (is_new) {
			kh_val(numbers, slot) = (uint32_t)out->count;
			vector_push(out, { .before = at });
		} else {
			out->items[kh_val(numbers, slot)].occurrences = 2;
		}
	}
	for (size_t at = 0; out->count && at + ANCHOR_SIZE <= after.size; at++) {
		khint_t slot = kh_get(anchor, numbers, after.data + at);
		if (slot == kh_end(numbers))
			continue;
		struct anchor *anchor = &out->items[kh_val(numbers, slot)];
		anchor->after = at;
		anchor->occurrences++;
	}
	kh_destroy(anchor, numbers);
}

/* Appends the chain from its end to its start. */
static void chain_anchors(struct anchors *all, struct anchors *out)
{
	/* For each length, the chain of that length that ends earliest in the later version. */
	AUTO_VECTOR VECTOR(size_t) ends = { 0 };
	vector_for_each(anchor, all) {
		if (anchor->occurrences != 1)
			continue;
		size_t low = count_before(ends.count, i, all->items[ends.items[i]].after < anchor->after);
		anchor->previous = low ? ends.items[low - 1] : NO_ANCHOR;
		if (low == ends.count)
			vector_add(&ends);
		ends.items[low] = (size_t)(anchor - all->items);
	}
	for (size_t at = ends.count ? ends.items[ends.count - 1] : NO_ANCHOR; at != NO_ANCHOR;
	     at = all->items[at].previous)
		vector_push(out, all->items[at]);
}

struct cutter {
	struct bytes before, after;
	size_t before_at, after_at;
	struct chunks *out;
};

/* Both sides advance by a chunk at a time, for as long as each has bytes left. */
static void cut_up_to(struct cutter *cutter, size_t before_end, size_t after_end)
{
	while (cutter->before_at < before_end || cutter->after_at < after_end) {
		size_t height = MIN(before_end - cutter->before_at, CHUNK_SIZE);
		size_t width = MIN(after_end - cutter->after_at, CHUNK_SIZE);
		bool is_equal = height == width && memcmp(cutter->before.data + cutter->before_at,
							  cutter->after.data + cutter->after_at, width) == 0;
		vector_push(cutter->out, { .before = { cutter->before_at, cutter->before_at + height },
					   .after = { cutter->after_at, cutter->after_at + width },
					   .change = is_equal ? CHANGE_NONE : CHANGE_UNKNOWN });
		cutter->before_at += height;
		cutter->after_at += width;
	}
}

/* If the sides differ in length, then what is equal at their end is paired from the end. */
static void cut_with_common_end(struct cutter *cutter, size_t before_end, size_t after_end)
{
	const uint8_t *before = cutter->before.data, *after = cutter->after.data;
	size_t height = before_end - cutter->before_at, width = after_end - cutter->after_at, head = 0, tail = 0;
	while (head < MIN(height, width) && before[cutter->before_at + head] == after[cutter->after_at + head])
		head++;
	while (height != width && head + tail < MIN(height, width) &&
	       before[before_end - 1 - tail] == after[after_end - 1 - tail])
		tail++;
	cut_up_to(cutter, before_end - tail, after_end - tail);
	cut_up_to(cutter, before_end, after_end);
}

void chunks_cut(size_t length, struct chunks *out)
{
	for (size_t at = 0; at < length; at += CHUNK_SIZE)
		vector_push(out, { .after = { at, MIN(at + CHUNK_SIZE, length) } });
}

void chunks_pair_in_place(struct bytes before, struct bytes after, struct chunks *out)
{
	cut_up_to(&(struct cutter){ .before = before, .after = after, .out = out }, before.size, after.size);
}

void chunks_pair_shifted(struct bytes before, struct bytes after, struct chunks *out)
{
	AUTO_VECTOR struct anchors all = { 0 };
	AUTO_VECTOR struct anchors chain = { 0 };
	find_anchors(before, after, &all);
	chain_anchors(&all, &chain);
	struct cutter cutter = { .before = before, .after = after, .out = out };
	/* In an anchor's middle, the instruction that a cut falls into is the same on both sides. */
	for (size_t i = chain.count; i-- > 0;)
		cut_with_common_end(&cutter, chain.items[i].before + ANCHOR_SIZE / 2,
				    chain.items[i].after + ANCHOR_SIZE / 2);
	cut_with_common_end(&cutter, before.size, after.size);
}
