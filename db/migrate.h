/* migrate.h: applies the files of db/migrations that the database has not seen. */
#pragma once

#include "base/vector.h"
#include "db/pg/db.h"

/* Under a lock, and in parts that survive an interruption. Refuses a schema that a newer program made. Appends their
 * names to `applied`, or NULL. */
MUST_USE struct error *db_migrate(struct db *db, struct strings *applied);
/* Whether there is nothing to apply. */
MUST_USE struct error *db_is_current(struct db *db, bool *out);
/* Drops all that the migrations made, and leaves the database's other tables alone. */
MUST_USE struct error *db_drop_schema(struct db *db);
