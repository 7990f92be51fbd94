/* data_sums.h: checksums of read-only data that stay the same when the addresses in it move. */
#pragma once

#include "resolver/references/extents.h"

/* Never 0, which stands for an unknown one, unless `before` is and there are no bytes. */
uint32_t checksum_after(uint32_t before, struct bytes bytes);
uint32_t checksum_join(uint32_t before, uint32_t next);

/*
 * Without the zeros at the end, which may be a linker's padding, and anything beyond the section. Long data is summed
 * once for each image. An address in the data counts as a name or as a text: the contents of another table that it
 * leads to are left out.
 */
struct place_contents data_sum(const struct describer *describer, struct extent extent);

/* The same for a text with its terminator, no part of which is taken for an address. */
uint32_t data_sum_text(struct bytes text);

/* The checksum of the texts that a table of clang's lists by their distances from it. 0 if it is no such table. */
uint32_t data_sum_relative_texts(struct image *image, const struct elf_section *section, uint64_t start, size_t size);
