/* database.h: the database that the global options and the environment name. */
#pragma once

#include "cli/command.h"
#include "db/db.h"

/* Both strings last as long as the process. data_dir is absolute, and is set even with --db; it may not exist yet. */
MUST_USE struct error *database_settings(const struct args *args, struct db_settings *out);
/* db_open() with those settings. */
MUST_USE struct error *database_open(const struct args *args, struct db **out);
