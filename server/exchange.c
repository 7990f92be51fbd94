#include "server/exchange.h"

#include <math.h>
#include <netdb.h>
#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"
#include "server/body.h"
#include "server/disconnect.h"
#include "server/lanes.h"
#include "server/listener.h"
#include "server/reply.h"
#include "server/router.h"

/* What nginx logs for a client that left before the reply. */
enum { STATUS_CLIENT_LEFT = 499 };

struct exchange {
	struct server_state *shared;
	struct MHD_Connection *link;
	struct connection *connection;
	struct disconnect_watch disconnect;
	struct http_request request;
	struct http_response response;
	const struct http_route *route;
	struct buffer allowed_methods;
	struct body *body;
	struct error *failure;
	bool body_unread;
	double start;
};

static enum MHD_Result keep_value(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
	struct exchange *exchange = context;
	struct http_request *request = &exchange->request;
	struct http_field field = { name, value ?: "" };
	if (kind != MHD_GET_ARGUMENT_KIND) {
		vector_push(kind == MHD_COOKIE_KIND ? &request->cookies : &request->headers, field);
		return MHD_YES;
	}
	field.name = url_decode(&request->arena, field.name, strlen(field.name));
	field.value = url_decode(&request->arena, field.value, strlen(field.value));
	if (field.name && field.value)
		vector_push(&request->query, field);
	else if (!exchange->failure)
		exchange->failure = error_new(ERR_INPUT, "%s: not UTF-8 text", field.name ?: "query");
	return MHD_YES;
}

static const char *base_url_for(const struct server_state *shared, struct http_request *request)
{
	const char *host = http_header(request, "Host");
	if (!host || !authority_is_plain(host))
		host = shared->policy.authority;
	return shared->public_url ?: arena_printf(&request->arena, "%s://%s", shared->scheme, host);
}

static struct exchange *exchange_new(struct server_state *shared, struct MHD_Connection *link, const char *method,
				     const char *raw_path, const char *version)
{
	struct exchange *exchange = NEW(struct exchange);
	exchange->shared = shared;
	exchange->link = link;
	exchange->connection = MHD_get_connection_info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	exchange->disconnect = (struct disconnect_watch){
		.socket = MHD_get_connection_info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
		.can_probe = strcmp(shared->scheme, "http") == 0 && strcmp(version, MHD_HTTP_VERSION_1_1) == 0,
	};
	exchange->start = clock_steady();

	struct http_request *request = &exchange->request;
	request->scope = SCOPE_NONE;
	request->method = arena_text(&request->arena, method);
	request->path =
		url_decode(&request->arena, raw_path, strlen(raw_path)) ?: arena_text(&request->arena, raw_path);
	MHD_get_connection_values(link, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, keep_value,
				  exchange);
	request->base_url = base_url_for(shared, request);
	return exchange;
}

static bool is_read(const struct exchange *exchange)
{
	return exchange->route && http_route_only_reads(exchange->route);
}

/* A read ends when its client leaves. A write that has arrived whole is carried out, since its sender may not retry. */
static struct error *run_until_disconnect(struct exchange *exchange, struct error *(*step)(struct exchange *))
{
	if (!is_read(exchange))
		return step(exchange);
	struct interrupt_watch watch = { .check = disconnect_check, .context = &exchange->disconnect };
	interrupt_watch_begin(&watch);
	struct error *err = step(exchange);
	interrupt_watch_end(&watch);
	return err;
}

static struct error *authorise(struct exchange *exchange)
{
	struct http_request *request = &exchange->request;
	enum lane lane = lane_of_token(exchange->route);
	if (auth_needs_database(request, exchange->route))
		TRY(lane_take(lane, &request->db));
	struct error *err = auth_check(&exchange->shared->policy, exchange->route, request);
	lane_return(lane, TAKE(request->db));
	return err;
}

/* All that can be decided from the headers, so that nothing of a body that will be refused is kept. */
static struct error *admit(struct exchange *exchange, const char *raw_path)
{
	struct server_state *shared = exchange->shared;
	struct http_request *request = &exchange->request;
	struct route_match match = { 0 };
	struct error *err = router_match(shared->routes.items, raw_path, request, &match, &exchange->allowed_methods);
	exchange->route = match.route;
	request->context = match.context;
	TRY(err);
	if (shared->stopping)
		return error_new(ERR_TRANSIENT, "the server is stopping");
	TRY(run_until_disconnect(exchange, authorise));
	if (strcasecmp(http_header(request, "Content-Encoding") ?: "identity", "identity") != 0)
		return error_new(ERR_INPUT, "Content-Encoding: send the body as it is");
	return body_check_length(request, exchange->route);
}

/* A database connection is borrowed only once the body is here, so that a slow client holds none. */
static struct error *handle(struct exchange *exchange)
{
	const struct http_route *route = exchange->route;
	struct http_request *request = &exchange->request;
	TRY(body_finish(exchange->body));
	enum lane lane = lane_of_request(route, request->body_size);
	if (!route->no_database && lane == LANE_READS) {
		assert(!request->context);
		return lane_read(lane, route->handle, request, &exchange->response);
	}
	if (!route->no_database)
		TRY(lane_take(lane, &request->db));
	struct error *err = body_attach(exchange->body) ?: route->handle(request, &exchange->response);
	lane_return(lane, TAKE(request->db));
	return err;
}

