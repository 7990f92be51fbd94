/* client.h: runs psql, pg_dump or pg_restore on our database. The password stays off the command line. */
#pragma once

#include "base/vector.h"
#include "db/db.h"

/* With our standard streams. ERR_SYSTEM if it fails, by when it has said why. */
MUST_USE struct error *client_run(struct db *db, const char *program, struct strings words);
/* The same in place of this process, so it returns only with an error. */
MUST_USE struct error *client_exec(struct db *db, const char *program, struct strings words);
