/*
 * suite_functions.h: which symbols of different tests, in one run, are the same function.
 *
 * They are if model/functions/function_numbers.h says so, and they are in the same binary. A file's name is
 * not enough for that, since 500 different programs may all be called "a.out". Binaries with one
 * binary_identity() are the same if they are the same build, or a shared library at one path, or the kernel's or JIT
 * code.
 */
#pragma once

#include "model/functions/function_numbers.h"

/* A zeroed value is empty. */
struct suite_functions {
	struct function_numbers functions;
	struct names binaries;
	VECTOR(size_t) groups; /* By number in `binaries`, which has a library both by its build and by its path. */
	size_t profile_count;
	struct buffer key;
};

/* Sets a number for each of the profile's symbols. Functions are numbered from 0, in the order they are first seen. */
void suite_functions_add(struct suite_functions *all, const struct profile *profile, size_t *numbers);
void suite_functions_clear(struct suite_functions *all);
