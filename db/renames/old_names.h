/* old_names.h: what becomes of a name from before a rename, when a new run or a stored manifest has it. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "model/run.h"

struct db;

/* From tests' old names to their present ones. A zeroed map is empty. */
struct name_map {
	struct names old;
	struct strings present; /* Numbered like `old`. */
};

/* The present name, which lives as long as the map, or else `name` itself. */
const char *name_map_apply(const struct name_map *map, const char *name);
void name_map_clear(struct name_map *map);

#define AUTO_NAME_MAP __attribute__((cleanup(name_map_clear))) struct name_map

/* The renames since the run was stored, for reading its manifest. */
MUST_USE struct error *old_names_since_run(struct db *db, int64_t run, struct name_map *out);

/*
 * For a run that is about to be stored, under lock_for_writing(): adds those of its tests that are to be stored under
 * their present names. A run that has both names shows that they are two tests, so they stay apart, and unless it is a
 * patch run, they do so from now on. *warning, in the run's arena, tells the sender of all that, and of a machine that
 * has been renamed. It is NULL if there is nothing to tell.
 */
MUST_USE struct error *old_names_in_run(struct db *db, int64_t suite_id, struct run *run, struct name_map *out,
					const char **warning);

/* From now on, results under this name are those of a test of that name. */
MUST_USE struct error *old_name_release(struct db *db, int64_t suite_id, const char *name);
