/* x86_layout.h: the length of an x86-64 instruction and where its operands are, without loading a disassembler. */
#pragma once

#include "base/cursor.h"

/* A little-endian number within the instruction. Its size is 0 if there is none. */
struct x86_field {
	size_t offset, size;
	bool is_relative; /* It is a distance from the instruction's end. */
};

struct x86_layout {
	size_t length;
	struct x86_field displacement, immediate;
};

/* False if the bytes do not start with a whole instruction. */
bool x86_layout_of(struct bytes bytes, struct x86_layout *out);
