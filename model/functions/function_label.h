/* function_label.h: what a function is called in text for people. */
#pragma once

#include "model/profile.h"

/*
 * "flush", "log.c:flush" with a file, or "min (or max, and 2 more)" for folded code. Aliases that only decorate the
 * name, as __libc_malloc does, are left out. It may be `name` itself.
 */
const char *function_label(struct arena *arena, const char *source_file, const char *name, struct aliases aliases);

/* For a row in which clones add up. */
const char *name_without_suffixes(struct arena *arena, const char *name);

struct listed_function {
	const char *binary, *name;
	const char **source_file; /* Where its row keeps that. */
};
struct listed_functions VECTOR_OF(struct listed_function);

/* Sets to NULL the files of those that have no namesake in a binary of the same file name. It clears the list. */
void drop_needless_files(struct listed_functions *list);
