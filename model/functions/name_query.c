#include "model/functions/name_query.h"

#include "base/text.h"
#include "model/identity.h"

/* The colon of "string.c:hash", but not those of "ns::f", "JS:f /a.js:1:2", "py::f:a.py" or "type:.eq.main.T". */
static const char *end_of_file(const char *text)
{
	size_t length = strcspn(text, ":(<[ ");
	bool is_file = text[length] == ':' && text[length + 1] && text[length + 1] != ':' && memchr(text, '.', length);
	return is_file ? text + length : NULL;
}

struct name_query name_query_of(const char *text)
{
	const char *colon = end_of_file(text);
	struct name_query query = { .name = colon ? colon + 1 : text,
				    .file = colon ? xasprintf("%.*s", (int)(colon - text), text) : NULL };
	symbol_function_name(query.name, &query.function);
	symbol_family(query.name, &query.family);
	return query;
}

static bool spells_alike(struct name_query *query, void (*spell)(const char *, struct buffer *), const char *name,
			 struct buffer *wanted)
{
	query->scratch.size = 0;
	spell(name, &query->scratch);
	return text_equal(buffer_text(&query->scratch), buffer_text(wanted));
}

/* A JIT may give a function any name, so one that only looks like FILE:NAME counts too. */
static bool is_whole_text(const struct name_query *query, const char *name)
{
	const char *rest = text_after(name, query->file);
	return rest && *rest == ':' && text_equal(rest + 1, query->name);
}

enum name_fit name_query_fit(struct name_query *query, const struct profile_symbol *symbol)
{
	if (query->file && !text_equal(query->file, symbol->source_file))
		return is_whole_text(query, symbol->name) ? NAME_EXACT : NAME_OTHER;
	if (text_equal(symbol->name, query->name) || text_equal(symbol->raw_name, query->name))
		return NAME_EXACT;
	if (spells_alike(query, symbol_family, symbol->name, &query->family))
		return spells_alike(query, symbol_function_name, symbol->name, &query->function) ? NAME_OF_FUNCTION
												 : NAME_OF_FAMILY;
	return symbol_has_alias(symbol, query->name) ? NAME_OF_ALIAS : NAME_OTHER;
}

void name_query_clear(struct name_query *query)
{
	free(query->file);
	buffer_clear(&query->function);
	buffer_clear(&query->family);
	buffer_clear(&query->scratch);
}
