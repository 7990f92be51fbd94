/* simpleperf.h: the features that simpleperf adds: symbol tables and event names. */
#pragma once

#include "base/names.h"
#include "resolver/perf/events.h"
#include "resolver/perf/maps.h"

enum embedded_type { EMBEDDED_KERNEL, EMBEDDED_MODULE, EMBEDDED_ELF, EMBEDDED_DEX, EMBEDDED_SYMBOL_MAP };

struct embedded_table {
	uint64_t type;
	struct elf_address lowest_address; /* Of the file's code. */
	struct file_offset lowest_offset;  /* Where that is in the file; all ones if unknown. */
	struct symtab *symbols;
};

/* Zeroed, it is empty. */
struct embedded_tables {
	struct names paths;
	VECTOR(struct embedded_table) list; /* Numbered like `paths`. */
};

MUST_USE struct error *simpleperf_read_files(struct embedded_tables *tables, struct cursor body);
MUST_USE struct error *simpleperf_read_files2(struct embedded_tables *tables, struct cursor body);
MUST_USE struct error *simpleperf_read_event_names(struct events *events, struct arena *arena, struct cursor body);

/* NULL if there is none. */
const struct embedded_table *embedded_table_of(const struct embedded_tables *tables, const char *path);
/* What to look up in the table for an address in one of its file's maps. */
struct elf_address embedded_table_address(const struct embedded_table *table, const struct mapped_file *file,
					  const struct map *map, struct runtime_address address);
void embedded_tables_clear(struct embedded_tables *tables);
