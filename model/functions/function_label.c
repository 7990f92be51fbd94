#include "model/functions/function_label.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/identity.h"

static bool decorates(const char *longer, const char *name)
{
	return *longer == '_' && !strchr(longer, '(') && strstr(longer, name + strspn(name, "_"));
}

const char *function_label(struct arena *arena, const char *source_file, const char *name, struct aliases aliases)
{
	const char *first = NULL;
	size_t count = 0;
	vector_for_each(alias, &aliases)
		if (!decorates(*alias, name) && !decorates(name, *alias) && !count++)
			first = *alias;
	const char *label = source_file ? arena_printf(arena, "%s:%s", source_file, name) : name;
	if (count > 1)
		return arena_printf(arena, "%s (or %s, and %zu more)", label, first, count - 1);
	return first ? arena_printf(arena, "%s (or %s)", label, first) : label;
}

const char *name_without_suffixes(struct arena *arena, const char *name)
{
	AUTO_BUFFER text = { 0 };
	symbol_function_name(name, &text);
	return arena_text(arena, buffer_text(&text));
}

static int compare_names(const void *left, const void *right)
{
	const struct listed_function *a = left, *b = right;
	return strcmp(a->name, b->name) ?: strcmp(path_name(a->binary), path_name(b->binary));
}

/* Nearly all names are unique, which a table of their hashes shows faster than sorting does. */
static void drop_unique(struct listed_functions *list)
{
	size_t slots = 8 * list->count + 1, kept = 0;
	AUTO_FREE uint8_t *counts = xcalloc(slots, 1);
	vector_for_each(function, list) {
		uint8_t *count = &counts[kh_str_hash_func(function->name) % slots];
		*count = *count ? 2 : 1;
	}
	vector_for_each(function, list) {
		if (counts[kh_str_hash_func(function->name) % slots] > 1)
			list->items[kept++] = *function;
		else
			*function->source_file = NULL;
	}
	list->count = kept;
}

/* "work.llvm.12" and "work.llvm.34" are namesakes to a reader. */
static void drop_stamps(struct listed_functions *list, struct arena *arena)
{
	AUTO_BUFFER text = { 0 };
	vector_for_each(function, list) {
		if (!*function->source_file || !strchr(function->name, '.') || symbol_is_clone(function->name))
			continue;
		text.size = 0;
		symbol_identity(function->name, &text);
		function->name = arena_text(arena, buffer_text(&text));
	}
}

void drop_needless_files(struct listed_functions *list)
{
	AUTO_ARENA arena = { 0 };
	drop_stamps(list, &arena);
	drop_unique(list);
	vector_sort(list, compare_names);
	for (size_t first = 0, end = 0; first < list->count; first = end) {
		bool differ = false;
		for (; end < list->count && !compare_names(&list->items[first], &list->items[end]); end++)
			differ |= !text_equal(*list->items[first].source_file, *list->items[end].source_file);
		for (size_t i = first; !differ && i < end; i++)
			*list->items[i].source_file = NULL;
	}
	vector_clear(list);
}
