#include "model/functions/function_numbers.h"

#include "model/identity.h"

#define NO_NUMBER SIZE_MAX
/* In place of a file. No path ends in a slash. */
#define GLOBAL ""
#define LONE_CLONE "/"

static size_t key_of(struct function_numbers *all, size_t name_length, const char *file)
{
	all->key.size = name_length;
	buffer_printf(&all->key, "\n%s", file);
	size_t key = names_add(&all->keys, buffer_text(&all->key));
	if (key == all->numbers.count)
		vector_push(&all->numbers, NO_NUMBER);
	return key;
}

/* A clone is static even where its original is global, so those two join in whichever order they come. */
size_t function_number(struct function_numbers *all, const char *scope, const struct profile_symbol *symbol)
{
	all->key.size = 0;
	buffer_printf(&all->key, "%s\n", scope);
	symbol_function_name(symbol->name, &all->key);
	size_t length = all->key.size, own = key_of(all, length, symbol->source_file ?: GLOBAL);
	assert(all->numbers.items);
	if (all->numbers.items[own] != NO_NUMBER)
		return all->numbers.items[own];
	size_t global = key_of(all, length, GLOBAL), lone_clone = key_of(all, length, LONE_CLONE);
	size_t *numbers = all->numbers.items;
	bool is_lone_clone = own != global && symbol_is_clone(symbol->name);
	numbers[own] = is_lone_clone ? numbers[global] : own == global ? numbers[lone_clone] : NO_NUMBER;
	if (numbers[own] == NO_NUMBER)
		numbers[own] = all->count++;
	if (is_lone_clone)
		numbers[lone_clone] = numbers[own];
	return numbers[own];
}

void function_numbers_clear(struct function_numbers *all)
{
	names_clear(&all->keys);
	vector_clear(&all->numbers);
	buffer_clear(&all->key);
}
