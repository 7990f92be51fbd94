/*
 * read_process.h: a child process with a database connection, which runs handlers that only read, one at a time.
 *
 * The kernel holds it to its memory budget, whichever code or library allocates, and killing it ends any computation or
 * query. So a handler needs no checks of its own, and its crash does not end the server.
 */
#pragma once

#include "db/pg/db.h"
#include "server/http.h"

struct read_budget {
	size_t memory; /* Bytes. */
	unsigned seconds;
};

struct read_process;

/* Needs child_prepare(). The process starts with the first request. The settings must outlive the process. */
struct read_process *read_process_new(const struct db_settings *settings, struct read_budget budget);
void read_process_free(struct read_process *process);

/*
 * The handler sees a copy of the request, without a body file or a context. Fills an empty response, encoded as by
 * reply_encode(). ERR_LIMIT names the budget that was passed. It also ends by interrupt_check().
 */
MUST_USE struct error *read_process_run(struct read_process *process, http_handler *handle,
					const struct http_request *request, struct http_response *response);
