/* likeness.h: whether two versions of one field stand for the same thing. */
#pragma once

#include "resolver/references/fields.h"

enum likeness {
	LIKENESS_SAME,
	LIKENESS_UNKNOWN,
	LIKENESS_DIFFERENT,
};

/* Appends what tells the place's function or variable from others, in any build. */
void place_write_name(const struct code_place *place, struct buffer *out);

/* Places within the function count as the same, and so do jump tables: they shift when an instruction is added. */
enum likeness address_fields_compare(const struct address_field *a, const struct address_field *b);
/* For two versions that have each instruction at the same offset, so that those must be equal too. */
enum likeness address_fields_compare_in_place(const struct address_field *a, const struct address_field *b);
