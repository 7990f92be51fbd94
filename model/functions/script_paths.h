/*
 * script_paths.h: which scripts of two profiles are the same file, although the checkout may have moved.
 *
 * Two paths pair if neither has a longer end in common with another path of the other side. Where several are equally
 * alike, they all count as one script.
 */
#pragma once

#include "base/names.h"
#include "model/binary_matching.h"

/* A zeroed value is empty. */
struct script_paths {
	struct names paths;
	VECTOR(struct script_path {
		unsigned sides; /* A bit for each side that has it. */
		size_t script;	/* After script_paths_pair(): equal for the paths of one script. */
	}) list;
};

/* Returns an index into `list`. */
size_t script_paths_add(struct script_paths *all, enum side side, const char *path);
/* Call it once, after adding them all. */
void script_paths_pair(struct script_paths *all);
void script_paths_clear(struct script_paths *all);

#define AUTO_SCRIPT_PATHS __attribute__((cleanup(script_paths_clear))) struct script_paths
