/* server.h: the HTTP server. It adds the routes for signing in, health and metrics to those that it is given. */
#pragma once

#include "server/http.h"
#include "server/read_process.h"

struct server;

struct server_opts {
	const char *listen;		  /* As listener_open() takes it. */
	const struct http_routes *routes; /* Ends with a NULL list. The first match wins. */
	const struct db_settings *database;
	struct read_budget budget; /* For each read. The replies that are being sent share as much memory again. */
	const char *spool_folder;
	bool public_read;
	const char *public_url;		       /* May be NULL. */
	const char *tls_certificate, *tls_key; /* Paths of PEM files: both or neither. */
};

/* Serves on threads of its own, once in a process and after child_prepare(). The options' contents must outlive it. */
MUST_USE struct error *server_start(const struct server_opts *opts, struct server **out);
/* Where it listens, as a URL with the real port. */
const char *server_url(const struct server *server);
bool server_reading_needs_token(const struct server *server);
/* Takes no more requests. Those in progress go on. */
void server_stop_accepting(struct server *server);
/* Gives the requests in progress some time to end, then drops the connections. */
void server_stop(struct server *server);
DEFINE_DROP(server, server_stop)
