/*
 * layout.h: where one file has the code that another file, or a process, has. Tools such as patchelf and prelink move
 * code within a file, or to other addresses, and keep its build id.
 */
#pragma once

#include "resolver/symbols/elf_file.h"

/*
 * What to add to an address of `other`, a debug file or a copy, to get that of the same code in `binary`. False if
 * their code does not have the same sizes, or did not move as a whole.
 */
bool layout_shift(const struct elf_file *binary, const struct elf_file *other, uint64_t *shift);

/* A stretch of a file that a process had in its memory. */
struct mapped_range {
	struct runtime_address start;
	struct file_offset offset; /* Of the byte at `start`. */
	uint64_t size;
};

enum layout_fit {
	LAYOUT_SAME,
	LAYOUT_MOVED, /* Code of the same size lies at other offsets. */
	LAYOUT_PART,  /* The range is less than a segment of code, as after mprotect(), or that code has grown. */
	LAYOUT_MORE,  /* It starts with a segment of code and goes on past it, or that code has shrunk. */
	LAYOUT_OTHER,
};

/* How the widest executable map of a file fits `file`. With LAYOUT_MOVED, *shift is what to add to its offsets. */
enum layout_fit layout_fit(const struct elf_file *file, struct mapped_range widest, uint64_t *shift);

/*
 * Converts an address through any map of the file's code. If it lies outside the range, it may be in any of the file's
 * segments, since all of them move together. False unless the file has code there.
 */
bool layout_address(const struct elf_file *file, const struct mapped_range *range, struct runtime_address address,
		    struct elf_address *out);
