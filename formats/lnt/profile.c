#include "formats/lnt/profile.h"

#include <math.h>

#include "base/text.h"
#include "formats/lnt/listing.h"
#include "formats/lnt/profile_v2.h"
#include "model/code.h"
#include "model/demangle.h"
#include "model/threshold.h"

enum { ZLIB_MARK = 0x78 }; /* The first byte of version 1. */
static const double LNT_THRESHOLD = 0.5;

bool is_lnt_profile(struct bytes content)
{
	return content.size > 1 && (content.data[0] == VERSION2_MARK || content.data[0] == ZLIB_MARK);
}

/* LNT takes names from objdump's table, where a version or a visibility may come first: "GLIBC_2.2.5 printf". */
static const char *plain_name(const char *name)
{
	for (;;) {
		name += strspn(name, " ");
		size_t length = strcspn(name, " ");
		bool is_version = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.()") == length &&
				  strcspn(name, "_.") < length;
		bool is_prefix = is_version || text_after(name, "Base ") || text_after(name, ".hidden ") ||
				 text_after(name, ".protected ");
		if (!is_prefix || !name[length])
			return name;
		name += length;
	}
}

/* Aliases have the same instructions and the same shares. */
static int compare_bodies(const struct lnt_function *a, const struct lnt_function *b, size_t counters)
{
	int order = COMPARE(a->line_count, b->line_count);
	if (!order && a->line_count)
		order = COMPARE(a->lines[0].address, b->lines[0].address) ?: strcmp(a->lines[0].text, b->lines[0].text);
	for (size_t i = 0; !order && i < counters; i++)
		order = COMPARE(a->percents[i], b->percents[i]);
	return order;
}

/* Among aliases, the name with the fewest leading underscores comes first, and then the shortest. */
static int compare_functions(const void *left, const void *right, void *counters)
{
	const struct lnt_function *a = left, *b = right;
	int order = compare_bodies(a, b, *(size_t *)counters);
	order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: COMPARE(strlen(a->name), strlen(b->name));
	return order ?: strcmp(a->name, b->name);
}

static void drop_aliases(struct lnt_listing *listing)
{
	size_t counters = listing->counters.list.count, kept = 0;
	struct lnt_function *functions = listing->functions.items;
	vector_for_each(function, &listing->functions) {
		function->name = plain_name(function->name);
		for (size_t i = 0; i < counters; i++)
			function->percents[i] = function->percents[i] > 0 ? MIN(function->percents[i], 100) : 0;
	}
	if (listing->functions.count)
		qsort_r(functions, listing->functions.count, sizeof *functions, compare_functions, &counters);
	vector_for_each(function, &listing->functions)
		if (!kept || !function->line_count || compare_bodies(&functions[kept - 1], function, counters))
			functions[kept++] = *function;
	listing->functions.count = kept;
}

/* Returns `percent` of `whole`, but no more than *left, from which it is subtracted. */
static uint64_t take_share(uint64_t whole, double percent, uint64_t *left)
{
	double exact = round((double)whole * percent / 100);
	uint64_t share = exact >= (double)*left ? *left : (uint64_t)exact;
	*left -= share;
	return share;
}

static void add_instructions(struct profile *profile, const struct lnt_function *function,
			     struct profile_symbol *symbol)
{
	AUTO_CODE code = { 0 };
	AUTO_VECTOR VECTOR(struct profile_hit) hits = { 0 };
	uint64_t left[LNT_MAX_COUNTERS] = { 0 }, address = symbol->address = function->lines[0].address;
	for (size_t event = 0; event < profile->events.count; event++)
		left[event] = symbol->costs[event].period;
	for (const struct lnt_line *line = function->lines; line < function->lines + function->line_count; line++) {
		address = MAX(address, line->address);
		vector_push(&code.texts, (struct code_text){ .offset = address - symbol->address, .text = line->text });
		if (!line->percents)
			continue;
		if (!hits.count || hits.items[hits.count - 1].address != address)
			vector_push(&hits,
				    (struct profile_hit){ .address = address, .costs = profile_new_costs(profile) });
		for (size_t event = 0; event < profile->events.count; event++)
			hits.items[hits.count - 1].costs[event].period +=
				take_share(symbol->costs[event].period, line->percents[event], &left[event]);
	}
	AUTO_BUFFER packed = { 0 };
	code_pack(&code, &packed);
	symbol->size = address - symbol->address + 1;
	symbol->code = (struct bytes){ arena_copy(&profile->arena, packed.data, packed.size), packed.size };
	symbol->hits = arena_copy(&profile->arena, hits.items, hits.count * sizeof *hits.items);
	symbol->hit_count = hits.count;
}

static void distribute_total(const struct lnt_listing *listing, struct profile *profile, size_t event,
			     struct cost *dropped)
{
	/* Rounding, or functions that overlap, can take the sum past the whole. */
	double sum = 0;
	vector_for_each(function, &listing->functions)
		sum += function->percents[event];
	double scale = sum > 100 ? 100 / sum : 1;
	dropped->period = listing->totals[event];
	for (size_t i = 0; i < listing->functions.count; i++)
		profile->symbols.items[i].costs[event].period = take_share(
			listing->totals[event], listing->functions.items[i].percents[event] * scale, &dropped->period);
}

struct profile *lnt_listing_profile(struct lnt_listing *listing, const char *name)
{
	drop_aliases(listing);
	struct profile *profile = profile_new(name, ORIGIN_LNT);
	for (size_t i = 0; i < listing->counters.list.count; i++)
		vector_push(
			&profile->events,
			(struct profile_event){ .name = arena_text(&profile->arena, listing->counters.list.items[i]),
						.total = { .period = listing->totals[i] } });
	vector_for_each(function, &listing->functions) {
		const char *raw = arena_text(&profile->arena, function->name);
		vector_push(&profile->symbols, (struct profile_symbol){ .name = demangle(&profile->arena, raw),
									.raw_name = raw,
									.costs = profile_new_costs(profile) });
	}
	struct cost *whole = profile_new_costs(profile), *dropped = profile_new_costs(profile);
	bool any_dropped = false;
	for (size_t event = 0; event < profile->events.count; event++) {
		whole[event] = profile->events.items[event].total;
		distribute_total(listing, profile, event, &dropped[event]);
		any_dropped |= dropped[event].period != 0;
	}
	vector_push(&profile->binaries, (struct profile_binary){ .path = "", .costs = whole });
	if (any_dropped)
		vector_push(&profile->unresolved,
			    (struct profile_unresolved){ .reason = UNRESOLVED_DROPPED_BY_LNT, .costs = dropped });
	for (size_t i = 0; i < listing->functions.count; i++)
		if (listing->functions.items[i].line_count)
			add_instructions(profile, &listing->functions.items[i], &profile->symbols.items[i]);
	profile_apply_threshold(profile, 0);
	profile->threshold = LNT_THRESHOLD;
	return profile;
}

struct error *lnt_profile_read(struct bytes content, const char *name, struct profile **out)
{
	if (!is_lnt_profile(content))
		return error_new(ERR_INPUT, "%s: not an LNT profile of version 1 or 2", name);
	AUTO_LNT_LISTING listing = { 0 };
	struct error *err = content.data[0] == VERSION2_MARK ? lnt_read_version2(content, &listing)
							     : lnt_read_version1(content, &listing);
	if (!err)
		*out = lnt_listing_profile(&listing, name);
	return error_wrap(err, "%s", name);
}
