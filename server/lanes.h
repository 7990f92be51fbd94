/*
 * lanes.h: the server's capacity, divided among kinds of work so that none waits for another. Each lane has its own
 * queue, time limit and database connections, which are opened on demand. A process has one set, for all its threads.
 */
#pragma once

#include "base/process/turns.h"
#include "server/read_process.h"

enum lane {
	/* For lane_read(). */
	LANE_READS,
	LANE_METRICS,
	LANE_COMPARISONS, /* For the replies to submissions. */
	/* For lane_take(). */
	LANE_HEALTH,
	LANE_READ_TOKENS, /* Also signing in and out. */
	LANE_WRITE_TOKENS,
	LANE_SMALL_WRITES, /* Hooks, triage and retries. */
	LANE_SUBMISSIONS,
	LANE_LARGE_WRITES,
	LANE_ADMIN, /* An admin's changes, which may wait long for a moment without writers. */
	LANE_COUNT,
};

/* The settings must outlive the lanes. */
void lanes_open(const struct db_settings *settings, struct read_budget budget);
/* Once no thread uses them. Does nothing unless they are open. */
void lanes_close(void);

/* The lane for a route's handler, and the one for checking its caller's token. */
enum lane lane_of_request(const struct http_route *route, uint64_t body_size);
enum lane lane_of_token(const struct http_route *route);

/* Waits as turn_begin() does, and then runs the handler as read_process_run() does. */
MUST_USE struct error *lane_read(enum lane lane, http_handler *handle, const struct http_request *request,
				 struct http_response *response);
/* Waits as turn_begin() does, and then lends a connection. */
MUST_USE struct error *lane_take(enum lane lane, struct db **out);
/* Outside any transaction. Does nothing for NULL. */
void lane_return(enum lane lane, struct db *db);

const char *lane_name(enum lane lane);
struct turn_counts lane_count(enum lane lane);
