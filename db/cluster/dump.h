/* dump.h: the whole database to a file and back, through pg_dump and pg_restore. */
#pragma once

#include "db/pg/db.h"

MUST_USE struct error *dump_write(struct db *db, const char *path);
/* Into a database that holds no runs, jobs or tokens: ERR_CONFLICT otherwise. The schema is then the dump's. */
MUST_USE struct error *dump_restore(struct db *db, const char *path);
