#include "server/read_process.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/process/child.h"
#include "base/process/interrupt.h"
#include "server/http_pack.h"
#include "server/reply.h"

/* After SETUP, each REQUEST is answered with HEAD and BODY or with FAILURE, and then with READY or the child's end. */
enum { SETUP = CHILD_DONE + 1, REQUEST, HEAD, BODY, FAILURE, READY };

/* The server enforces the time limit. The limits of the child and of its queries are a little longer, as a backup. */
enum { SPARE_SECONDS = 5, RETRY_AFTER_TIMEOUT_SECONDS = 30 };

struct read_process {
	const struct db_settings *settings;
	struct read_budget budget;
	struct child *child; /* NULL between processes. */
};

static struct error *run_handler(struct bytes message, struct http_request *request, struct http_response *response)
{
	struct unpacker in = { .cursor = { .data = message.data, .size = message.size } };
	struct bytes address = unpack_bytes(&in);
	http_request_unpack(&in, request);
	TRY(unpack_finish(&in, "the server's request"));
	/* The child is a fork of this program, so a function has the same address in both. */
	http_handler *handle;
	assert(address.size == sizeof handle);
	memcpy(&handle, address.data, sizeof handle);
	return handle(request, response);
}

static void answer(struct child *server, struct db *db, struct bytes message)
{
	struct http_request request = { .db = db };
	struct http_response response = { 0 };
	SCOPED(error) err = run_handler(message, &request, &response);
	AUTO_BUFFER head = { 0 };
	if (err) {
		child_pack_error(err, &head);
		child_send(server, FAILURE, buffer_bytes(&head));
	} else {
		reply_encode(&request, &response);
		http_head_pack(&response, &head);
		child_send(server, HEAD, buffer_bytes(&head));
		child_send(server, BODY, buffer_bytes(&response.body));
	}
	http_response_clear(&response);
	http_request_clear(&request);
}

/* A heap that was once large keeps its pages, and its gaps would count against the next request's budget. */
static bool has_grown(struct read_budget budget)
{
	struct rusage usage;
	return getrusage(RUSAGE_SELF, &usage) != 0 || (size_t)usage.ru_maxrss > budget.memory / 1024 / 4;
}

static struct error *serve_requests(struct child *server)
{
	/* Short of memory, jansson would leave values out instead of ending the process. */
	json_set_alloc_funcs(xmalloc, free);
	uint32_t type;
	AUTO_BUFFER message = { 0 };
	TRY(child_receive(server, &type, &message));
	struct unpacker setup = { .cursor = { .data = message.data, .size = message.size } };
	struct read_budget budget;
	struct db_settings settings;
	budget.memory = (size_t)unpack_number(&setup);
	budget.seconds = (unsigned)unpack_number(&setup);
	settings.conninfo = unpack_optional_text(&setup);
	settings.data_dir = unpack_optional_text(&setup);
	TRY(unpack_finish(&setup, "the server's setup"));

	SCOPED(db) db = NULL;
	TRY(db_connect_with(&settings,
			    &(struct db_opts){ .query_seconds = budget.seconds + SPARE_SECONDS, .in_child = true },
			    &db));
	for (;;) {
		TRY(child_receive(server, &type, &message));
		answer(server, db, buffer_bytes(&message));
		if (has_grown(budget))
			return NULL;
		child_send(server, READY, (struct bytes){ 0 });
	}
}

struct read_process *read_process_new(const struct db_settings *settings, struct read_budget budget)
{
	struct read_process *process = NEW(struct read_process);
	*process = (struct read_process){ .settings = settings, .budget = budget };
	return process;
}

void read_process_free(struct read_process *process)
{
	if (process)
		child_free(process->child);
	free(process);
}

