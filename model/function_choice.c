#include "model/function_choice.h"

#include <assert.h>

#include "base/text.h"
#include "model/binary_choice.h"
#include "model/identity.h"

enum { NAMES_OFFERED = 5 };

static struct error *find_event(const struct profile *profile, const char *name, size_t *out)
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

struct error *event_sum_choose(const struct profile *profile, const char *name, struct event_sum *out)
{
	size_t event;
	TRY(find_event(profile, name, &event));
	const char *own = profile->events.items[event].name;
	*out = (struct event_sum){ .events = { event }, .count = 1, .coverage = event_coverage(own) };
	AUTO_VECTOR struct event_sums sums = event_sums_of(profile);
	vector_for_each(sum, &sums)
		if (sum->events[0] == event && !text_equal(own, name))
			*out = *sum;
	return NULL;
}

struct error *event_choose(const struct profile *profile, const char *name, size_t *out)
{
	struct event_sum sum;
	TRY(event_sum_choose(profile, name, &sum));
	*out = sum.events[0];
	for (size_t i = 1; i < sum.count; i++)
		if (profile->events.items[sum.events[i]].total.period > profile->events.items[*out].total.period)
			*out = sum.events[i];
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

/* `fits` is from binaries_choose(), or NULL if any binary will do. */
static bool matches_request(const struct profile_symbol *symbol, const char *name, const enum binary_fit *fits,
			    enum name_match match)
{
	return (!fits || fits[symbol->binary] != FIT_NONE) && is_named(symbol, name, match);
}

static const struct profile_symbol *find(const struct profile *profile, const char *name, const enum binary_fit *fits)
{
	for (enum name_match match = SAME_NAME; profile && match < PART_OF_NAME; match++)
		vector_for_each(symbol, &profile->symbols)
			if (matches_request(symbol, name, fits, match))
				return symbol;
	return NULL;
}

/*
 * The same function on the other side. Of several symbols, it is the one with the same path, then the clone of the same
 * name, and else the hottest.
 */
static const struct profile_symbol *find_paired(const struct function_request *request, enum side side,
						const struct profile_symbol *given)
{
	AUTO_PAIRING pairing = { 0 };
	pairing_init(&pairing, request->before, request->after);
	const struct profile *own = pairing.profiles[side], *other = pairing.profiles[!side];
	const char *path = own->binaries.items[given->binary].path;
	const struct profile_symbol *best = NULL;
	int best_score = -1;
	for (size_t i = 0; i < other->symbols.count; i++) {
		if (pairing.symbol_pairs[!side][i] != pairing.symbol_pairs[side][given - own->symbols.items])
			continue;
		const struct profile_symbol *symbol = &other->symbols.items[i];
		int score = 2 * text_equal(other->binaries.items[symbol->binary].path, path) +
			    is_named(symbol, given->name, SAME_NAME);
		if (score > best_score) {
			best = symbol;
			best_score = score;
		}
	}
	return best;
}

static enum binary_fit *fits_in(const struct profile *profile, const struct profile *other, const char *binary)
{
	return profile && binary ? binaries_choose(profile, other, binary) : NULL;
}

static struct error *find_by_part(const struct function_request *request, const enum binary_fit *fits,
				  const struct profile_symbol **out)
{
	const struct profile *profile = request->after;
	AUTO_BUFFER matching = { 0 };
	AUTO_BUFFER hottest = { 0 };
	size_t matches = 0;
	vector_for_each(symbol, &profile->symbols) {
		if (symbol - profile->symbols.items < NAMES_OFFERED)
			buffer_printf(&hottest, "%s%s", hottest.size ? ", " : "", symbol->name);
		if (!matches_request(symbol, request->symbol, fits, PART_OF_NAME) || ++matches > NAMES_OFFERED)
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
	AUTO_FREE enum binary_fit *later_fits = fits_in(after.profile, before.profile, request->binary);
	AUTO_FREE enum binary_fit *earlier_fits = fits_in(before.profile, after.profile, request->binary);
	after.symbol = find(after.profile, request->symbol, later_fits);
	before.symbol = find(before.profile, request->symbol, earlier_fits);
	if (!after.symbol && !before.symbol)
		TRY(find_by_part(request, later_fits, &after.symbol));
	assert(after.symbol || before.symbol);
	if (!after.symbol)
		after.symbol = find_paired(request, BEFORE, before.symbol);
	else if (before.profile)
		before.symbol = find_paired(request, AFTER, after.symbol);

	struct profile_pick *chosen = after.symbol ? &after : &before;
	TRY(event_choose(chosen->profile, request->event, &chosen->event));
	for (size_t event = 0; !request->event && event < chosen->profile->events.count; event++)
		if (cost_is_zero(chosen->symbol->costs[chosen->event]))
			chosen->event = event;
	if (after.symbol && before.symbol)
		TRY(error_wrap(
			event_choose(before.profile, after.profile->events.items[after.event].name, &before.event),
			"the earlier side"));
	out[BEFORE] = before;
	out[AFTER] = after;
	return NULL;
}
