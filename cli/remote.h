/* remote.h: calls to a perfledger server, with the token in PERFLEDGER_TOKEN. Transient errors are retried. */
#pragma once

#include "base/json.h"
#include "base/net/http_client.h"

struct remote;

MUST_USE struct error *remote_open(const char *url, struct remote **out);
void remote_free(struct remote *remote);
DEFINE_DROP(remote, remote_free)

struct remote_call {
	const char *path; /* Below /api/v1/. */
	/* With either, it is a POST. */
	const json_t *json;
	const char *file;
	const char *key; /* Makes a repeat harmless. May be NULL. */
};

/* Replaces *answer. */
MUST_USE struct error *remote_send(struct remote *remote, const struct remote_call *call, struct http_answer *answer);
MUST_USE struct error *remote_json(struct remote *remote, const struct remote_call *call, json_t **out);
