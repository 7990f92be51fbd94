/* connection.h: what the files behind db.h share. */
#pragma once

#include <libpq-fe.h>

#include "db/pg/db.h"

struct db {
	struct db_settings settings;
	struct db_opts opts;
	struct cluster *cluster; /* NULL unless it is the private cluster. */
	PGconn *conn;		 /* NULL while there is no connection. */
	unsigned depth;		 /* How many nested transactions are open. */
	const char *channel;
	bool may_have_missed; /* Set by each LISTEN: earlier notifications were not received. */
};

/* Reconnects if the connection was lost. Inside a transaction it never reconnects. */
MUST_USE struct error *connection_ready(struct db *db);
void connection_drop(struct db *db);
/* NULL if the result, which may be NULL, is a success. */
MUST_USE struct error *connection_check(const struct db *db, const PGresult *result);
