#include "model/functions/suite_functions.h"

#include "base/text.h"
#include "model/identity.h"

/* The group of the binary that all->key describes. If that is new, it joins `group`, or with 0 starts one. */
static size_t group_of_key(struct suite_functions *all, size_t group)
{
	size_t number = names_add(&all->binaries, buffer_text(&all->key));
	if (number == all->groups.count)
		vector_push(&all->groups, group ?: number + 1);
	assert(number < all->groups.count);
	return all->groups.items[number];
}

static void describe_build(const struct profile_binary *binary, struct buffer *out)
{
	binary_identity(binary->path, out);
	if (binary_is_kernel(binary->path) || binary_is_jit_code(binary->path))
		return;
	if (binary->checksum)
		buffer_printf(out, "/checksum/%" PRIx32, binary->checksum);
	else if (binary->build_id)
		buffer_printf(out, "/build/%s", binary->build_id);
	else
		buffer_printf(out, "/path/%s", binary->path);
}

static size_t group_of_binary(struct suite_functions *all, const struct profile_binary *binary)
{
	all->key.size = 0;
	binary_identity(binary->path, &all->key);
	bool is_library = text_ends_with(buffer_text(&all->key), ".so");
	all->key.size = 0;
	describe_build(binary, &all->key);
	size_t group = group_of_key(all, 0);
	if (!is_library)
		return group;
	all->key.size = 0;
	buffer_printf(&all->key, "/library/%s", binary->path);
	return group_of_key(all, group);
}

/* LNT's profiles name no binaries, so their functions go by name alone. But each program has a main of its own. */
static size_t group_of_own_program(struct suite_functions *all)
{
	all->key.size = 0;
	buffer_printf(&all->key, "/program/%zu", all->profile_count);
	return group_of_key(all, 0);
}

void suite_functions_add(struct suite_functions *all, const struct profile *profile, size_t *numbers)
{
	AUTO_FREE size_t *groups = xcalloc(profile->binaries.count + 1, sizeof *groups);
	for (size_t i = 0; i < profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		const struct profile_binary *binary = &profile->binaries.items[symbol->binary];
		size_t group = groups[symbol->binary] = groups[symbol->binary] ?: group_of_binary(all, binary);
		if (!*binary->path && symbol_names_are_same(symbol->name, "main"))
			group = group_of_own_program(all);
		all->key.size = 0;
		buffer_add_varint(&all->key, group);
		numbers[i] = function_number(&all->functions, buffer_text(&all->key), symbol);
	}
	all->profile_count++;
}

void suite_functions_clear(struct suite_functions *all)
{
	function_numbers_clear(&all->functions);
	names_clear(&all->binaries);
	vector_clear(&all->groups);
	buffer_clear(&all->key);
}
