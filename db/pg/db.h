/*
 * db.h: one connection to PostgreSQL, for one thread at a time.
 *
 * A lost connection, a deadlock or a full disk is ERR_TRANSIENT, a duplicate key ERR_CONFLICT, and a value that the
 * server refuses ERR_INPUT. Outside a transaction, every call first reconnects if the connection has been lost.
 */
#pragma once

#include "db/pg/rows.h"
#include "db/pg/value.h"

struct db;

/* Where the database is. */
struct db_settings {
	const char *conninfo; /* A server, or NULL for the private cluster. May hold a password: never print it. */
	const char *data_dir; /* The private cluster lives below it. */
};

/* Starts the private cluster if need be, connects, and brings the schema up to date. Copies the settings. */
MUST_USE struct error *db_open(const struct db_settings *settings, struct db **out);
/* The same, but leaves the schema alone. */
MUST_USE struct error *db_connect(const struct db_settings *settings, struct db **out);

/* Zero means the default. */
struct db_opts {
	double query_seconds; /* A statement that takes longer, waits for locks included, fails with ERR_TRANSIENT. */
	/*
	 * For a process of base/process/child.h. The server cancels its query when it is killed, and it exits if libpq
	 * runs out of memory. It never starts the private cluster, which would inherit its limits.
	 */
	bool in_child;
};

MUST_USE struct error *db_connect_with(const struct db_settings *settings, const struct db_opts *opts, struct db **out);

/* For opening another connection. They live as long as db, and any thread may read them. */
const struct db_settings *db_settings_of(const struct db *db);
void db_close(struct db *db);
DEFINE_DROP(db, db_close)

/* One statement, with DB_ARGS(...) or DB_NO_ARGS. `changed`, the count of rows, may be NULL. */
MUST_USE struct error *db_exec(struct db *db, const char *sql, struct db_args args, uint64_t *changed);
MUST_USE struct error *db_query(struct db *db, const char *sql, struct db_args args, struct rows **out);
/* The first column of the first row: 0 without a row, or for NULL. It may be a boolean. */
MUST_USE struct error *db_query_i64(struct db *db, const char *sql, struct db_args args, int64_t *out);
/* Several statements without parameters. */
MUST_USE struct error *db_script(struct db *db, const char *sql);
/* `sql` is "COPY table (columns) FROM STDIN (FORMAT binary)", and `rows` was filled by db_copy_row(). Empties it. */
MUST_USE struct error *db_copy(struct db *db, const char *sql, struct buffer *rows);

/*
 * Rolled back unless committed. One that is begun inside another is a savepoint.
 *
 *	SCOPED(transaction) transaction = NULL;
 *	TRY(db_begin(db, &transaction));
 *	...
 *	return db_commit(TAKE(transaction));
 */
struct transaction;

MUST_USE struct error *db_begin(struct db *db, struct transaction **out);
/* Read-only, and all its queries see the same moment. It needs no commit. */
MUST_USE struct error *db_begin_snapshot(struct db *db, struct transaction **out);
/* Frees the transaction, whatever the outcome. */
MUST_USE struct error *db_commit(struct transaction *transaction);
void db_rollback(struct transaction *transaction);
DEFINE_DROP(transaction, db_rollback)

/* Subscribes to a channel, whose name must outlive db, also across reconnections. One channel a connection. */
MUST_USE struct error *db_listen(struct db *db, const char *channel);
/*
 * Returns on a notification that no earlier call has seen, after a reconnection, once `wake_fd` (or -1) is readable,
 * on a signal, or after `seconds`. Call it outside any transaction.
 */
MUST_USE struct error *db_wait(struct db *db, double seconds, int wake_fd);
