#include "resolver/perf/symbol_sources.h"

#include "base/file.h"
#include "base/process/parallel.h"

/* Below this, starting a thread takes longer than it saves. */
enum { LEAST_NODES_FOR_THREADS = 4096 };

/* simpleperf names a process's generated code in a table that no map refers to. */
static void add_symbol_maps(struct symbol_sources *sources)
{
	const struct embedded_tables *tables = &sources->reader->features.tables;
	for (size_t i = 0; i < tables->list.count; i++) {
		const char *path = tables->paths.list.items[i], *pid = text_after(path_name(path), "perf-");
		if (tables->list.items[i].type == EMBEDDED_SYMBOL_MAP && pid)
			vector_push(&sources->symbol_maps,
				    (struct symbol_map){
					    .pid = (uint32_t)strtoul(pid, NULL, 10),
					    .map = maps_add_whole(&sources->reader->maps, MODULE_JIT_MAP, path) });
	}
}

static struct recorded_id recorded_id_of(const struct reader *reader, const struct mapped_file *file)
{
	struct build_id own = file->kind == MODULE_KERNEL ? reader->maps.kernel.build_id : file->build_id;
	if (own.size)
		return (struct recorded_id){ .id = own };
	struct recorded_id narrow = header_features_build_id(&reader->features, "[vdso32]");
	if (file->is_32_bit && narrow.id.size)
		return narrow;
	/* The header's ids were read from the files as they were when the recording ended. */
	struct recorded_id id = header_features_build_id(
		&reader->features, file->kind == MODULE_KERNEL ? "[kernel.kallsyms]" : file->path);
	id.is_ambiguous |= maps_was_replaced(&reader->maps, file);
	return id;
}

/* From a time in the recording to its end, or less. */
static double seconds_since(const struct reader *reader, uint64_t time)
{
	uint64_t end = MAX(reader->now, reader->maps.last_time);
	return reader->events.any_timed && time ? (double)(end - time) / 1e9 : 0;
}

void symbol_sources_init(struct symbol_sources *sources, struct reader *reader, const char *path,
			 const struct finder *finder, struct module_cache *cache)
{
	*sources = (struct symbol_sources){
		.reader = reader,
		.recording = { .path = text_equal(path, "-") ? NULL : path,
			       .written_to = reader->features.written_to,
			       .host = reader->features.host,
			       .release = reader->features.release,
			       .kernel_id = recorded_id_of(reader, &reader->maps.files.items[WHOLE_KERNEL_MAP]).id },
		.finder = finder,
		.cache = cache
	};
	sources->origin = recording_origin_of(reader->container.files.items[0],
					      seconds_since(reader, reader->maps.first_time), reader->features.host);
	add_symbol_maps(sources);
	maps_add_children(&reader->maps);
	sources->count = reader->maps.files.count;
	sources->list = xcalloc(sources->count, sizeof *sources->list);
	for (uint32_t map = GUEST_MAP; map <= HYPERVISOR_MAP; map++) {
		uint32_t file = reader->maps.list.items[map].file;
		sources->list[file] = (struct symbol_source){ .file = &reader->maps.files.items[file],
							      .reason = UNRESOLVED_NO_MAPPING,
							      .is_open = true };
	}
}

void symbol_sources_clear(struct symbol_sources *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		module_close(sources->cache, sources->list[i].opened);
	free(TAKE(sources->list));
	sources->count = 0;
	vector_clear(&sources->symbol_maps);
}

/* With a build id the code is known to be the same, and only its place is in doubt. */
static bool fits_maps(const struct maps *maps, struct symbol_source *source, bool has_build_id)
{
	const struct elf_file *binary = module_elf(source->module);
	uint64_t shift;
	switch (layout_fit(binary, source->file->widest, &shift)) {
	case LAYOUT_SAME:
		return true;
	case LAYOUT_MOVED:
		source->offset_shift = shift;
		return has_build_id;
	case LAYOUT_PART:
	case LAYOUT_MORE:
		return has_build_id || !maps_saw_loading(maps, source->file);
	default:
		return has_build_id && binary->header.e_type == ET_EXEC;
	}
}

static void check_binary(const struct maps *maps, struct symbol_source *source)
{
	enum file_match match = module_match(source->module);
	bool has_build_id = source->build_id.size;
	source->has_changed = match == MATCH_CHANGED;
	if (!module_elf(source->module) || match == MATCH_PROVEN)
		return;
	if (fits_maps(maps, source, has_build_id)) {
		source->is_unproven = !has_build_id;
	} else {
		source->module = NULL;
		source->reason = UNRESOLVED_BUILD_ID_MISMATCH;
	}
}

static void open_source(struct symbol_sources *sources, uint32_t index)
{
	const struct reader *reader = sources->reader;
	const struct mapped_file *file = &reader->maps.files.items[index];
	struct symbol_source *source = &sources->list[index];
	struct recorded_id recorded = recorded_id_of(reader, file);
	*source = (struct symbol_source){ .file = file, .reason = UNRESOLVED_BUILD_ID_MISMATCH, .is_open = true };
	if (recorded.is_ambiguous)
		return;
	source->reason = UNRESOLVED_BINARY_MISSING;
	source->build_id = recorded.id;
	source->table = embedded_table_of(&reader->features.tables,
					  file->kind == MODULE_KERNEL ? "[kernel.kallsyms]" : file->path);
	if (file->in_memory ||
	    (source->table && source->table->type >= EMBEDDED_DEX && source->table->type <= EMBEDDED_SYMBOL_MAP))
		return;

	struct module_spec spec = { .kind = file->kind,
				    .path = file->path,
				    .build_id = recorded.id,
				    .recording = sources->recording,
				    .identity = { .inode = file->inode,
						  .recording = sources->origin,
						  .seconds_before_end = seconds_since(reader, file->earliest) },
				    .start = file->start,
				    .size = file->size,
				    .must_be_32_bit = file->is_32_bit };
	if (file->kind == MODULE_KERNEL || file->kind == MODULE_KERNEL_MODULE) {
		spec.kernel = reader->maps.kernel;
		spec.kernel.build_id = sources->recording.kernel_id;
		spec.kernel.kallsyms = reader->features.kallsyms;
	}
	source->module = source->opened = module_open(sources->cache, sources->finder, &spec);
	if (file->kind == MODULE_FILE)
		check_binary(&reader->maps, source);
	if (source->module && module_elf(source->module))
		source->build_id = module_build_id(source->module);
	source->binary = source->module && file->kind == MODULE_FILE ? module_elf(source->module) : NULL;
}

