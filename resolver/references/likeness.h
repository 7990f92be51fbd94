/* likeness.h: whether two versions of one field stand for the same thing. */
#pragma once

#include "resolver/references/fields.h"

enum likeness {
	LIKENESS_SAME,
	LIKENESS_UNKNOWN,
	LIKENESS_DIFFERENT,
};

/* Two places within the function count as the same. */
enum likeness address_fields_compare(const struct address_field *a, const struct address_field *b);