static struct error *start_child(struct read_process *process)
{
	struct child_limits limits = { .memory = process->budget.memory,
				       .silence = process->budget.seconds + SPARE_SECONDS };
	TRY(child_start(serve_requests, limits, &process->child));
	AUTO_BUFFER setup = { 0 };
	buffer_add_varint(&setup, process->budget.memory);
	buffer_add_varint(&setup, process->budget.seconds);
	pack_text(&setup, process->settings->conninfo);
	pack_text(&setup, process->settings->data_dir);
	child_send(process->child, SETUP, buffer_bytes(&setup));
	return NULL;
}

/* Fails only if the child does. *failure is the handler's own error. */
static struct error *exchange_messages(struct read_process *process, struct bytes request,
				       struct http_response *response, struct error **failure)
{
	uint32_t type;
	AUTO_BUFFER message = { 0 };
	child_send(process->child, REQUEST, request);
	TRY(child_receive(process->child, &type, &message));
	if (type == FAILURE) {
		*failure = child_unpack_error(buffer_bytes(&message));
	} else {
		TRY(http_head_unpack(buffer_bytes(&message), response));
		TRY(child_receive(process->child, &type, &response->body));
	}
	SCOPED(error) gone = child_receive(process->child, &type, &message);
	if (gone || type != READY)
		child_free(TAKE(process->child));
	return NULL;
}

/* Rewords child_receive()'s error, which is written for a child that reads a file. Takes over `err`. */
static struct error *explain_child_exit(const struct read_process *process, struct error *err)
{
	SCOPED(error) cause = err;
	if (error_is(cause, ERR_LIMIT))
		return error_new(ERR_LIMIT,
				 "this needs more than a request's budget of %zu MiB of memory: ask for less, run the "
				 "command on the database, or raise serve's --read-memory",
				 process->budget.memory >> 20);
	return error_new(error_is(cause, ERR_TRANSIENT) ? ERR_TRANSIENT : ERR_SYSTEM, "answering the request: %s",
			 error_text(cause));
}

static struct error *run_in_child(struct read_process *process, struct bytes request, struct http_response *response)
{
	if (!process->child)
		TRY(start_child(process));
	struct error *failure = NULL, *err = exchange_messages(process, request, response, &failure);
	if (!err)
		return failure;
	if (child_died(process->child))
		err = explain_child_exit(process, err);
	child_free(TAKE(process->child));
	http_response_clear(response);
	return err;
}

/*
 * Tries again if an idle child had been killed, or if the private cluster was stopped, which only the server may start.
 */
static struct error *run_with_one_retry(struct read_process *process, struct bytes request,
					struct http_response *response)
{
	bool was_idle = process->child, is_private = !process->settings->conninfo;
	SCOPED(error) err = run_in_child(process, request, response);
	if (!error_is(err, ERR_TRANSIENT) || !(is_private || (was_idle && !process->child)))
		return TAKE(err);
	TRY(interrupt_check());
	if (is_private) {
		SCOPED(db) db = NULL;
		TRY(db_connect(process->settings, &db));
	}
	return run_in_child(process, request, response);
}

struct time_limit {
	double start, seconds;
};

static struct error *check_time(void *context)
{
	const struct time_limit *limit = context;
	if (clock_steady() - limit->start < limit->seconds)
		return NULL;
	return error_with_retry_after(error_new(ERR_LIMIT,
						"this took longer than a request's time limit of %g s: try again, ask "
						"for less, or raise serve's --read-timeout",
						limit->seconds),
				      RETRY_AFTER_TIMEOUT_SECONDS);
}

struct error *read_process_run(struct read_process *process, http_handler *handle, const struct http_request *request,
			       struct http_response *response)
{
	AUTO_BUFFER packed = { 0 };
	pack_bytes(&packed, (struct bytes){ .data = (const uint8_t *)&handle, .size = sizeof handle });
	http_request_pack(request, &packed);

	struct time_limit limit = { .start = clock_steady(), .seconds = process->budget.seconds };
	struct interrupt_watch watch = { .check = check_time, .context = &limit };
	interrupt_watch_begin(&watch);
	struct error *err = run_with_one_retry(process, buffer_bytes(&packed), response);
	interrupt_watch_end(&watch);
	return err;
}
