/* image.h: one binary with all the symbols that can be had for it. Threads may share it. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "resolver/symbols/elf_functions.h"
#include "resolver/symbols/finder.h"

struct image {
	/* Set on opening. */
	struct elf_file *binary;
	char *path; /* NULL for a binary that is no file of its own. */
	struct data_cache *data_cache;

	/* Set by image_load(). A symbol's tag says that it is Thumb code. */
	struct symtab *functions;
	bool has_symtab;			/* They are more than the exported ones. */
	struct mapping_symbols mapping_symbols; /* By address. */
	VECTOR(const struct elf_section *) plt_sections;

	/* The rest is loaded on first use, under the lock. */
	pthread_mutex_t lock;
	struct arena arena;
	const struct finder *finder;
	struct wanted debug_search;
	bool debug_searched;
	struct elf_file *debug, *mini;
	char *debug_path;
	struct buffer mini_bytes;
	_Atomic(struct symtab *) stubs;
	/* The fullest copy of a file that was partly stripped, for the addresses that `functions` does not name. */
	struct wanted fuller_search;
	struct elf_file *fuller;
	char *fuller_path;
	_Atomic(struct symtab *) fuller_functions; /* Empty if there is none. */
	_Atomic(struct unwind_tables *) unwind_tables;
	_Atomic(struct data_names *) data_names;
	struct twin_index *twins;
	struct dwarf_file *dwarf;
	_Atomic uint32_t checksum; /* See module_checksum(). */
};

/* Takes over the binary. `path` may be NULL. */
struct image *image_new(struct elf_file *binary, const char *path);
/* Reads the symbols, once. `found` is the search that led to the binary, and `finder` must outlive the image. */
void image_load(struct image *image, const struct finder *finder, const struct wanted *found);
void image_free(struct image *image);

/* By ELF address, PLT stubs included. */
bool image_find(struct image *image, struct elf_address address, struct symbol *out);
/* The same for a sampled address, which is worth a search for a fuller copy of the file if it has no sure name. */
bool image_find_sampled(struct image *image, struct elf_address address, struct symbol *out);
/* The function or stub that starts exactly there, or NULL. */
const struct symtab_entry *image_entry_at(struct image *image, struct elf_address address);
/* The address of any defined symbol, by a search through them all. */
bool image_address_of(const struct image *image, const char *name, struct elf_address *out);
/* Call it with the lock held. It searches for a debug file if need be, and reads nothing of the DWARF yet. */
struct dwarf_file *image_dwarf(struct image *image);
/* Read on first use. */
const struct data_names *image_data_names(struct image *image);