const struct symbol_source *symbol_source_of_map(struct symbol_sources *sources, uint32_t map)
{
	uint32_t file = sources->reader->maps.list.items[map].file;
	if (!sources->list[file].is_open)
		open_source(sources, file);
	return &sources->list[file];
}

static void open_one(void *context, size_t index)
{
	struct symbol_sources *sources = context;
	open_source(sources, sources->to_open.items[index]);
}

static void assign_symbol_maps(const struct symbol_sources *sources, struct address_counts *counts)
{
	AUTO_FREE uint32_t *pids = address_counts_pids(counts);
	vector_for_each(node, &counts->nodes)
		vector_for_each(symbol_map, &sources->symbol_maps)
			if (node->map == NO_MAP && symbol_map->pid == pids[node - counts->nodes.items])
				node->map = symbol_map->map;
}

void symbol_sources_note_used(struct symbol_sources *sources, struct address_counts *counts)
{
	const struct maps *maps = &sources->reader->maps;
	if (sources->symbol_maps.count)
		assign_symbol_maps(sources, counts);
	sources->noted_nodes += counts->nodes.count;
	vector_for_each(node, &counts->nodes) {
		if (node->map >= maps->list.count)
			continue;
		uint32_t file = maps->list.items[node->map].file;
		if (!sources->list[file].is_noted && !sources->list[file].is_open)
			vector_push(&sources->to_open, file);
		sources->list[file].is_noted = true;
	}
}

void symbol_sources_open_used(struct symbol_sources *sources)
{
	if (sources->noted_nodes >= LEAST_NODES_FOR_THREADS)
		parallel_for(sources->to_open.count, open_one, sources);
	else
		for (size_t i = 0; i < sources->to_open.count; i++)
			open_one(sources, i);
	vector_clear(&sources->to_open);
	/* Any of the kernel's addresses may turn out to be a BPF program's. */
	if (sources->list[sources->reader->maps.list.items[WHOLE_KERNEL_MAP].file].module)
		symbol_source_of_map(sources, LISTED_BPF_MAP);
}

/* Each starts at 0, so that a program that is loaded again stays one function. */
static struct location locate_generated(const struct map *map, struct runtime_address address)
{
	return (struct location){ .address = { address.value - map->start.value },
				  .symbol = { .name = map->function, .size = map->end.value - map->start.value },
				  .reason = UNRESOLVED_NO_SYMBOL };
}

static bool address_in_binary(const struct symbol_source *source, const struct map *map, struct runtime_address address,
			      struct elf_address *out)
{
	struct mapped_range range = range_of_map(map);
	range.offset.value += source->offset_shift;
	return source->binary && layout_address(source->binary, &range, address, out);
}

bool symbol_sources_elf_address(struct symbol_sources *sources, struct mapped_address at, struct elf_address *out)
{
	return at.map != NO_MAP && address_in_binary(symbol_source_of_map(sources, at.map),
						     &sources->reader->maps.list.items[at.map], at.address, out);
}

/* This runs for each distinct address, and copying the result from call to call would take much of its time. */
void symbol_sources_locate(struct symbol_sources *sources, struct mapped_address at, struct location *out)
{
	if (at.map == NO_MAP) {
		*out = (struct location){ .reason = UNRESOLVED_NO_MAPPING };
		return;
	}
	const struct map *map = &sources->reader->maps.list.items[at.map];
	const struct symbol_source *source = symbol_source_of_map(sources, at.map);
	const struct module *module = source->module;
	struct elf_address address;
	if (address_in_binary(source, map, at.address, &address))
		module_locate(module, address, out);
	else if (source->file->in_memory && source->file->kind == MODULE_KERNEL_MODULE)
		*out = locate_generated(map, at.address);
	else if (module && source->file->kind != MODULE_FILE)
		module_locate(module, module_elf_address(module, at.address), out);
	else
		*out = (struct location){ .reason = module ? module_reason(module) : source->reason };
	if (out->symbol.name || !source->table)
		return;
	out->address = embedded_table_address(source->table, source->file, map, at.address);
	symtab_find(source->table->symbols, out->address, &out->symbol);
}

void symbol_sources_locate_node(struct symbol_sources *sources, struct address_node *node, struct location *out)
{
	struct mapped_address at = { .address = node->address, .map = node->map };
	symbol_sources_locate(sources, at, out);
	if (out->symbol.name || at.map != WHOLE_KERNEL_MAP || !symbol_source_of_map(sources, at.map)->module)
		return;
	at.map = LISTED_BPF_MAP;
	struct location program;
	symbol_sources_locate(sources, at, &program);
	if (program.symbol.name) {
		node->map = at.map;
		*out = program;
	}
}
