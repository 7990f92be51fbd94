#include "resolver/symbol_names.h"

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

void symbol_names_set(const struct module *module, const struct symbol *symbol, struct arena *arena,
		      struct profile_symbol *out)
{
	out->raw_name = arena_text(arena, symbol->name);
	out->name = demangle(arena, out->raw_name);
	const struct symtab *table = module ? module_table_of(module, symbol) : NULL;
	if (!table)
		return;
	const struct symtab_entry *entry = symtab_entry_at(table, symbol->address);
	out->is_global = entry->source == SOURCE_GLOBAL;
	out->source_file = arena_text(arena, symtab_source_file(table, entry));
	AUTO_VECTOR struct strings raw_names = symtab_aliases(table, entry);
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
