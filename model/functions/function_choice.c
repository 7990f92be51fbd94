#include "model/functions/function_choice.h"

#include <assert.h>

#include "base/names.h"
#include "base/text.h"
#include "model/binary_choice.h"
#include "model/functions/function_pieces.h"
#include "model/functions/name_query.h"
#include "model/identity.h"

enum { NAMES_OFFERED = 5 };

/* Greater is closer. Events that count in different code, as cycles:u and cycles:k do, do not fit at all. */
static int event_fit(const char *own, const char *name)
{
	if (!name || text_equal(own, name))
		return 3;
	if (!events_are_same(own, name) || !(event_coverage(own) & event_coverage(name)))
		return 0;
	return event_coverage(own) == event_coverage(name) ? 2 : 1;
}

static struct error *find_event(const struct profile *profile, const char *name, size_t *out)
{
	AUTO_BUFFER names = { 0 };
	size_t found = SIZE_MAX;
	int best = 0;
	for (size_t i = 0; i < profile->events.count; i++) {
		const char *own = profile->events.items[i].name;
		int fit = event_fit(own, name);
		found = fit > best ? i : found;
		best = MAX(best, fit);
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

struct named_symbol {
	const struct profile_symbol *symbol;
	enum name_fit fit;
};

/* `fits` is from binaries_choose(), or NULL if any binary will do. */
static bool is_in_binary(const struct profile_symbol *symbol, const enum binary_fit *fits)
{
	return !fits || fits[symbol->binary] != FIT_NONE;
}

/* The hottest of those that fit best. But FILE:NAME names a static function, so a global one wins the bare name. */
static struct named_symbol find(const struct profile *profile, const char *name, const enum binary_fit *fits)
{
	struct named_symbol best = { 0 };
	AUTO_NAME_QUERY query = name_query_of(name ?: "");
	for (size_t i = 0; profile && i < profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		if (!is_in_binary(symbol, fits))
			continue;
		if (!name)
			return (struct named_symbol){ symbol, NAME_OF_FUNCTION };
		enum name_fit fit = name_query_fit(&query, symbol);
		if (fit > best.fit || (best.symbol && fit == best.fit && symbol->is_global &&
				       best.symbol->source_file && symbol->binary == best.symbol->binary))
			best = (struct named_symbol){ symbol, fit };
	}
	return best;
}

static const struct paired_event *paired_event_of(const struct pairing *pairing, enum side side, size_t event)
{
	vector_for_each(paired, &pairing->events)
		for (size_t i = 0; i < paired->sums[side].count; i++)
			if (paired->sums[side].events[i] == event)
				return paired;
	return NULL;
}

/* Sets both symbols from that of one side. Without a counterpart, a piece is shown beside the other side's hottest. */
static void choose_piece(enum side side, bool is_exact, struct profile_pick picks[SIDES])
{
	AUTO_PAIRING pairing = { 0 };
	pairing_init(&pairing, picks[BEFORE].profile, picks[AFTER].profile);
	const struct paired_symbol *function = pairing_function_of(&pairing, side, picks[side].symbol);
	AUTO_VECTOR struct function_pieces pieces = function_pieces_of(&pairing, function);
	const struct paired_event *event = paired_event_of(&pairing, side, picks[side].event);
	/* The row of functions that one side folds has one of their names. Another means just that function. */
	is_exact |= function->is_partly_folded && !symbol_names_are_same(picks[side].symbol->name, function->name);
	const struct function_piece *chosen = !is_exact && event ? pieces_most_changed(&pieces, event) : NULL;
	vector_for_each(piece, &pieces)
		if (!chosen && piece->symbols[side] == picks[side].symbol)
			chosen = piece;
	assert(chosen);
	for (side = BEFORE; side < SIDES; side++)
		picks[side].symbol = chosen->symbols[side]
					     ?: function->pieces[side].count ? function->pieces[side].items[0]
									     : NULL;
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
	AUTO_BUFFER function = { 0 };
	AUTO_NAMES matches = { 0 };
	vector_for_each(symbol, &profile->symbols) {
		if (symbol - profile->symbols.items < NAMES_OFFERED)
			buffer_printf(&hottest, "%s%s", hottest.size ? ", " : "", symbol->name);
		if (!is_in_binary(symbol, fits) || !strstr(symbol->name, request->symbol ?: ""))
			continue;
		size_t known = matches.list.count;
		function.size = 0;
		symbol_function_name(symbol->name, &function);
		if (names_add(&matches, buffer_text(&function)) == known && known < NAMES_OFFERED)
			buffer_printf(&matching, "%s%s", known ? ", " : "", buffer_text(&function));
		*out = *out ?: symbol;
	}
	if (matches.list.count > 1)
		return error_new(ERR_NOT_FOUND, "%zu functions match %s, among them %s", matches.list.count,
				 request->symbol, buffer_text(&matching));
	if (!profile->symbols.count)
		return error_new(ERR_NOT_FOUND, "the profile has no resolved functions");
	return matches.list.count
		       ? NULL
		       : error_new(ERR_NOT_FOUND, "no function above the threshold matches %s; the hottest are %s",
				   request->symbol ?: request->binary, buffer_text(&hottest));
}

static struct error *choose_event(const struct function_request *request, struct profile_pick *pick)
{
	TRY(event_choose(pick->profile, request->event, &pick->event));
	for (size_t event = 0; !request->event && event < pick->profile->events.count; event++)
		if (cost_is_zero(pick->symbol->costs[pick->event]))
			pick->event = event;
	return NULL;
}

struct error *function_choose(const struct function_request *request, struct profile_pick out[SIDES])
{
	AUTO_FREE enum binary_fit *later_fits = fits_in(request->after, request->before, request->binary);
	AUTO_FREE enum binary_fit *earlier_fits = fits_in(request->before, request->after, request->binary);
	struct named_symbol found[SIDES] = { [BEFORE] = find(request->before, request->symbol, earlier_fits),
					     [AFTER] = find(request->after, request->symbol, later_fits) };
	enum side side = found[BEFORE].fit > found[AFTER].fit ? BEFORE : AFTER;
	if (!found[side].symbol)
		TRY(find_by_part(request, later_fits, &found[side].symbol));
	assert(found[side].symbol && request->after);
	struct profile_pick picks[SIDES] = { [BEFORE].profile = request->before, [AFTER].profile = request->after };
	picks[side].symbol = found[side].symbol;
	TRY(choose_event(request, &picks[side]));
	bool names_clone =
		(found[side].fit == NAME_EXACT || !found[side].fit) && symbol_is_clone(found[side].symbol->name);
	if (request->before)
		choose_piece(side, request->is_exact || names_clone, picks);
	if (request->before && picks[!side].symbol)
		TRY(error_wrap(event_choose(picks[!side].profile,
					    picks[side].profile->events.items[picks[side].event].name,
					    &picks[!side].event),
			       "the %s side", side_name(!side)));
	out[BEFORE] = picks[BEFORE];
	out[AFTER] = picks[AFTER];
	return NULL;
}
