#include "model/functions/name_query.h"

#include "base/text.h"
#include "model/identity.h"

/* The colon of "string.c:hash", but not those of "ns::f", "JS:f /a.js:1:2", "py::f:a.py" or "type:.eq.main.T". */
static const char *end_of_file(const char *text)
{
	size_t length = strcspn(text, ":(<[ ");
	bool has_colon = text[length] == ':' && text[length + 1] && text[length + 1] != ':';
	return has_colon && (!length || memchr(text, '.', length)) ? text + length : NULL;
}

struct name_query name_query_of(const char *text)
{
	const char *colon = end_of_file(text);
	struct name_query query = { .text = text,
				    .name = colon ? colon + 1 : text,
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

/* A JIT may give a function any name, and a file may have any, so the text need not be split where it seems to be. */
static bool is_whole_text(const struct name_query *query, const struct profile_symbol *symbol)
{
	const char *rest = symbol->source_file ? text_after(query->text, symbol->source_file) : NULL;
	return text_equal(query->text, symbol->name) || (rest && *rest == ':' && text_equal(rest + 1, symbol->name));
}

enum name_fit name_query_fit(struct name_query *query, const struct profile_symbol *symbol)
{
	if (is_whole_text(query, symbol))
		return NAME_EXACT;
	if (query->file && !text_equal(query->file, symbol->source_file ?: ""))
		return NAME_OTHER;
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

const char *qualified_name(struct arena *arena, const struct profile_symbol *symbol, const char *name)
{
	if (!symbol->source_file && !symbol->is_global)
		return name;
	const char *text = arena_printf(arena, "%s:%s", symbol->source_file ?: "", name);
	return end_of_file(text) || text_equal(name, symbol->name) ? text : name;
}
