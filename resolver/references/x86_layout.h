/* x86_layout.h: the length of an x86 instruction and where its operands are, without loading a disassembler. */
#pragma once

#include "base/cursor.h"

/* A little-endian number within the instruction. Its size is 0 if there is none. */
struct x86_field {
	size_t offset, size;
	bool is_relative; /* It is a distance from the instruction's end. */
};

struct x86_layout {
	size_t length;
	struct x86_field displacement, immediate; /* The address of a `mov` to or from the accumulator is the former. */
	uint8_t map, opcode, modrm;		  /* The map is 0, or 1 to 3 for 0f, 0f 38 and 0f 3a. */

	/* Of the operand in memory. The base is without its REX bit. */
	bool has_base, has_index, has_segment;
	uint8_t base;

	/* Of a vector instruction. */
	uint8_t vector_prefix, vector_size; /* 0, 0x66, 0xf2 or 0xf3, and bytes. */
	bool is_wide, broadcasts;
};

/* False if the bytes do not start with a whole instruction. */
bool x86_layout_of(struct bytes bytes, bool is_64, struct x86_layout *out);
