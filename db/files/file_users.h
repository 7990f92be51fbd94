/* file_users.h: what files of the store are called, and all that needs them. */
#pragma once

#include "base/sha256.h"

struct db;

/*
 * By name: [{"hash", "role", "name", "build_id", "runs": [{"id", "machine", "order"}], "jobs"}]. The role and the name
 * are those in a manifest, or null for a file that came by itself.
 */
MUST_USE struct error *file_users_list(struct db *db, struct hashes hashes, json_t **out);
