#include "db/pg/query_log.h"

#include "base/packing.h"
#include "base/sha256.h"
#include "base/text.h"
#include "db/pg/connection.h"

struct query_log {
	const struct db *db;
	struct query_log *outer;
	struct buffer queries;
	bool is_spoiled;
};

static _Thread_local struct query_log *present;

struct query_log *query_log_begin(const struct db *db)
{
	struct query_log *log = NEW(struct query_log);
	*log = (struct query_log){ .db = db, .outer = present };
	return present = log;
}

struct bytes query_log_queries(const struct query_log *log)
{
	return log->is_spoiled ? (struct bytes){ 0 } : buffer_bytes(&log->queries);
}

static void add_queries(const struct db *db, struct bytes queries)
{
	if (!present)
		return;
	present->is_spoiled |= db != present->db || !queries.size;
	buffer_add(&present->queries, queries.data, queries.size);
}

void query_log_free(struct query_log *log)
{
	if (!log)
		return;
	assert(log == present);
	present = log->outer;
	add_queries(log->db, query_log_queries(log));
	buffer_clear(&log->queries);
	free(log);
}

struct query_log *query_log_pause(void)
{
	return TAKE(present);
}

void query_log_resume(struct query_log **paused)
{
	present = *paused;
}

struct error *query_log_watch(struct db *db, const char *sql, struct db_args args)
{
	return present ? db_query(db, sql, args, NULL) : NULL;
}

static struct sha256 hash_of_rows(const struct rows *rows)
{
	int columns = PQnfields((const PGresult *)rows);
	AUTO_BUFFER values = { 0 };
	buffer_add_varint(&values, rows_count(rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		for (int column = 0; column < columns; column++) {
			buffer_add_byte(&values, rows_is_null(rows, row, column));
			pack_bytes(&values, rows_bytes(rows, row, column));
		}
	}
	return sha256_of(buffer_bytes(&values));
}

void query_log_add(const struct db *db, const struct sent_query *query, const struct rows *rows)
{
	AUTO_BUFFER packed = { 0 };
	if (present && rows) {
		pack_text(&packed, query->sql);
		buffer_add_varint(&packed, query->count);
		for (size_t i = 0; i < query->count; i++) {
			buffer_add_varint(&packed, query->types[i]);
			buffer_add_varint(&packed, (uint64_t)query->formats[i]);
			/* With the terminator that a value in the text format needs, and so empty only for NULL. */
			pack_bytes(&packed, (struct bytes){ (const uint8_t *)query->values[i],
							    query->values[i] ? (size_t)query->lengths[i] + 1 : 0 });
		}
		pack_text(&packed, hash_of_rows(rows).text);
	}
	add_queries(db, buffer_bytes(&packed));
}

static bool next_gives_same_rows(struct db *db, struct unpacker *in)
{
	AUTO_ARENA arena = { 0 };
	const char *sql = unpack_text(in);
	size_t count = unpack_count(in, 1);
	Oid *types = arena_alloc(&arena, count + 1, sizeof *types);
	const char **values = arena_alloc(&arena, count + 1, sizeof *values);
	int *lengths = arena_alloc(&arena, count + 1, sizeof *lengths);
	int *formats = arena_alloc(&arena, count + 1, sizeof *formats);
	for (size_t i = 0; i < count; i++) {
		types[i] = (Oid)unpack_number(in);
		formats[i] = (int)unpack_number(in);
		struct bytes value = unpack_bytes(in);
		values[i] = value.size ? (const char *)value.data : NULL;
		lengths[i] = (int)value.size - 1;
	}
	const char *hash = unpack_text(in);
	if (in->error)
		return false;
	PGresult *result = PQexecParams(db->conn, sql, (int)count, types, values, lengths, formats, true);
	SCOPED(rows) rows = (struct rows *)result;
	return PQresultStatus(result) == PGRES_TUPLES_OK && text_equal(hash, hash_of_rows(rows).text);
}

bool queries_give_same_rows(struct db *db, struct bytes queries)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(error) not_begun = db_begin_snapshot(db, &snapshot);
	struct unpacker in = { .cursor = cursor_over(queries) };
	bool are_same = !not_begun && queries.size;
	while (are_same && cursor_left(&in.cursor))
		are_same = next_gives_same_rows(db, &in);
	error_free(in.error);
	if (are_same)
		add_queries(db, queries);
	return are_same;
}
