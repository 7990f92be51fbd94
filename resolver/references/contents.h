/* contents.h: which read-only data a function may use through an address, and what is in it. */
#pragma once

#include "resolver/references/binary_data.h"
#include "resolver/references/fields.h"

struct data_use {
	uint64_t address;
	enum field_access access;
	/* On ARM and RISC-V, gcc reaches all of a file's constants from the first one's address, a "section anchor". */
	bool may_be_anchor;
};

/*
 * Sets the contents of a named or an unnamed place, if it is read-only, and turns it into a jump table if it is one.
 * True if the function surely uses the data that the outline covers. Linking again does not change that answer.
 */
bool contents_describe(struct describer *describer, struct data_use use, struct code_place *place);
