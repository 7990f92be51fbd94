#include "model/source/parts.h"

#include <math.h>

static int compare_largest_change_first(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	return COMPARE(fabs(part_change(b->own)), fabs(part_change(a->own)))
		       ?: COMPARE(b->own[AFTER].period, a->own[AFTER].period)
		       ?: COMPARE(b->whole[AFTER].period, a->whole[AFTER].period) ?: strcmp(a->name, b->name);
}

void parts_add_rest(struct parts *parts, const char *name, const struct cost costs[SIDES])
{
	vector_push(&parts->list, { .name = name,
				    .present = { true, true },
				    .own = { costs[BEFORE], costs[AFTER] },
				    .whole = { costs[BEFORE], costs[AFTER] },
				    .function = NO_FUNCTION });
}

void parts_finish(struct parts *parts)
{
	size_t kept = 0;
	vector_for_each(part, &parts->list)
		if (!cost_is_zero(part->whole[BEFORE]) || !cost_is_zero(part->whole[AFTER]))
			parts->list.items[kept++] = *part;
	parts->list.count = kept;
	vector_sort(&parts->list, compare_largest_change_first);
}

void parts_clear(struct parts *parts)
{
	vector_clear(&parts->list);
	arena_clear(&parts->arena);
}
