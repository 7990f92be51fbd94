#include "resolver/symbol_names.h"

#include "base/names.h"
#include "base/text.h"
#include "model/demangle.h"
#include "model/identity.h"
#include "resolver/symbols/twins.h"

/* .symtab and .dynsym repeat each other, and a symbol's versions and a constructor's variants are spelled alike. */
static struct aliases distinct_aliases(struct strings raw_names, const char *name, struct arena *arena)
{
	struct aliases aliases = { 0 };
	if (!raw_names.count)
		return aliases;
	vector_for_each(raw, &raw_names)
		*raw = demangle(arena, arena_text_n(arena, *raw, strcspn(*raw, "@")));
	vector_sort(&raw_names, text_compare_items);
	arena_list_init(&aliases, arena, raw_names.count);
	vector_for_each(alias, &raw_names)
		if (**alias && (alias == raw_names.items || !text_equal(alias[-1], *alias)) &&
		    !symbol_names_are_same(*alias, name))
			*arena_list_add(&aliases) = *alias;
	return aliases;
}

void symbol_names_set_origin(const struct module *module, const struct symbol *symbol, struct arena *arena,
			     struct profile_symbol *out)
{
	const struct symtab *table = module_table_of(module, symbol);
	if (!table)
		return;
	const struct symtab_entry *entry = symtab_entry_at(table, symbol->address);
	out->is_global = entry->source == SOURCE_GLOBAL;
	out->source_file = arena_text(arena, symtab_source_file(table, entry));
}

void symbol_names_set(const struct module *module, const struct symbol *symbol, struct arena *arena,
		      struct profile_symbol *out)
{
	out->raw_name = arena_text(arena, symbol->name);
	out->name = demangle(arena, out->raw_name);
	const struct symtab *table = module ? module_table_of(module, symbol) : NULL;
	if (!table)
		return;
	symbol_names_set_origin(module, symbol, arena, out);
	AUTO_VECTOR struct strings raw_names = symtab_aliases(table, symtab_entry_at(table, symbol->address));
	out->aliases = distinct_aliases(raw_names, out->name, arena);
}

void symbol_names_tell_twins(const struct module *module, const struct symbol *symbol, struct arena *arena,
			     struct profile_symbol *out)
{
	struct image *image = module_image(module);
	if (!image || module_table_of(module, symbol) != image->functions)
		return;
	const char *file = twin_source_file(image, symtab_entry_at(image->functions, symbol->address), arena);
	if (file) {
		out->source_file = file;
		out->is_global = false;
	}
}

bool *symbol_names_find_twins(const struct profile *profile)
{
	bool *is_twin = xcalloc(profile->symbols.count + 1, sizeof *is_twin);
	AUTO_FREE size_t *first = xcalloc(profile->symbols.count + 1, sizeof *first); /* By key. */
	AUTO_NAMES keys = { 0 };
	AUTO_BUFFER key = { 0 };
	for (size_t i = 0; i < profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		if (symbol->is_global && !strchr(symbol->raw_name, '.'))
			continue;
		key.size = 0;
		buffer_add_varint(&key, symbol->binary + 1);
		buffer_add_text(&key, symbol->source_file ?: "");
		buffer_add(&key, symbol->raw_name, strcspn(symbol->raw_name, "."));
		size_t known = keys.list.count, number = names_add(&keys, buffer_text(&key));
		if (number == known)
			first[number] = i;
		else
			is_twin[first[number]] = is_twin[i] = true;
	}
	return is_twin;
}
