/* symtab.h: which of a set of named ranges covers an address. */
#pragma once

#include "base/vector.h"
#include "resolver/symbols/addresses.h"

/* Within one table or module, the address tells symbols apart. */
struct symbol {
	const char *name; /* Raw. It lives as long as the table's names do. */
	struct elf_address address;
	uint64_t size;
	bool unsized; /* Its size is only the distance to what follows. */
};

/* Among aliases, the highest rank gives the name. */
enum symbol_rank { RANK_LABEL, RANK_LOCAL, RANK_WEAK, RANK_GLOBAL };

/* An entry's `source` is one of these, or a number from symtab_add_source(). */
enum { SOURCE_UNKNOWN, SOURCE_GLOBAL, FIRST_SOURCE_FILE };

struct symtab_entry {
	const char *name; /* Not copied, and not read before a lookup needs it. NULL marks the end of a label. */
	struct elf_address address;
	/*
	 * With `unsized`, this is only a limit: the symbol ends at the next one if that comes sooner, and is ignored
	 * inside a sized one.
	 */
	uint64_t size;
	uint32_t source;
	bool unsized;
	uint8_t rank; /* An enum symbol_rank. */
	uint8_t tag;  /* The caller's own. */
};

struct symtab; /* Read-only once finished: threads may share it. */

/* `expected` is a hint of how many entries will come. */
struct symtab *symtab_new(size_t expected);
/* A zeroed entry for the caller to fill before the next call. They may come in any order. */
struct symtab_entry *symtab_add(struct symtab *tab);
/* For the `source` of the entries that are local to this file. The name is not copied. */
uint32_t symtab_add_source(struct symtab *tab, const char *file);
void symtab_finish(struct symtab *tab);
void symtab_free(struct symtab *tab);
DEFINE_DROP(symtab, symtab_free)

/* False in a gap. Of nested symbols the innermost wins, and aliases always give the same name. `tab` may be NULL. */
bool symtab_find(const struct symtab *tab, struct elf_address address, struct symbol *out);
/* The entry that names the symbol which starts at `address`, or NULL. */
const struct symtab_entry *symtab_entry_at(const struct symtab *tab, struct elf_address address);
/* For such an entry: NULL unless it is local to a known file. */
const char *symtab_source_file(const struct symtab *tab, const struct symtab_entry *entry);
/* For such an entry: the raw names of the other functions with its address and size. The caller clears the vector. */
struct strings symtab_aliases(const struct symtab *tab, const struct symtab_entry *entry);
/* All of them, by address. */
const struct symtab_entry *symtab_entries(const struct symtab *tab, size_t *count);
