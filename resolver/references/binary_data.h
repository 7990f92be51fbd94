/* binary_data.h: what lies at an address of a binary, for those who describe places and their contents. */
#pragma once

#include "resolver/jump_tables.h"
#include "resolver/symbols/data_names.h"

/* A compiler may point a little outside an array, and a linker pads between variables. */
enum { BESIDE_BYTES = 64 };
/* How far in front of its table an indexed address is looked for: 255 entries of 8 bytes. */
enum { LONGEST_BIAS = 2040 };
/* A shorter one may be chance. */
enum { SHORTEST_TEXT = 4 };
/* Bounds the work for one piece of data without a name. */
enum { LONGEST_UNNAMED = 64 << 10 };

/* The function whose addresses are being described. */
struct describer {
	struct image *image;
	const struct symbol *function;
	const struct code *code;
	bool has_jump_tables; /* They are looked for on first use. */
	struct jump_tables jump_tables;
};

/* NULL outside what is loaded. */
const struct elf_section *section_at(const struct elf_file *file, uint64_t address);
/* To the section's end. Empty unless the program cannot write to it. */
struct bytes constant_bytes(const struct elf_section *section, uint64_t address);

bool variable_at(struct image *image, uint64_t address, struct symbol *out);
struct code_place place_in(enum place_kind kind, const struct symbol *symbol, uint64_t target);
/* False unless a function or a variable covers the target, which is in that section. */
bool named_place(struct image *image, const struct elf_section *section, uint64_t target, struct code_place *out);

/* Of a text in UTF-8, with its terminator, or of its first LONGEST_UNNAMED bytes. 0 if it is no text. */
size_t text_size(struct bytes bytes);

static inline size_t pointer_size(const struct elf_file *binary)
{
	return binary->is_64 ? 8 : 4;
}

/* The bytes must hold one. */
static inline uint64_t pointer_at(const struct elf_file *binary, const uint8_t *bytes)
{
	return binary->is_64 ? load_u64(bytes, binary->swap) : load_u32(bytes, binary->swap);
}
