/* query.c: statements and COPY. */
#include "db/pg/connection.h"
#include "db/pg/query_log.h"

enum { TEXT_FORMAT, BINARY_FORMAT };
enum { MOST_ARGS = 32, COPY_PIECE = 64 << 10 };

/* The parameters as the four arrays that PQexecParams() takes. */
struct parameters {
	Oid types[MOST_ARGS];
	const char *values[MOST_ARGS];
	int lengths[MOST_ARGS], formats[MOST_ARGS];
};

static void encode(struct db_args args, struct buffer *space, struct parameters *out)
{
	assert(args.count <= MOST_ARGS);
	size_t starts[MOST_ARGS];
	for (size_t i = 0; i < args.count; i++) {
		struct db_value value = args.items[i];
		/* JSON is sent as text without a type, so that the server can take it as json or as jsonb. */
		bool is_json = db_value_oid(value) == DB_JSON;
		out->types[i] = is_json ? 0 : db_value_oid(value);
		out->formats[i] = is_json ? TEXT_FORMAT : BINARY_FORMAT;
		starts[i] = space->size;
		if (!value.is_null)
			db_value_write(value, space);
		out->lengths[i] = (int)(space->size - starts[i]);
		buffer_add_byte(space, '\0');
	}
	for (size_t i = 0; i < args.count; i++)
		out->values[i] = args.items[i].is_null ? NULL : (const char *)space->data + starts[i];
}

/* Takes over the result. `out` may be NULL. */
static struct error *accept_result(struct db *db, PGresult *result, struct rows **out)
{
	SCOPED(rows) rows = (struct rows *)result;
	TRY(connection_check(db, result));
	if (out)
		*out = TAKE(rows);
	return NULL;
}

struct error *db_query(struct db *db, const char *sql, struct db_args args, struct rows **out)
{
	if (args.count > MOST_ARGS)
		return error_new(ERR_SYSTEM, "a statement has more than %d parameters", MOST_ARGS);
	TRY(connection_ready(db));
	AUTO_BUFFER space = { 0 };
	struct parameters p;
	encode(args, &space, &p);
	PGresult *result =
		PQexecParams(db->conn, sql, (int)args.count, p.types, p.values, p.lengths, p.formats, BINARY_FORMAT);
	query_log_add(db, &(struct sent_query){ sql, args.count, p.types, p.values, p.lengths, p.formats },
		      PQresultStatus(result) == PGRES_TUPLES_OK ? (struct rows *)result : NULL);
	return accept_result(db, result, out);
}

struct error *db_exec(struct db *db, const char *sql, struct db_args args, uint64_t *changed)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	if (changed)
		*changed = strtoull(PQcmdTuples((PGresult *)rows), NULL, 10);
	return NULL;
}

struct error *db_query_i64(struct db *db, const char *sql, struct db_args args, int64_t *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	*out = rows_count(rows) ? rows_i64(rows, 0, 0) : 0;
	return NULL;
}

struct error *db_script(struct db *db, const char *sql)
{
	TRY(connection_ready(db));
	return accept_result(db, PQexec(db->conn, sql), NULL);
}

/* In pieces, so that the server works on one while the next is sent. */
static bool send_copy(PGconn *conn, struct bytes rows)
{
	static const char header[19] = "PGCOPY\n\377\r\n", trailer[2] = { '\377', '\377' };
	bool sent = PQputCopyData(conn, header, sizeof header) == 1;
	for (size_t done = 0; sent && done < rows.size; done += COPY_PIECE)
		sent = PQputCopyData(conn, (const char *)rows.data + done, (int)MIN(rows.size - done, COPY_PIECE)) == 1;
	return sent && PQputCopyData(conn, trailer, sizeof trailer) == 1 && PQputCopyEnd(conn, NULL) == 1;
}

struct error *db_copy(struct db *db, const char *sql, struct buffer *rows)
{
	if (!rows->size)
		return NULL;
	TRY(db_script(db, sql));
	if (!send_copy(db->conn, buffer_bytes(rows))) {
		struct error *err = connection_check(db, NULL);
		connection_drop(db);
		return err;
	}
	rows->size = 0;
	struct error *err = accept_result(db, PQgetResult(db->conn), NULL);
	for (PGresult *rest; (rest = PQgetResult(db->conn));)
		PQclear(rest);
	return err;
}
