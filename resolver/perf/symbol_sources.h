/* symbol_sources.h: for each file that a recording mapped, where its symbols come from. Each is opened on first use. */
#pragma once

#include "resolver/perf/address_counts.h"
#include "resolver/resolve.h"

struct symbol_source {
	const struct mapped_file *file;
	const struct module *module; /* NULL where none may be used, and then `reason` says why. */
	const struct module *opened; /* The same, even where it may not be used. */
	enum unresolved_reason reason;
	const struct elf_file *binary;	    /* For a MODULE_FILE that was found. */
	const struct embedded_table *table; /* May be NULL. */
	struct build_id build_id;
	uint64_t offset_shift; /* From the offsets in its maps to those in the file that was found. */
	bool is_unproven;      /* Nothing proves that this is the file that ran. */
	bool has_changed;      /* The file that was found is not, by its inode or its times. */
	bool has_moved_text;   /* Anonymous code was credited to it. */
	bool is_open, is_noted;
};

struct symbol_sources {
	struct reader *reader;
	struct recording_place recording;
	struct recording_origin origin;
	const struct finder *finder;
	struct module_cache *cache;
	struct symbol_source *list; /* Numbered like the reader's files. */
	size_t count;
	VECTOR(struct symbol_map { uint32_t pid, map; }) symbol_maps;
	VECTOR(uint32_t) to_open; /* The files that are noted and not yet open. */
	size_t noted_nodes;
};

/* Call it after the first pass. */
void symbol_sources_init(struct symbol_sources *sources, struct reader *reader, const char *path,
			 const struct finder *finder, struct module_cache *cache);
void symbol_sources_clear(struct symbol_sources *sources);

/* Notes the files that the nodes lie in. A node without a map gets its process's simpleperf symbol map, if any. */
void symbol_sources_note_used(struct symbol_sources *sources, struct address_counts *counts);
/* Opens the noted files, on all cores. Lookups in them may then be made on any thread. */
void symbol_sources_open_used(struct symbol_sources *sources);
/* For one thread at a time, unless it is open. */
const struct symbol_source *symbol_source_of_map(struct symbol_sources *sources, uint32_t map);
/* False unless the map's binary was found and has code there. The address may lie outside the map. */
bool symbol_sources_elf_address(struct symbol_sources *sources, struct mapped_address at, struct elf_address *out);
void symbol_sources_locate(struct symbol_sources *sources, struct mapped_address at, struct location *out);
/* The same, but it corrects the node's map where only the symbols show whose code it is. */
void symbol_sources_locate_node(struct symbol_sources *sources, struct address_node *node, struct location *out);
