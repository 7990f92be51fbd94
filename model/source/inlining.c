#include "model/source/inlining.h"

#include <math.h>

#include "base/text.h"

#define LEAST_INLINED_SHARE 0.001
#define SEVERAL_OWNERS (NO_OWNER - 1)

/* One function, in one host. */
struct inlined_calls {
	uint32_t function, host;
	size_t count[SIDES];
	double period[SIDES]; /* With what was inlined into it in turn. */
};
struct inlined_calls_list VECTOR_OF(struct inlined_calls);

struct inlining_search {
	const struct pairing *pairing;
	const struct event_sum *event;
	const struct source_map *map;
	double total;
	uint32_t *owners; /* By function. */
};

static double larger_total(const struct pairing *pairing, const struct event_sum event[SIDES])
{
	return (double)MAX(event_sum_total(pairing->profiles[BEFORE], &event[BEFORE], COVERS_ALL).period,
			   event_sum_total(pairing->profiles[AFTER], &event[AFTER], COVERS_ALL).period);
}

static double added_period(const struct event_sum event[SIDES], const struct paired_symbol *symbol)
{
	return (double)event_sum_cost(&event[AFTER], symbol->costs[AFTER]).period -
	       (double)event_sum_cost(&event[BEFORE], symbol->costs[BEFORE]).period;
}

bool inlining_may_involve(const struct pairing *pairing, const struct event_sum event[SIDES],
			  const struct paired_symbol *symbol)
{
	return fabs(added_period(event, symbol)) > LEAST_INLINED_SHARE * larger_total(pairing, event);
}

/* With debug information on one side only, all inlining would seem to be new. */
static bool sides_know_alike(const struct inlining_search *search)
{
	enum { KNOWN = 1, UNKNOWN = 2 };
	AUTO_FREE uint8_t(*marks)[SIDES] = xcalloc(search->pairing->symbols.count + 1, sizeof *marks);
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &search->map->symbols[side])
			marks[symbol->owner][side] |= symbol->knows_inlining ? KNOWN : UNKNOWN;
	for (size_t i = 0; i < search->pairing->symbols.count; i++)
		if ((marks[i][BEFORE] ^ marks[i][AFTER]) == (KNOWN | UNKNOWN) && marks[i][BEFORE] && marks[i][AFTER])
			return false;
	return true;
}

static void find_owners(struct inlining_search *search)
{
	for (size_t i = 0; i < search->map->functions.count; i++)
		search->owners[i] = NO_OWNER;
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &search->map->symbols[side]) {
			uint32_t *owner = &search->owners[symbol->roles[0].function];
			*owner = *owner == NO_OWNER || *owner == symbol->owner ? symbol->owner : SEVERAL_OWNERS;
		}
	}
}

static void list_calls(const struct inlining_search *search, enum side side, const struct source_symbol *symbol,
		       struct inlined_calls_list *out)
{
	AUTO_FREE double *periods = xcalloc(symbol->code.frames.count, sizeof *periods);
	for (size_t i = 0; i < symbol->symbol->hit_count; i++) {
		const struct profile_hit *hit = &symbol->symbol->hits[i];
		periods[source_of_hit(symbol, hit).frame] +=
			(double)event_sum_cost(&search->event[side], hit->costs).period;
	}
	for (size_t frame = symbol->code.frames.count; --frame;) {
		periods[symbol->code.frames.items[frame].caller] += periods[frame];
		struct inlined_calls call = { .function = symbol->roles[frame].function, .host = symbol->owner };
		call.count[side] = 1;
		call.period[side] = periods[frame];
		if (search->owners[call.function] < SEVERAL_OWNERS && search->owners[call.function] != symbol->owner)
			vector_push(out, call);
	}
}

static int compare_calls(const void *left, const void *right)
{
	const struct inlined_calls *a = left, *b = right;
	return COMPARE(a->function, b->function) ?: COMPARE(a->host, b->host);
}

static void merge_calls(struct inlined_calls_list *list)
{
	vector_sort(list, compare_calls);
	size_t kept = 0;
	vector_for_each(calls, list) {
		if (!kept || compare_calls(&list->items[kept - 1], calls)) {
			list->items[kept++] = *calls;
			continue;
		}
		for (enum side side = BEFORE; side < SIDES; side++) {
			list->items[kept - 1].count[side] += calls->count[side];
			list->items[kept - 1].period[side] += calls->period[side];
		}
	}
	list->count = kept;
}

static bool has_call_to(const struct source_symbol *caller, const struct source_symbol *callee)
{
	vector_for_each(target, &caller->code.targets)
		if (text_equal(target->raw_name, callee->symbol->raw_name))
			return true;
	return false;
}

static bool other_side_calls(const struct source_map *map, const struct inlining_change *change)
{
	vector_for_each(callee, &map->symbols[!change->side]) {
		if (callee->owner != change->owner)
			continue;
		vector_for_each(caller, &map->symbols[!change->side])
			if (caller->owner == change->host && has_call_to(caller, callee))
				return true;
	}
	return false;
}

/*
 * A new call that is inlined at once is no change of inlining. So the other side must be seen to call the function from
 * the same host, or the function's own symbol must be gone, or have lost half as much as the hosts gained.
 */
static void add_function(const struct inlining_search *search, const struct inlined_calls *first,
			 const struct inlined_calls *end, struct inlining_changes *out)
{
	uint32_t owner = search->owners[first->function];
	const struct paired_symbol *own = &search->pairing->symbols.items[owner];
	size_t count = out->count;
	double added = 0;
	bool is_called = false;
	for (const struct inlined_calls *calls = first; calls < end; calls++) {
		double difference = calls->period[AFTER] - calls->period[BEFORE];
		struct inlining_change change = { .function = calls->function,
						  .owner = owner,
						  .host = calls->host,
						  .side = calls->count[AFTER] > calls->count[BEFORE] ? AFTER : BEFORE,
						  .share = fabs(difference) / search->total };
		if (calls->count[BEFORE] == calls->count[AFTER] || !(change.share > LEAST_INLINED_SHARE))
			continue;
		added += difference;
		is_called = is_called || other_side_calls(search->map, &change);
		vector_push(out, change);
	}
	bool has_lost = added != 0 &&
			(!own->costs[added > 0 ? AFTER : BEFORE] || added_period(search->event, own) / added <= -0.5);
	if (!is_called && !has_lost)
		out->count = count;
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct inlining_change *a = left, *b = right;
	return COMPARE(b->share, a->share) ?: COMPARE(a->owner, b->owner) ?: COMPARE(a->host, b->host);
}

struct inlining_changes inlining_changes_find(const struct pairing *pairing, const struct event_sum event[SIDES],
					      const struct source_map *map)
{
	struct inlining_changes changes = { 0 };
	AUTO_FREE uint32_t *owners = xcalloc(map->functions.count + 1, sizeof *owners);
	struct inlining_search search = {
		.pairing = pairing, .event = event, .map = map, .total = larger_total(pairing, event), .owners = owners
	};
	if (!sides_know_alike(&search))
		return changes;
	find_owners(&search);
	AUTO_VECTOR struct inlined_calls_list list = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			list_calls(&search, side, symbol, &list);
	merge_calls(&list);
	for (size_t first = 0, end = 0; first < list.count; first = end) {
		while (end < list.count && list.items[end].function == list.items[first].function)
			end++;
		add_function(&search, list.items + first, list.items + end, &changes);
	}
	vector_sort(&changes, compare_largest_first);
	return changes;
}
