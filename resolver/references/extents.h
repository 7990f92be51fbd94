/* extents.h: where read-only data may end, if no symbol gives its size. When in doubt, it errs on the long side. */
#pragma once

#include "resolver/references/binary_data.h"

/* The data from `start` up to `end`, which lie within the section's constant_bytes(). */
struct extent {
	const struct elf_section *section;
	uint64_t start, end;
};

static inline struct extent extent_of(const struct elf_section *section)
{
	return (struct extent){ section, section->header.sh_addr, section->header.sh_addr + section->bytes.size };
}

/* The lowest address above `after` that the code from `start` to `end` refers to, or `limit` if that is lower. */
uint64_t next_target_of_code(struct image *image, uint64_t start, uint64_t end, uint64_t after, uint64_t limit);

/*
 * Lengthens an extent up to where other data surely starts, but not beyond `limit`. Data lies in the same order as the
 * code that uses it, so only the code around the function is asked.
 */
struct extent extent_to_next_data(const struct describer *describer, struct extent extent, uint64_t limit);

/* Whether the function, or the code around it, has an address within the extent. */
bool extent_is_referred_to(const struct describer *describer, struct extent extent);

/* Widens a variable to the other statics of its file that gcc may reach from a section anchor within it. */
struct extent extent_of_anchor(struct image *image, struct extent variable, uint64_t anchor);

/* The start of the first variable above `after`, or `limit` if that is lower. */
uint64_t next_variable(struct image *image, uint64_t after, uint64_t limit);
