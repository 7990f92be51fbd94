#include "server/server.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "server/exchange.h"
#include "server/lanes.h"
#include "server/listener.h"
#include "server/monitoring.h"
#include "server/session.h"

enum {
	MOST_CONNECTIONS = 512,
	/* Connections that were evicted take a moment to close, and new ones must not be refused meanwhile. */
	CLOSING_CONNECTIONS = 512,
	IDLE_SECONDS = 60,
	STOP_SECONDS = 25,
	CONNECTION_BYTES = 128 * 1024,			  /* Holds the headers, and then the body piece by piece. */
	THREAD_STACK_BYTES = 256 * 1024 * sizeof(void *), /* With 32 bits, all must fit in the address space. */
	MOST_PEM_BYTES = 1024 * 1024,
};

struct server {
	struct server_state shared;
	struct listener listener;
	struct MHD_Daemon *daemon;
	struct arena arena;
	struct buffer certificate, key;
	const char *url;
};

static void on_connection(void *context, struct MHD_Connection *link, void **connection,
			  enum MHD_ConnectionNotificationCode event)
{
	struct server_state *shared = context;
	if (event == MHD_CONNECTION_NOTIFY_STARTED)
		*connection =
			connections_add(shared->connections,
					MHD_get_connection_info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
	else
		connection_remove(*connection);
}

/* The router decodes each segment by itself, so that %2F in a name is not taken for a separator. */
static size_t leave_encoded(void *context UNUSED, struct MHD_Connection *link UNUSED, char *text)
{
	return strlen(text);
}

static struct error *set_public_url(struct server *server, const char *url, bool *local)
{
	size_t length = strlen(url) - text_ends_with(url, "/");
	const char *trimmed = arena_text_n(&server->arena, url, length);
	const char *authority = text_after(trimmed, "https://") ?: text_after(trimmed, "http://");
	if (!authority || !authority_is_plain(authority))
		return error_new(ERR_USAGE, "--public-url: write it as https://HOST or http://HOST:PORT, with no path");
	server->shared.public_url = trimmed;
	*local = *local && authority_is_loopback(authority);
	return NULL;
}

static struct error *set_addresses(struct server *server, const struct server_opts *opts)
{
	struct server_state *shared = &server->shared;
	bool local = true;
	if (opts->public_url)
		TRY(set_public_url(server, opts->public_url, &local));
	TRY(listener_open(opts->listen, &server->listener));
	shared->scheme = opts->tls_key ? "https" : "http";
	server->url = arena_printf(&server->arena, "%s://%s", shared->scheme, server->listener.authority);
	shared->policy.authority = server->listener.authority;
	if (opts->public_read)
		shared->policy.reading = READING_OPEN;
	else if (local && server->listener.loopback)
		shared->policy.reading = READING_OPEN_LOCALLY;
	return NULL;
}

static void set_routes(struct server_state *shared, const struct http_routes *given)
{
	vector_push(&shared->routes, { .list = monitoring_routes, .context = shared });
	vector_push(&shared->routes, { .list = session_routes, .context = &shared->policy });
	for (; given->list; given++)
		vector_push(&shared->routes, *given);
	vector_add(&shared->routes);
}

/* Each connection may need a socket and a file, which the usual soft limit of 1,024 does not cover. */
static void allow_many_files(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 8 * (rlim_t)MOST_CONNECTIONS));
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static struct error *start_daemon(struct server *server, bool tls)
{
	struct server_state *shared = &server->shared;
	struct MHD_OptionItem tls_options[] = {
		{ tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)buffer_text(&server->certificate) },
		{ MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)buffer_text(&server->key) },
		{ MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2" },
		{ MHD_OPTION_END, 0, NULL },
	};
	unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
	/* clang-format off */
	server->daemon = MHD_start_daemon(flags | (tls ? MHD_USE_TLS : 0), 0, NULL, NULL, exchange_step, shared,
		MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
		MHD_OPTION_NOTIFY_COMPLETED, exchange_end, shared,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, shared,
		MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)(MOST_CONNECTIONS + CLOSING_CONNECTIONS),
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
		MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
		MHD_OPTION_ARRAY, tls_options,
		MHD_OPTION_END);
	/* clang-format on */
	if (server->daemon)
		return NULL;
	if (tls)
		return error_new(ERR_INPUT, "starting TLS: the certificate and its key must be PEM, belong together "
					    "and have no passphrase");
	return error_errno("starting the HTTP server");
}

struct error *server_start(const struct server_opts *opts, struct server **out)
{
	SCOPED(server) server = NEW(struct server);
	server->listener.socket = -1;
	struct server_state *shared = &server->shared;
	lanes_open(opts->database, opts->budget);
	shared->reply_bytes = opts->budget.memory;
	shared->spool_folder = opts->spool_folder;
	shared->connections = connections_new(&(struct connections_opts){
		.most = MOST_CONNECTIONS, .reply_bytes = shared->reply_bytes, .reply_seconds = opts->budget.seconds });
	shared->traffic = traffic_new();
	set_routes(shared, opts->routes);
	if (opts->tls_key) {
		TRY(file_read(opts->tls_certificate, MOST_PEM_BYTES, &server->certificate));
		TRY(file_read(opts->tls_key, MOST_PEM_BYTES, &server->key));
	}
	TRY(set_addresses(server, opts));
	allow_many_files();
	TRY(start_daemon(server, opts->tls_key));
	*out = TAKE(server);
	return NULL;
}

const char *server_url(const struct server *server)
{
	return server->url;
}

bool server_reading_needs_token(const struct server *server)
{
	return server->shared.policy.reading == READING_NEEDS_TOKEN;
}

void server_stop_accepting(struct server *server)
{
	if (atomic_exchange(&server->shared.stopping, true))
		return;
	MHD_quiesce_daemon(server->daemon);
	/* Refuses new clients at once and frees the port. The daemon may still be looking at the descriptor. */
	shutdown(server->listener.socket, SHUT_RDWR);
}

void server_stop(struct server *server)
{
	if (!server)
		return;
	if (server->daemon) {
		server_stop_accepting(server);
		double deadline = clock_steady() + STOP_SECONDS;
		while (connections_count(server->shared.connections).busy > 0 && clock_steady() < deadline)
			clock_sleep(0.02);
		MHD_stop_daemon(server->daemon);
	}
	lanes_close();
	auto_close(&server->listener.socket);
	free(server->listener.authority);
	connections_free(server->shared.connections);
	traffic_free(server->shared.traffic);
	vector_clear(&server->shared.routes);
	buffer_clear(&server->certificate);
	buffer_clear(&server->key);
	arena_clear(&server->arena);
	free(server);
}
