/*
 * query_log.h: the queries that some work has sent, each with a hash of its rows. Work that depends on nothing else
 * gives the same result for as long as they all give the same rows, whoever has written to the database since.
 *
 * A log takes the queries of the thread that began it.
 */
#pragma once

#include "db/pg/db.h"

struct query_log;

/* A log that is begun during another adds its queries to that one when it is freed. */
struct query_log *query_log_begin(const struct db *db);
/* Empty if they cannot vouch for the work: one failed, or went to another connection. */
struct bytes query_log_queries(const struct query_log *log);
void query_log_free(struct query_log *log);
DEFINE_DROP(query_log, query_log_free)

/* Sends them again, in one snapshot. If each gives the rows that it gave, they count as sent for the present log. */
bool queries_give_same_rows(struct db *db, struct bytes queries);

/*
 * Leaves out the queries up to the end of the scope. It is for large values that cannot change unless the rows of a
 * query that is in the log do, and the caller says which that is.
 */
#define UNLOGGED_QUERIES \
	__attribute__((cleanup(query_log_resume))) struct query_log *paused_log UNUSED = query_log_pause()
struct query_log *query_log_pause(void);
void query_log_resume(struct query_log **paused);
/* Sends a query only for the log's sake, and so only if there is one. */
MUST_USE struct error *query_log_watch(struct db *db, const char *sql, struct db_args args);

/* For query.c: a query as PQexecParams() takes it. */
struct sent_query {
	const char *sql;
	size_t count;
	const unsigned *types;
	const char *const *values;
	const int *lengths, *formats;
};

/* `rows` is NULL if it failed. */
void query_log_add(const struct db *db, const struct sent_query *query, const struct rows *rows);
