/* inline_frames.h: the calls that were inlined into a function, from one compilation unit's DWARF. */
#pragma once

#include "model/code.h"
#include "resolver/dwarf/die_index.h"
#include "resolver/symbols/addresses.h"

/* A unit's functions. They are listed on first use, and only as deeply as is needed. Zeroed, none are listed yet. */
struct unit_functions {
	struct die_index index;
	unsigned searches;
};

/* False if the unit describes no function at the address. */
bool unit_function_at(Dwarf_Die *unit, struct unit_functions *functions, struct elf_address address, Dwarf_Die *out);

/*
 * Fills the empty frames of `code`, which starts at `start`. Returns the innermost frame of each of its bytes, which
 * the caller frees, or NULL, with no frames, if the nesting is past all reason. The names live as long as the DWARF.
 */
uint32_t *inline_frames_read(Dwarf_Die *unit, Dwarf_Die *function, struct elf_address start, struct code *code);
