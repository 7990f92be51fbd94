/* http_client.h: outgoing http(s) requests through libcurl, with time-outs and a size limit. Errors name the URL. */
#pragma once

#include "base/json.h"
#include "base/vector.h"

enum { HTTP_CLIENT_DEFAULT_LIMIT = 256 << 20, HTTP_CLIENT_STALL_SECONDS = 30 };

/* Zero means default throughout. */
struct http_call {
	const char *method; /* GET */
	const char *url;
	const char *const *headers; /* "Name: value". Ends with NULL. */
	struct bytes body;
	const char *body_path; /* Sends this file instead. */
	const char *save_path; /* A 2xx answer's body goes to this file, and not to memory. */
	uint64_t limit;	       /* On the answer's body, in bytes. */
	/* Seconds for which next to nothing may move. PERFLEDGER_HTTP_TIMEOUT replaces the default. */
	unsigned stall;
	bool follow;		       /* Redirects. Only for a request without a body or secret headers. */
	bool compressed;	       /* Asks for a compressed answer, and expands it. */
	const struct strings *allowed; /* Prefixes (url.h) that the URL and each redirect must be under. */
	const char *aws_scope;	       /* Signs with SigV4: "aws:amz:REGION:s3". */
	const char *user, *password;
};

struct http_answer {
	unsigned status;
	struct buffer body;
	double retry_after; /* Seconds, or 0. */
};

void http_answer_clear(struct http_answer *answer);
#define AUTO_ANSWER __attribute__((cleanup(http_answer_clear))) struct http_answer

/* Keeps connections open between calls. For one thread at a time. */
struct http_client;

struct http_client *http_client_new(void);
void http_client_free(struct http_client *client);
DEFINE_DROP(http_client, http_client_free)

/*
 * Replaces *answer. A status outside 2xx is an error too, with the "error" text of a JSON body: ERR_PASSING for 408,
 * 429 and 5xx, as for the network's faults; ERR_NOT_FOUND for 404, and so on. answer->status is 0 if none came.
 */
MUST_USE struct error *http_send(struct http_client *client, const struct http_call *call, struct http_answer *answer);
/* The same, up to `tries` times while the fault is ERR_PASSING, with growing pauses that honour Retry-After. */
MUST_USE struct error *http_send_patiently(struct http_client *client, const struct http_call *call, unsigned tries,
					   struct http_answer *answer);
