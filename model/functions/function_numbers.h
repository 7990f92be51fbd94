/*
 * function_numbers.h: numbers the functions that different profiles of one build list. There, a function is its
 * symbol_function_name() and, if it is static, its source file.
 */
#pragma once

#include "base/buffer.h"
#include "base/names.h"
#include "model/profile.h"

/* A zeroed value is empty. */
struct function_numbers {
	struct names keys;
	VECTOR(size_t) numbers; /* By key. */
	size_t count;
	struct buffer key;
};

/*
 * From 0, in the order in which they are first seen. `scope` tells binaries apart.
 */
size_t function_number(struct function_numbers *all, const char *scope, const struct profile_symbol *symbol);
void function_numbers_clear(struct function_numbers *all);
#define AUTO_FUNCTION_NUMBERS __attribute__((cleanup(function_numbers_clear))) struct function_numbers
