/* source_lines.h: source lines by address, from the DWARF of a module's binary or debug file. */
#pragma once

#include "resolver/module.h"

struct source_line {
	const char *file; /* Lives as long as the module. NULL if unknown. */
	uint32_t line;
};

/* `address` is an ELF address. The first call on a module loads its DWARF. Threads take turns. */
struct source_line module_source_line(const struct module *module, uint64_t address);
