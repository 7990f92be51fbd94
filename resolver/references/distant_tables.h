/* distant_tables.h: the read-only tables that a function may use through an address that lies outside them. */
#pragma once

#include "resolver/references/contents.h"

/*
 * A table that is walked backwards is known by its end, and the address of "table[letter - 'a']" lies far in front of
 * it. Gives a checksum of the tables that may be meant, or 0 if there are none.
 */
uint32_t distant_tables_sum(const struct describer *describer, struct data_use use);

/* Whether it is indexed, and lies where the program has no data: in front of its constants, in headers or in code. */
bool is_in_front_of_constants(const struct elf_file *binary, struct data_use use);
