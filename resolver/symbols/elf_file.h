/* elf_file.h: one ELF file of either class and byte order. Read-only once open: threads may share it. */
#pragma once

#include <gelf.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vector.h"
#include "model/build_id.h"
#include "resolver/symbols/addresses.h"

struct elf_section {
	const char *name; /* Empty if it has none. */
	GElf_Shdr header;
	struct bytes bytes; /* Empty for SHT_NOBITS, and for a section that leaves the file. */
	size_t entry_count; /* Of a table of symbols or relocations. */
	Elf_Data *entries;  /* In our byte order. */
	struct bytes symbol_names;
	struct buffer expanded; /* What `bytes` refers to, in a compressed table of symbols or of their names. */
};

struct elf_file {
	struct bytes bytes;
	GElf_Ehdr header;
	bool is_64, swap; /* `swap` is what a cursor over its bytes needs. */
	struct build_id build_id;
	VECTOR(GElf_Phdr) segments;	     /* PT_LOAD only. */
	VECTOR(struct elf_section) sections; /* By index. */

	struct mapping *mapping;
	Elf *elf;
};

/* ERR_INPUT if it is not ELF, or is cut short. */
MUST_USE struct error *elf_file_open(const char *path, struct elf_file **out);
/* The bytes must outlive it. */
MUST_USE struct error *elf_file_over(struct bytes bytes, struct elf_file **out);
void elf_file_free(struct elf_file *file);
DEFINE_DROP(elf_file, elf_file_free)

/* Each gives NULL if there is none. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, uint32_t type);

static inline const struct elf_section *elf_section_numbered(const struct elf_file *file, uint64_t index)
{
	return index < file->sections.count ? &file->sections.items[index] : NULL;
}

static inline struct elf_address elf_section_address(const struct elf_section *section)
{
	return (struct elf_address){ section->header.sh_addr };
}

/* Code or data that is loaded, other than notes such as the build id. */
static inline bool elf_section_is_content(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_ALLOC && section->header.sh_type != SHT_NOTE;
}

/* False for a separate debug file. */
bool elf_has_code(const struct elf_file *file);
/* Through the executable segment that holds the offset. */
bool elf_address_of_offset(const struct elf_file *file, struct file_offset offset, struct elf_address *address);
/* From the address to the end of its segment's bytes in the file; empty if there are none. */
struct bytes elf_bytes_at(const struct elf_file *file, struct elf_address address);

struct elf_symbol {
	const char *name;
	uint64_t value, size; /* The value keeps its Thumb bit. */
	uint8_t type, binding, visibility;
	uint16_t section;
};

/* `strings` ends in a zero. Empty if the offset lies outside. */
static inline const char *elf_string_at(struct bytes strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.data + offset : "";
}

/*
 * From a SHT_SYMTAB or SHT_DYNSYM section, which may be NULL. False past its end. Inline, since reading libc's symbols
 * is much of the time for a small recording.
 */
static inline bool elf_symbol_at(const struct elf_file *file, const struct elf_section *table, size_t index,
				 struct elf_symbol *out)
{
	if (!table || index >= table->entry_count || table->entries->d_type != ELF_T_SYM)
		return false;
	GElf_Sym symbol;
	if (file->is_64)
		memcpy(&symbol, (const char *)table->entries->d_buf + index * sizeof symbol, sizeof symbol);
	else if (!gelf_getsym(table->entries, (int)index, &symbol))
		return false;
	out->name = elf_string_at(table->symbol_names, symbol.st_name);
	out->value = symbol.st_value;
	out->size = symbol.st_size;
	out->type = GELF_ST_TYPE(symbol.st_info);
	out->binding = GELF_ST_BIND(symbol.st_info);
	out->visibility = GELF_ST_VISIBILITY(symbol.st_other);
	out->section = symbol.st_shndx;
	return true;
}

struct elf_relocation {
	struct elf_address address;
	uint32_t type, symbol; /* The symbol is in the section that the table's sh_link names. */
	int64_t addend;	       /* For SHT_REL, the word at the address. */
};

/* From a SHT_REL or SHT_RELA section. False past its end, and for any other section. */
bool elf_relocation_at(const struct elf_file *file, const struct elf_section *table, size_t index,
		       struct elf_relocation *out);
