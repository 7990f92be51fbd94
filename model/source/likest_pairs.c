#include "model/source/likest_pairs.h"

#include <math.h>

/* Each thing is compared with so many on either side of its own place, which bounds the search. */
enum { NEIGHBOURS = 100 };

void shape_add(struct shape *shape, uint32_t hash)
{
	uint16_t *count = &shape->counts[hash % SHAPE_BUCKETS];
	*count += *count < UINT16_MAX;
}

void shape_add_once(struct shape *shape, uint32_t hash)
{
	shape->counts[hash % SHAPE_BUCKETS] = 1;
}

double shape_likeness(const struct shape *a, const struct shape *b)
{
	uint32_t common = 0, either = 0;
	for (size_t i = 0; i < SHAPE_BUCKETS; i++) {
		common += MIN(a->counts[i], b->counts[i]);
		either += MAX(a->counts[i], b->counts[i]);
	}
	double overlap = either ? (double)common / either : 0, squared = overlap * overlap;
	return overlap + squared * squared;
}

struct candidate {
	uint32_t indexes[SIDES];
	double likeness;
};

static int compare_likest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return COMPARE(b->likeness, a->likeness) ?: memcmp(a->indexes, b->indexes, sizeof a->indexes);
}

struct partners likest_pairs_find(const size_t counts[SIDES], likeness_fn *likeness_of, const void *context)
{
	size_t earlier_count = counts[BEFORE], later_count = counts[AFTER];
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	for (uint32_t earlier = 0; earlier < earlier_count; earlier++) {
		size_t middle = (size_t)((uint64_t)earlier * later_count / earlier_count);
		size_t end = MIN(later_count, middle + NEIGHBOURS);
		for (uint32_t later = (uint32_t)(middle - MIN(middle, NEIGHBOURS)); later < end; later++) {
			double likeness = likeness_of(context, earlier, later);
			double distance =
				fabs((earlier + 0.5) / (double)earlier_count - (later + 0.5) / (double)later_count);
			if (likeness > 0)
				vector_push(&candidates, { { earlier, later }, likeness - distance / 100 });
		}
	}
	vector_sort(&candidates, compare_likest_first);
	struct partners partners = { .of = { xcalloc(earlier_count + 1, sizeof(uint32_t)),
					     xcalloc(later_count + 1, sizeof(uint32_t)) } };
	vector_for_each(pair, &candidates) {
		if (partners.of[BEFORE][pair->indexes[BEFORE]] || partners.of[AFTER][pair->indexes[AFTER]])
			continue;
		partners.of[BEFORE][pair->indexes[BEFORE]] = pair->indexes[AFTER] + 1;
		partners.of[AFTER][pair->indexes[AFTER]] = pair->indexes[BEFORE] + 1;
	}
	return partners;
}

static uint32_t next_paired(const uint32_t *partners, uint32_t from, size_t count)
{
	while (from < count && !partners[from])
		from++;
	return from;
}

void partners_fill_gaps(struct partners *partners, const size_t counts[SIDES])
{
	uint32_t *of_earlier = partners->of[BEFORE], *of_later = partners->of[AFTER];
	for (uint32_t first = 0, end; first < counts[BEFORE]; first = end + 1) {
		end = next_paired(of_earlier, first, counts[BEFORE]);
		uint32_t later = first ? of_earlier[first - 1] : 0;
		uint32_t later_end = end < counts[BEFORE] ? of_earlier[end] - 1 : (uint32_t)counts[AFTER];
		if (later_end != later + (end - first) || next_paired(of_later, later, later_end) != later_end)
			continue;
		for (; first < end; first++, later++) {
			of_earlier[first] = later + 1;
			of_later[later] = first + 1;
		}
	}
}

void partners_clear(struct partners *partners)
{
	free(partners->of[BEFORE]);
	free(partners->of[AFTER]);
}
