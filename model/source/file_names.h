/*
 * file_names.h: short names for the source files of two builds, which were perhaps made in different folders. A
 * file's name is the shortest end of its path that no other file of either side has. Equal names mean the same file.
 */
#pragma once

#include "base/names.h"
#include "model/pairing.h"

/* A zeroed one is empty. */
struct file_names {
	struct names paths[SIDES]; /* As given. */
	size_t *numbers[SIDES];	   /* For each of those, its number among `names`. */
	struct names names;
};

void file_names_add(struct file_names *files, enum side side, const char *path);
/* Call it once, between adding paths and asking for them. */
void file_names_finish(struct file_names *files);
/* False if that path was not added. */
bool file_names_find(const struct file_names *files, enum side side, const char *path, size_t *number);
void file_names_clear(struct file_names *files);

/* Without "." and "..", and without a leading slash, so that it leads out of no folder. The caller frees it. */
char *source_path_normalise(const char *path);
/* It belongs to the system or to a language's library, and so not to the project. */
bool source_is_of_system(const char *path);
