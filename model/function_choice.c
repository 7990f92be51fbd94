#include "model/function_choice.h"

#include <assert.h>

#include "base/text.h"
#include "model/identity.h"

enum { NAMES_OFFERED = 5 };

struct error *event_choose(const struct profile *profile, const char *name, size_t *out)
{
	AUTO_BUFFER names = { 0 };
	size_t found = SIZE_MAX;
	for (size_t i = 0; i < profile->events.count; i++) {
		const char *own = profile->events.items[i].name;
		if (text_equal(own, name) || (found == SIZE_MAX && (!name || events_are_same(own, name))))
			found = i;
		buffer_printf(&names, "%s%s", i ? ", " : "", own);
	}
	if (!profile->events.count)
		return error_new(ERR_NOT_FOUND, "the profile has no events");
	if (found == SIZE_MAX)
		return error_new(ERR_NOT_FOUND, "the profile has no event %s, only %s", name, buffer_text(&names));
	*out = found;
	return NULL;
}

enum name_match { SAME_NAME, SAME_IDENTITY, PART_OF_NAME };

static bool is_named(const struct profile_symbol *symbol, const char *name, enum name_match match)
{
	if (!name || text_equal(symbol->name, name) || text_equal(symbol->raw_name, name))
		return true;
	return match == PART_OF_NAME ? strstr(symbol->name, name) != NULL
				     : match == SAME_IDENTITY && symbol_names_are_same(symbol->name, name);
}

static bool matches_request(const struct profile *profile, const struct profile_symbol *symbol, const char *name,
			    const char *binary, enum name_match match)
{
	return (!binary || binaries_are_same(profile->binaries.items[symbol->binary].path, binary)) &&
	       is_named(symbol, name, match);
}

bool function_may_be_chosen(const void *context, const struct profile_symbol *symbol, size_t rank)
{
	const struct function_request *request = context;
	if (!request->symbol)
		return request->binary || rank == 0;
	return is_named(symbol, request->symbol, PART_OF_NAME) || is_named(symbol, request->symbol, SAME_IDENTITY);
}

static const struct profile_symbol *find(const struct profile *profile, const char *name, const char *binary)
{
	for (enum name_match match = SAME_NAME; profile && match < PART_OF_NAME; match++)
		vector_for_each(symbol, &profile->symbols)
			if (matches_request(profile, symbol, name, binary, match))
				return symbol;
	return NULL;
}

/* The same function in the earlier profile: the clone of the same name if there is one, and else the hottest. */
static const struct profile_symbol *find_earlier(const struct profile *before, const struct profile *after,
						 const struct profile_symbol *later)
{
	AUTO_BINARY_GROUPS groups;
	binary_groups_init(&groups, before, after);
	size_t group = binary_group(&groups, after->binaries.items[later->binary].path);
	for (enum name_match match = SAME_NAME; match < PART_OF_NAME; match++)
		vector_for_each(symbol, &before->symbols)
			if (is_named(symbol, later->name, match) &&
			    binary_group(&groups, before->binaries.items[symbol->binary].path) == group)
				return symbol;
	return NULL;
}

static struct error *find_by_part(const struct function_request *request, const struct profile_symbol **out)
{
	const struct profile *profile = request->after;
	AUTO_BUFFER matching = { 0 };
	AUTO_BUFFER hottest = { 0 };
	size_t matches = 0;
	vector_for_each(symbol, &profile->symbols) {
		if (symbol - profile->symbols.items < NAMES_OFFERED)
			buffer_printf(&hottest, "%s%s", hottest.size ? ", " : "", symbol->name);
		if (!matches_request(profile, symbol, request->symbol, request->binary, PART_OF_NAME) ||
		    ++matches > NAMES_OFFERED)
			continue;
		buffer_printf(&matching, "%s%s", matches > 1 ? ", " : "", symbol->name);
		*out = symbol;
	}
	if (matches > 1)
		return error_new(ERR_NOT_FOUND, "%zu functions match %s, among them %s", matches, request->symbol,
				 buffer_text(&matching));
	if (!profile->symbols.count)
		return error_new(ERR_NOT_FOUND, "the profile has no resolved functions");
	return matches ? NULL
		       : error_new(ERR_NOT_FOUND, "no function above the threshold matches %s; the hottest are %s",
				   request->symbol ?: request->binary, buffer_text(&hottest));
}

struct error *function_choose(const struct function_request *request, struct profile_pick out[SIDES])
{
	struct profile_pick before = { .profile = request->before }, after = { .profile = request->after };
	after.symbol = find(after.profile, request->symbol, request->binary);
	before.symbol = find(before.profile, request->symbol, request->binary);
	if (!after.symbol && !before.symbol)
		TRY(find_by_part(request, &after.symbol));
	if (after.symbol && before.profile)
		before.symbol = find_earlier(before.profile, after.profile, after.symbol);
	assert(after.symbol || before.symbol);

	struct profile_pick *chosen = after.symbol ? &after : &before;
	TRY(event_choose(chosen->profile, request->event, &chosen->event));
	while (!request->event && cost_is_zero(chosen->symbol->costs[chosen->event]) &&
	       chosen->event + 1 < chosen->profile->events.count)
		chosen->event++;
	if (after.symbol && before.symbol)
		TRY(error_wrap(
			event_choose(before.profile, after.profile->events.items[after.event].name, &before.event),
			"the earlier side"));
	out[BEFORE] = before;
	out[AFTER] = after;
	return NULL;
}
