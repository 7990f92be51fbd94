/* remote.h: calls to a perfledger server, with the token in PERFLEDGER_TOKEN. */
#pragma once

#include "base/json.h"
#include "base/net/http_client.h"

struct remote;

MUST_USE struct error *remote_open(const char *url, struct remote **out);
/* The same without demanding a token, since the server may need none. */
MUST_USE struct error *remote_open_to_read(const char *url, struct remote **out);
void remote_free(struct remote *remote);
DEFINE_DROP(remote, remote_free)

struct remote_call {
	const char *path; /* Below /api/v1/. */
	/* With either, it is a POST. */
	const json_t *json;
	const char *file;
	const char *key; /* Makes a repeat harmless. May be NULL. */
};

/* Replaces *answer. Transient errors are retried for about a minute. */
MUST_USE struct error *remote_send(struct remote *remote, const struct remote_call *call, struct http_answer *answer);
MUST_USE struct error *remote_json(struct remote *remote, const struct remote_call *call, json_t **out);

/*
 * One GET, for somebody who is waiting: nothing is retried. Replaces *out. What the server finds wrong with the
 * question is the error that the database would give.
 */
MUST_USE struct error *remote_read(struct remote *remote, const char *path, struct buffer *out);
