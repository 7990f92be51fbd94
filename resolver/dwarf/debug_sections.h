/* debug_sections.h: opens a file's DWARF for libdw, whatever its compression. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/vector.h"

/* Zeroed, it is closed. */
struct debug_sections {
	Dwarf *dwarf;
	Elf *elf;
	VECTOR(struct buffer) expanded;
};

/* Leaves `dwarf` NULL if the file has none that can be read. No other file is opened, then or later. */
void debug_sections_open(const char *path, struct debug_sections *out);
void debug_sections_close(struct debug_sections *sections);
