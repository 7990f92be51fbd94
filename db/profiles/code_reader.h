/* code_reader.h: the hits and code of stored profiles, in a few queries. For use inside a snapshot. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct db;

/* A profile that has since been deleted or resolved again gets nothing. */
MUST_USE struct error *code_load(struct db *db, const struct code_request *requests, size_t count);
