#include "ingest/lnt/remote_profile.h"

#include "base/net/url.h"
#include "formats/lnt/listing.h"
#include "formats/report/tree.h"

/* These replies may hold NaN. */
static struct error *get_page_data(struct lnt_remote *remote, const char *path, struct tree *out)
{
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_page(remote, path, &answer));
	return tree_read(buffer_bytes(&answer.body), 0, out);
}

static const struct value *item(const struct value *list, size_t index, enum value_kind kind)
{
	const struct value *value = value_is(list, VALUE_LIST) ? list->first : NULL;
	while (value && index--)
		value = value->next;
	return value_is(value, kind) ? value : NULL;
}

static double percent_of(const struct value *counters, const char *name)
{
	const struct value *value = value_get(counters, name);
	return value_is(value, VALUE_NUMBER) && value->number > 0 ? value->number : 0;
}

static struct error *add_function(struct lnt_remote *remote, const char *query, const struct value *entry,
				  struct lnt_listing *listing)
{
	const struct value *name = item(entry, 0, VALUE_TEXT);
	if (!name)
		return error_new(ERR_INPUT, "a function has no name");
	AUTO_TREE code = { 0 };
	AUTO_FREE char *once = url_escape(name->text);
	AUTO_FREE char *twice = url_escape(once); /* LNT unquotes it again. */
	struct lnt_function *function;
	AUTO_FREE char *path = xasprintf("profile/ajax/getCodeForFunction?runid=%s&f=%s", query, twice);
	TRY(get_page_data(remote, path, &code));
	const struct value *lines = code.root;
	TRY(lnt_add_function(listing, name->text, lines->count, &function));
	struct strings counters = listing->counters.list;
	for (size_t i = 0; i < counters.count; i++)
		function->percents[i] =
			percent_of(value_get(item(entry, 1, VALUE_OBJECT), "counters"), counters.items[i]);
	struct lnt_line *line = function->lines;
	value_for_each(given, lines)
	{
		const struct value *address = item(given, 1, VALUE_NUMBER), *text = item(given, 2, VALUE_TEXT);
		line->address = address ? strtoull(address->text, NULL, 10) : 0;
		TRY(lnt_set_text(listing, line, text ? text->text : ""));
		for (size_t i = 0; i < counters.count; i++)
			TRY(lnt_set_percent(listing, line, i,
					    percent_of(item(given, 0, VALUE_OBJECT), counters.items[i])));
		line++;
	}
	return NULL;
}

struct error *lnt_remote_profile(struct lnt_remote *remote, int64_t run, int64_t test, const char *name,
				 struct profile **out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_LNT_LISTING listing = { 0 };
	const char *query = arena_printf(&arena, "%" PRId64 "&testid=%" PRId64, run, test);
	AUTO_TREE counters = { 0 };
	AUTO_TREE functions = { 0 };
	TRY(get_page_data(remote, arena_printf(&arena, "profile/ajax/getTopLevelCounters?runids=%s", query),
			  &counters));
	const struct value *totals = counters.root;
	*out = NULL;
	if (!value_is(totals, VALUE_OBJECT) || !totals->count)
		return NULL;
	value_for_each(total, totals)
	{
		const struct value *value = item(total, 0, VALUE_NUMBER);
		size_t number;
		TRY(lnt_add_counter(&listing, total->key, &number));
		listing.totals[number] =
			value && value->number > 0 && value->number < 0x1p64 ? (uint64_t)value->number : 0;
	}
	TRY(get_page_data(remote, arena_printf(&arena, "profile/ajax/getFunctions?runid=%s", query), &functions));
	value_for_each(function, functions.root) TRY(add_function(remote, query, function, &listing));
	*out = lnt_listing_profile(&listing, name);
	return NULL;
}
