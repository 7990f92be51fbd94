/* connection.h: what the files behind db.h share. */
#pragma once

#include <libpq-fe.h>

#include "db/pg/db.h"

struct db {
	struct db_settings settings;
	struct db_opts opts;
	struct cluster *cluster; /* NULL for a server. */
	PGconn *conn;		 /* NULL while there is no connection. */
	unsigned depth;		 /* Of open transactions. */
	const char *channel;
	bool may_have_missed; /* Notifications may have been missed. */
};

/* Makes sure of a connection, which inside a transaction must still be the one that began it. */
MUST_USE struct error *connection_ready(struct db *db);
void connection_drop(struct db *db);
/* NULL if the result, which may be NULL, is a success. */
MUST_USE struct error *connection_check(const struct db *db, const PGresult *result);
