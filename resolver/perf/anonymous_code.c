#include "resolver/perf/anonymous_code.h"

enum { MOST_FORKS_FOLLOWED = 16 };

static bool is_claimed(struct symbol_sources *sources, uint32_t jit_map, struct runtime_address address)
{
	const struct module *module = symbol_source_of_map(sources, jit_map)->module;
	return module && module_lists(module, module_elf_address(module, address));
}

/* A child lists what it generates itself. What it does not list, it has inherited. NO_MAP if no child claims it. */
static uint32_t claiming_child(struct symbol_sources *sources, struct runtime_address address, uint32_t pid,
			       uint32_t ancestor)
{
	const struct forked_child *child;
	for (int forks = 0; forks < MOST_FORKS_FOLLOWED && pid != ancestor; forks++, pid = child->parent) {
		child = maps_child(&sources->reader->maps, pid);
		if (!child)
			break;
		if (is_claimed(sources, child->jit_map, address))
			return child->jit_map;
	}
	return NO_MAP;
}

/* A program is never unloaded, so nothing but a copy takes the place of its code. That is not so for a library. */
static bool is_in_program(struct symbol_sources *sources, struct mapped_address at)
{
	const struct map *map = &sources->reader->maps.list.items[at.map];
	const struct symbol_source *source = symbol_source_of_map(sources, at.map);
	const struct elf_file *file = source->module ? module_elf(source->module) : NULL;
	struct elf_address address;
	if (!file)
		return map->follows_exec && at.address.value >= map->start.value && at.address.value < map->end.value;
	return (map->follows_exec || file->header.e_type == ET_EXEC || elf_section_named(file, ".interp")) &&
	       symbol_sources_elf_address(sources, at, &address);
}

struct mapped_address anonymous_code_owner(struct symbol_sources *sources, struct mapped_address at, uint32_t pid)
{
	const struct maps *maps = &sources->reader->maps;
	if (at.map >= maps->list.count || !maps->list.items[at.map].is_anonymous)
		return at;
	const struct map *map = &maps->list.items[at.map];
	uint32_t child = claiming_child(sources, at.address, pid, maps->files.items[map->file].pid);
	if (child != NO_MAP)
		return (struct mapped_address){ .address = at.address, .map = child };
	struct mapped_address in_program = { .address = at.address, .map = map->program };
	if (map->program == NO_MAP || is_claimed(sources, at.map, at.address) || !is_in_program(sources, in_program))
		return at;
	sources->list[maps->list.items[map->program].file].has_moved_text = true;
	return in_program;
}

void anonymous_code_assign(struct symbol_sources *sources, struct address_counts *counts)
{
	if (!sources->reader->maps.has_anonymous)
		return;
	AUTO_FREE uint32_t *pids = address_counts_pids(counts);
	vector_for_each(node, &counts->nodes) {
		struct mapped_address at = { .address = node->address, .map = node->map };
		node->map = anonymous_code_owner(sources, at, pids[node - counts->nodes.items]).map;
	}
}
