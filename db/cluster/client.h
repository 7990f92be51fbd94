/* client.h: runs psql, pg_dump or pg_restore on our database. The password stays off the command line. */
#pragma once

#include "base/vector.h"
#include "db/pg/db.h"

/* PostgreSQL's major version. */
MUST_USE struct error *server_version(struct db *db, int *out);

/* Runs the program at that path with our standard streams. ERR_SYSTEM if it fails; it prints the reason itself. */
MUST_USE struct error *client_run(struct db *db, const char *path, struct strings words);
/* Runs psql in place of this process, so it returns only with an error. */
MUST_USE struct error *client_exec_psql(struct db *db, struct strings words);
