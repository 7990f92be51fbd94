/* elf_functions.h: the symbols of an ELF file that name its code. */
#pragma once

#include "model/code.h"
#include "resolver/symbols/elf_file.h"
#include "resolver/symbols/symtab.h"

/* ARM's $a, $t, $d and $x. */
struct mapping_symbol {
	struct elf_address address;
	enum code_mode mode;
};

struct mapping_symbols VECTOR_OF(struct mapping_symbol);

/*
 * Adds those of one symbol table, with `shift` added to their addresses. An entry's tag says that it is Thumb code.
 * `table` and `mapping_symbols` may be NULL.
 */
void elf_functions_read(const struct elf_file *file, const struct elf_section *table, uint64_t shift,
			struct symtab *functions, struct mapping_symbols *mapping_symbols);

/* How many names its .symtab has for code. Stripping a file, wholly or partly, lowers it. */
size_t elf_functions_count(const struct elf_file *file);
/* Whether `fuller` has every such name of `file`, at the same address once `shift` is added. */
bool elf_functions_include(const struct elf_file *fuller, const struct elf_file *file, uint64_t shift);
