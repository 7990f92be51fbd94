/* late_symbols.h: binaries and debug files that come by themselves, by an upload or from debuginfod. */
#pragma once

#include "ingest/ingest.h"

struct added_symbols {
	size_t files; /* ELF files with a build id. Others are left out. */
	size_t runs;  /* That will be resolved again. */
};
MUST_USE struct error *late_symbols_add(const struct store *store, struct db *db, struct strings paths,
					struct added_symbols *out);

/* Asks the configured debuginfod servers for the files, and adds those that come. */
MUST_USE struct error *debuginfod_ask(const struct ingest_config *config, struct db *db, struct symbol_wants wants);
