/* commit_writer.h: for teaching.c. Cuts new commits into lines, and writes their rows. */
#pragma once

#include "model/commit.h"

struct db;

/*
 * Numbers them from `first_id`. They are sorted by commits_sort(), and none is stored or is a stored commit's parent.
 * Call it under lock_commits().
 */
MUST_USE struct error *commits_write(struct db *db, struct commits commits, int64_t first_id);
