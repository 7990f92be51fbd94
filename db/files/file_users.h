/* file_users.h: the names of files in the store, and the runs and jobs that need them. */
#pragma once

#include "base/arena.h"
#include "base/sha256.h"

struct db;

struct file_users {
	struct sha256 hash;
	const char *role, *name;   /* As a manifest lists the file. NULL for one that was uploaded by itself. */
	int64_t packed_recordings; /* How many it holds, if it is a pack. `name` is then the first one's. */
	const char *build_id;	   /* NULL unless the index of build ids has the file. */
	VECTOR(struct using_run {
		int64_t id;
		const char *machine, *order;
	}) runs;
	VECTOR(int64_t) jobs;
};

/* The files are sorted by name, and their runs and jobs by id. A zeroed list is empty. */
struct file_users_list {
	VECTOR(struct file_users) files;
	struct arena arena;
};

/* Fills an empty list. */
MUST_USE struct error *file_users_load(struct db *db, struct hashes hashes, struct file_users_list *out);
void file_users_list_clear(struct file_users_list *list);
