/* database_option.h: the option that makes a command use a given database. It never holds a password. */
#pragma once

#include "db/pg/db.h"

/*
 * --data-dir or --db with its value, quoted for a shell. In place of a connection string that holds a secret, it
 * names $PERFLEDGER_DB. The caller frees it.
 */
char *database_option(const struct db_settings *settings);
/* Whether it does that. */
bool database_option_needs_variable(const struct db_settings *settings);
