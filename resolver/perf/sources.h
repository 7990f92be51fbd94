/* sources.h: for each file that a recording mapped, where its symbols come from. Each is opened on first use. */
#pragma once

#include "resolver/perf/address_counts.h"
#include "resolver/resolve.h"

struct source {
	const struct mapped_file *file;
	const struct module *module; /* NULL where none may be used, and then `reason` says why. */
	enum unresolved_reason reason;
	const struct embedded_table *table; /* May be NULL. */
	struct build_id build_id;
	bool is_open;
};

struct sources {
	struct reader *reader;
	struct recording_place place;
	const struct finder *finder;
	struct module_cache *cache;
	struct source *list; /* Numbered like the reader's files. */
	VECTOR(struct symbol_map { uint32_t pid, map; }) symbol_maps;
};

/* Call it after the first reading. */
void sources_init(struct sources *sources, struct reader *reader, const char *path, const struct finder *finder,
		  struct module_cache *cache);
void sources_clear(struct sources *sources);

/* Opens, on all cores, what the tallies' nodes lie in. Lookups in those may then be made on any thread. */
void sources_open_used(struct sources *sources, struct address_counts *lanes, size_t count);
/* For one thread at a time, unless it is open. */
const struct source *source_of_map(struct sources *sources, uint32_t map);
struct location sources_locate(struct sources *sources, struct place place);