/* A reply stays in memory until its client has taken it. The pages' own files are not worth refusing. */
static struct error *hold_reply(struct exchange *exchange)
{
	reply_encode(&exchange->request, &exchange->response);
	if (exchange->route->scope == SCOPE_NONE ||
	    connection_hold_reply(exchange->connection, exchange->response.body.size) || !is_read(exchange))
		return NULL;
	connection_reply_sent(exchange->connection);
	return error_with_retry_after(
		error_new(ERR_LIMIT, "the server is busy: the replies that it is sending fill their budget of %zu MiB",
			  exchange->shared->reply_bytes >> 20),
		BUSY_RETRY_SECONDS);
}

static void enter_transfer(struct exchange *exchange)
{
	bool trusted = exchange->request.token_name && !exchange->failure;
	enum connection_phase phase = is_read(exchange) ? CONNECTION_READING : CONNECTION_TRANSFER;
	connection_enter(exchange->connection, trusted ? phase : CONNECTION_WAITING);
}

static enum MHD_Result answer(struct exchange *exchange)
{
	struct http_response *response = &exchange->response;
	if (exchange->failure) {
		bool wrong_method = !exchange->route && exchange->allowed_methods.size;
		unsigned status = wrong_method			  ? MHD_HTTP_METHOD_NOT_ALLOWED
				  : exchange->disconnect.has_left ? STATUS_CLIENT_LEFT
								  : reply_status_of(exchange->failure);
		reply_with_error(&exchange->request, exchange->route, status, exchange->failure, response);
		if (wrong_method)
			http_add_header(response, "Allow", "%s", buffer_text(&exchange->allowed_methods));
	}
	body_free(TAKE(exchange->body));
	return reply_send(exchange->link, &exchange->request, response);
}

static bool announces_body(const struct http_request *request)
{
	return http_header(request, "Transfer-Encoding") ||
	       strcmp(http_header(request, "Content-Length") ?: "0", "0") != 0;
}

static enum MHD_Result on_headers(struct exchange *exchange, const char *raw_path)
{
	struct error *refusal = admit(exchange, raw_path);
	if (refusal) {
		error_free(exchange->failure);
		exchange->failure = refusal;
	}
	enter_transfer(exchange);
	if (!exchange->failure) {
		exchange->body =
			body_new(exchange->link, &exchange->request, exchange->route, exchange->shared->spool_folder);
		return MHD_YES;
	}
	/*
	 * libmicrohttpd closes the connection after a reply this early, so a request without a body is answered in the
	 * last call.
	 */
	exchange->body_unread = announces_body(&exchange->request);
	return exchange->body_unread ? answer(exchange) : MHD_YES;
}

static enum MHD_Result on_complete(struct exchange *exchange)
{
	connection_enter(exchange->connection, CONNECTION_WORKING);
	if (!exchange->failure)
		exchange->failure = run_until_disconnect(exchange, handle) ?: hold_reply(exchange);
	enum MHD_Result result = answer(exchange);
	enter_transfer(exchange);
	return result;
}

enum MHD_Result exchange_step(void *shared, struct MHD_Connection *link, const char *raw_path, const char *method,
			      const char *version, const char *data, size_t *size, void **state)
{
	struct exchange *exchange = *state;
	if (!exchange) {
		*state = exchange = exchange_new(shared, link, method, raw_path, version);
		return on_headers(exchange, raw_path);
	}
	if (*size == 0)
		return on_complete(exchange);
	bool go_on = exchange->body && body_add(exchange->body, data, *size);
	*size = 0;
	return go_on ? MHD_YES : MHD_NO;
}

static json_t *client_address(struct MHD_Connection *link)
{
	const struct sockaddr *address = MHD_get_connection_info(link, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
	socklen_t size = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
	char host[NI_MAXHOST];
	return json_text(getnameinfo(address, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0 ? host : NULL);
}

/* The query and the headers are left out, since they may hold a token. */
static void log_exchange(const struct exchange *exchange, unsigned status, double seconds)
{
	const struct http_request *request = &exchange->request;
	json_t *fields = json_pack("{so so si sI so}", "method", json_text(request->method), "path",
				   json_text(request->path), "status", (int)status, "ms",
				   (json_int_t)llround(seconds * 1000), "client", client_address(exchange->link));
	if (request->token_name)
		json_put(fields, "by", json_text(request->token_name));
	if (exchange->failure)
		json_put(fields, "error", json_text(error_text(exchange->failure)));
	log_fields(status >= MHD_HTTP_INTERNAL_SERVER_ERROR ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, fields, "request");
}

void exchange_end(void *shared UNUSED, struct MHD_Connection *link UNUSED, void **state,
		  enum MHD_RequestTerminationCode reason UNUSED)
{
	struct exchange *exchange = TAKE(*state);
	if (!exchange)
		return;
	unsigned status = exchange->response.status ?: STATUS_CLIENT_LEFT;
	double seconds = clock_steady() - exchange->start;
	traffic_count(exchange->shared->traffic, exchange->route, status, seconds);
	/* Health checks and static files are too many to log. */
	if (exchange->failure || !is_read(exchange) || exchange->route->scope != SCOPE_NONE)
		log_exchange(exchange, status, seconds);

	body_free(exchange->body);
	connection_reply_sent(exchange->connection);
	connection_enter(exchange->connection, CONNECTION_WAITING);
	if (exchange->body_unread)
		connection_linger(exchange->connection);
	error_free(exchange->failure);
	buffer_clear(&exchange->allowed_methods);
	http_response_clear(&exchange->response);
	http_request_clear(&exchange->request);
	free(exchange);
}
