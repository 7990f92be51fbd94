#include "model/source/inlining.h"

#include <math.h>

#include "base/text.h"

#define LEAST_INLINED_SHARE 0.001
#define MAIN_FUNCTION_SHARE 0.25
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

/* By frame, with what was inlined into it. The caller frees it. */
static double *frame_periods(const struct event_sum *event, const struct source_symbol *symbol)
{
	double *periods = xcalloc(symbol->code.frames.count, sizeof *periods);
	for (size_t i = 0; i < symbol->symbol->hit_count; i++) {
		const struct profile_hit *hit = &symbol->symbol->hits[i];
		periods[source_of_hit(symbol, hit).frame] += (double)event_sum_cost(event, hit->costs).period;
	}
	for (size_t frame = symbol->code.frames.count; --frame;)
		periods[symbol->code.frames.items[frame].caller] += periods[frame];
	return periods;
}

static void list_calls(const struct inlining_search *search, enum side side, const struct source_symbol *symbol,
		       struct inlined_calls_list *out)
{
	AUTO_FREE double *periods = frame_periods(&search->event[side], symbol);
	for (size_t frame = symbol->code.frames.count; --frame;) {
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

/* Within one binary, a copy takes the place of each function that has a symbol both there and in another. */
static void copy_shared_functions(const struct pairing *pairing, struct source_map *map, const bool *is_shared,
				  size_t binary)
{
	AUTO_FREE uint32_t *copies = xcalloc(map->functions.count, sizeof *copies); /* 0 for none. */
	AUTO_VECTOR VECTOR(struct source_symbol *) symbols = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++)
		vector_for_each(symbol, &map->symbols[side])
			if (pairing->symbols.items[symbol->owner].binary_index == binary)
				vector_push(&symbols, symbol);
	vector_for_each(symbol, &symbols) {
		uint32_t function = (*symbol)->roles[0].function;
		if (!is_shared[function] || copies[function])
			continue;
		struct source_function copy = vector_items(&map->functions)[function];
		copies[function] = (uint32_t)map->functions.count;
		vector_push(&map->functions, copy);
	}
	vector_for_each(symbol, &symbols)
		for (size_t frame = 0; frame < (*symbol)->code.frames.count; frame++) {
			uint32_t *function = &(*symbol)->roles[frame].function;
			*function = copies[*function] ?: *function;
		}
}

/* Where two builds of one program run in one test, each inlines its own functions. */
static void separate_binaries(const struct pairing *pairing, struct source_map *map)
{
	AUTO_FREE const struct paired_symbol **first =
		xcalloc(map->functions.count + 1, sizeof(struct paired_symbol *));
	AUTO_FREE bool *is_shared = xcalloc(map->functions.count + 1, sizeof *is_shared);
	AUTO_FREE bool *shares = xcalloc(pairing->binaries.count + 1, sizeof *shares);
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_for_each(symbol, &map->symbols[side]) {
			const struct paired_symbol *own = &pairing->symbols.items[symbol->owner];
			uint32_t function = symbol->roles[0].function;
			first[function] = first[function] ?: own;
			if (first[function]->binary_index != own->binary_index)
				is_shared[function] = shares[own->binary_index] =
					shares[first[function]->binary_index] = true;
		}
	}
	for (size_t binary = 0; binary < pairing->binaries.count; binary++)
		if (shares[binary])
			copy_shared_functions(pairing, map, is_shared, binary);
}

struct inlining_changes inlining_changes_find(const struct pairing *pairing, const struct event_sum *event,
					      struct source_map *map)
{
	separate_binaries(pairing, map);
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

/* g++ gives a static function its plain name, where clang gives the mangled one. */
static bool is_mangled_form(const char *mangled, const char *plain)
{
	return text_after(mangled, "_Z") && memmem(mangled, strlen(mangled), plain, strcspn(plain, "<"));
}

/* Only the names count, since a function may have gone to another file. */
static bool may_be_one_function(const struct source_function *a, const struct source_function *b)
{
	return !a->raw_name || !b->raw_name || text_equal(a->raw_name, b->raw_name) ||
	       is_mangled_form(a->raw_name, b->raw_name) || is_mangled_form(b->raw_name, a->raw_name);
}

bool *inlining_main_functions(const struct source_map *map, const struct event_sum event[SIDES], enum side side,
			      const struct source_symbol *symbol)
{
	bool *is_main = xcalloc(map->functions.count + 1, sizeof *is_main);
	AUTO_FREE double *periods = frame_periods(&event[side], symbol);
	const struct source_function *functions = vector_items(&map->functions);
	for (size_t frame = 0; frame < symbol->code.frames.count; frame++) {
		if (frame && periods[frame] <= MAIN_FUNCTION_SHARE * periods[0])
			continue;
		for (size_t i = 0; i < map->functions.count; i++)
			is_main[i] |= may_be_one_function(&functions[symbol->roles[frame].function], &functions[i]);
	}
	return is_main;
}
