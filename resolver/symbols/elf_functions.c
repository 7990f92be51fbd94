#include "resolver/symbols/elf_functions.h"

#include <ctype.h>

#include "base/file.h"
#include "base/names.h"

/* False unless the symbol is one of ARM's mapping symbols. */
static bool read_mapping_symbol(const struct elf_file *file, const char *name, enum code_mode *mode)
{
	uint16_t machine = file->header.e_machine;
	if ((machine != EM_ARM && machine != EM_AARCH64) || name[0] != '$' || !name[1] || !strchr("atdx", name[1]) ||
	    (name[2] && name[2] != '.'))
		return false;
	*mode = name[1] == 'a' ? CODE_ARM : name[1] == 't' ? CODE_THUMB : name[1] == 'x' ? CODE_AARCH64 : CODE_DATA;
	return true;
}

/* False for a label that marks a range, or is the assembler's own. */
static bool names_code(const struct elf_file *file, const struct elf_symbol *symbol)
{
	enum code_mode mode;
	if (symbol->type != STT_NOTYPE)
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
	return *symbol->name && !text_after(symbol->name, ".L") &&
	       !(file->header.e_machine == EM_RISCV && symbol->name[0] == '$') &&
	       !read_mapping_symbol(file, symbol->name, &mode);
}

/* NULL unless the symbol's section holds code. */
static const struct elf_section *code_section_of(const struct elf_file *file, const struct elf_symbol *symbol)
{
	const struct elf_section *home =
		symbol->section < SHN_LORESERVE ? elf_section_numbered(file, symbol->section) : NULL;
	return home && home->header.sh_flags & SHF_EXECINSTR ? home : NULL;
}

/* The `source` of the local symbols that follow an STT_FILE symbol of this name. */
static uint32_t source_named(struct symtab *functions, const char *path, bool is_last)
{
	const char *name = path_name(path), *ending = strrchr(name, '.');
	/* Global symbols that the linker made local follow a nameless file with GNU ld, and the last file with gold. */
	if ((!*name && is_last) || text_equal(name, "crtstuff.c"))
		return SOURCE_GLOBAL;
	/* Objects, the units of link-time optimization and those of Rust have no names, or none that last. */
	bool is_source = ending && isalpha((unsigned char)ending[1]) && !text_equal(ending, ".o");
	return is_source ? symtab_add_source(functions, name) : SOURCE_UNKNOWN;
}

static bool is_last_file(const struct elf_file *file, const struct elf_section *table, size_t index)
{
	struct elf_symbol symbol;
	while (elf_symbol_at(file, table, ++index, &symbol) && symbol.binding == STB_LOCAL)
		if (symbol.type == STT_FILE)
			return false;
	return true;
}

void elf_functions_read(const struct elf_file *file, const struct elf_section *table, uint64_t shift,
			struct symtab *functions, struct mapping_symbols *mapping_symbols)
{
	struct elf_symbol symbol;
	uint32_t source = SOURCE_UNKNOWN;
	for (size_t i = 1; elf_symbol_at(file, table, i, &symbol); i++) {
		if (symbol.type == STT_FILE)
			source = source_named(functions, symbol.name, !*symbol.name && is_last_file(file, table, i));
		const struct elf_section *home = code_section_of(file, &symbol);
		enum code_mode mode;
		if (home && mapping_symbols && symbol.type == STT_NOTYPE &&
		    read_mapping_symbol(file, symbol.name, &mode))
			vector_push(mapping_symbols,
				    (struct mapping_symbol){ .address = { symbol.value + shift }, .mode = mode });
		if (!home || (symbol.type != STT_OBJECT && !names_code(file, &symbol)))
			continue;
		bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
		bool is_thumb = is_function && file->header.e_machine == EM_ARM && symbol.value & 1;
		struct elf_address address = { symbol.value - is_thumb };
		uint64_t into = elf_address_distance(elf_section_address(home), address);
		if (into >= home->header.sh_size)
			continue;
		enum symbol_rank rank = symbol.binding == STB_LOCAL  ? RANK_LOCAL
					: symbol.binding == STB_WEAK ? RANK_WEAK
								     : RANK_GLOBAL;
		bool is_static = symbol.binding == STB_LOCAL && symbol.visibility == STV_DEFAULT;
		*symtab_add(functions) = (struct symtab_entry){
			.name = symbol.type == STT_OBJECT ? NULL : symbol.name,
			.address = elf_address_plus(address, shift),
			.size = symbol.size ?: home->header.sh_size - into,
			.source = is_static ? source : SOURCE_GLOBAL,
			.unsized = !symbol.size,
			.rank = is_function ? rank : RANK_LABEL,
			.tag = is_thumb,
		};
	}
}

/* Counts the names, and adds each to `set` with its shifted address, if that is not NULL. */
static size_t list_names(const struct elf_file *file, uint64_t shift, struct names *set)
{
	const struct elf_section *table = elf_section_of_type(file, SHT_SYMTAB);
	struct elf_symbol symbol;
	size_t count = 0;
	for (size_t i = 1; elf_symbol_at(file, table, i, &symbol); i++) {
		if (!code_section_of(file, &symbol) || !names_code(file, &symbol))
			continue;
		count++;
		AUTO_FREE char *entry = set ? xasprintf("%" PRIx64 " %s", symbol.value + shift, symbol.name) : NULL;
		if (set)
			names_add(set, entry);
	}
	return count;
}

size_t elf_functions_count(const struct elf_file *file)
{
	return list_names(file, 0, NULL);
}

bool elf_functions_include(const struct elf_file *fuller, const struct elf_file *file, uint64_t shift)
{
	AUTO_NAMES both = { 0 };
	list_names(fuller, shift, &both);
	size_t in_fuller = both.list.count;
	list_names(file, 0, &both);
	return both.list.count == in_fuller;
}
