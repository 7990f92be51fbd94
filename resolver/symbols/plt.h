/* plt.h: names for PLT stubs. Each stub is decoded, and named after the relocation of the GOT slot it jumps through. */
#pragma once

#include "base/arena.h"
#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/symtab.h"

bool section_is_plt(const struct elf_section *section);
/* A finished table of "x@plt", with the names in `arena`. `functions` names the stubs of the file's own IFUNCs. */
struct symtab *plt_read(const struct elf_file *file, const struct symtab *functions, struct arena *arena);
