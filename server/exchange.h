/* exchange.h: one request from its headers to its log line, as libmicrohttpd's callbacks drive it. */
#pragma once

#include <microhttpd.h>
#include <stdatomic.h>

#include "server/auth.h"
#include "server/connections.h"
#include "server/traffic.h"

/* What all requests share: the context of both callbacks. */
struct server_state {
	VECTOR(struct http_routes) routes; /* Ends with a NULL list. */
	struct auth_policy policy;
	const char *scheme;	/* "http" or "https". */
	const char *public_url; /* May be NULL. */
	const char *spool_folder;
	size_t reply_bytes; /* As the connections have it. */
	struct connections *connections;
	struct traffic *traffic;
	atomic_bool stopping;
};

enum MHD_Result exchange_step(void *shared, struct MHD_Connection *link, const char *raw_path, const char *method,
			      const char *version, const char *data, size_t *size, void **state);
void exchange_end(void *shared, struct MHD_Connection *link, void **state, enum MHD_RequestTerminationCode reason);
