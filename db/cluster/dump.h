/* dump.h: the whole database to a file and back, through pg_dump and pg_restore. */
#pragma once

#include "db/pg/db.h"

MUST_USE struct error *dump_write(struct db *db, const char *path);
/* Into a database that holds no runs, jobs or tokens: ERR_CONFLICT otherwise. It then brings the schema up to date. */
MUST_USE struct error *dump_restore(struct db *db, const char *path);
