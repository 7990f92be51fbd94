/* symtab.h: which of a set of named ranges covers an address. */
#pragma once

#include "base/util.h"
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

struct symtab_entry {
	const char *name; /* Not copied, and not read before a lookup needs it. NULL marks the end of a label. */
	struct elf_address address;
	/*
	 * With `unsized`, this is only a limit: the symbol ends at the next one if that comes sooner, and is ignored
	 * inside a sized one.
	 */
	uint64_t size;
	bool unsized;
	uint8_t rank; /* An enum symbol_rank. */
	uint8_t tag;  /* The caller's own. */
};

struct symtab; /* Read-only once finished: threads may share it. */

/* `expected` is a hint of how many entries will come. */
struct symtab *symtab_new(size_t expected);
/* In any order. */
void symtab_add(struct symtab *tab, struct symtab_entry entry);
void symtab_finish(struct symtab *tab);
void symtab_free(struct symtab *tab);
DEFINE_DROP(symtab, symtab_free)

/* False in a gap. Of nested symbols the innermost wins, and aliases always give the same name. `tab` may be NULL. */
bool symtab_find(const struct symtab *tab, struct elf_address address, struct symbol *out);
/* The entry that names the symbol which starts at `address`, or NULL. */
const struct symtab_entry *symtab_entry_at(const struct symtab *tab, struct elf_address address);
