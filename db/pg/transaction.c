/* transaction.c: transactions, and savepoints for those inside another. */
#include "base/alloc.h"
#include "db/pg/connection.h"

struct transaction {
	struct db *db;
};

static struct error *begin(struct db *db, const char *sql, struct transaction **out)
{
	TRY(db_script(db, db->depth ? "SAVEPOINT inner_part" : sql));
	db->depth++;
	*out = NEW(struct transaction);
	(*out)->db = db;
	return NULL;
}

struct error *db_begin(struct db *db, struct transaction **out)
{
	return begin(db, "BEGIN", out);
}

struct error *db_begin_snapshot(struct db *db, struct transaction **out)
{
	return begin(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", out);
}

static struct error *end(struct transaction *transaction, const char *outermost, const char *inner)
{
	struct db *db = transaction->db;
	assert(db->depth > 0);
	free(transaction);
	struct error *err = db_script(db, db->depth == 1 ? outermost : inner);
	db->depth--;
	return err;
}

struct error *db_commit(struct transaction *transaction)
{
	/* After a failed statement, COMMIT would roll back and report success. */
	if (PQtransactionStatus(transaction->db->conn) == PQTRANS_INERROR) {
		db_rollback(transaction);
		return error_new(ERR_SYSTEM, "database: cannot commit after a failed statement");
	}
	return end(transaction, "COMMIT", "RELEASE inner_part");
}

void db_rollback(struct transaction *transaction)
{
	if (!transaction)
		return;
	struct db *db = transaction->db;
	SCOPED(error) err = end(transaction, "ROLLBACK", "ROLLBACK TO inner_part; RELEASE inner_part");
	if (err)
		connection_drop(db);
}
