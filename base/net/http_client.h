/* http_client.h: outgoing http(s) requests through libcurl, with time-outs and a size limit. Errors name the URL. */
#pragma once

#include "base/json.h"
#include "base/vector.h"

enum { HTTP_CLIENT_DEFAULT_LIMIT = 256 << 20, HTTP_CLIENT_STALL_SECONDS = 30, HTTP_CLIENT_LONGEST_PAUSE = 300 };

struct http_answer;

/* Zero means default throughout. */
struct http_call {
	const char *method; /* GET */
	const char *url;
	const char *const *headers; /* "Name: value". Ends with NULL. */
	struct bytes body;
	const char *body_path; /* Sends this file instead. */
	const char *save_path; /* A 2xx answer's body goes to this file, and not to memory. */
	uint64_t limit;	       /* On the answer's body, in bytes. */
	/*
	 * Seconds for which the transfer may stay below 1 KiB a second. PERFLEDGER_HTTP_TIMEOUT replaces the default.
	 */
	unsigned stall;
	unsigned connect_seconds;      /* To find and reach the host. The default is `stall`. */
	bool follow;		       /* Redirects. Only for a request without a body or secret headers. */
	bool compressed;	       /* Asks for a compressed answer, and expands it. */
	const struct strings *allowed; /* Prefixes (url.h) that the URL and each redirect must be under. */
	const char *aws_scope;	       /* "aws:amz:REGION:s3": signs (s3_signature.h) with the next two as the key. */
	const char *user, *password;
	/* Makes the error for a status outside 2xx, for a service that has its own way of giving reasons. */
	struct error *(*read_refusal)(const struct http_call *call, const struct http_answer *answer);
};

struct http_answer {
	unsigned status;
	struct buffer body;
	double retry_after; /* Seconds, or 0. */
	int64_t length;	    /* Content-Length, or -1. */
	char *etag;	    /* With its quotes, or NULL. */
};

void http_answer_clear(struct http_answer *answer);
#define AUTO_ANSWER __attribute__((cleanup(http_answer_clear))) struct http_answer

/* Keeps connections open between calls. For one thread at a time. */
struct http_client;

struct http_client *http_client_new(void);
void http_client_free(struct http_client *client);
DEFINE_DROP(http_client, http_client_free)

/*
 * Replaces *answer, whose status is 0 if none came. A status outside 2xx is an error too, which carries Retry-After
 * and, unless the call was a download to a file, the "error" text of a JSON body.
 */
MUST_USE struct error *http_send(struct http_client *client, const struct http_call *call, struct http_answer *answer);
/*
 * The same, up to `tries` times while the error is ERR_TRANSIENT, with growing pauses and never sooner than Retry-After
 * says. Asked to wait longer than HTTP_CLIENT_LONGEST_PAUSE seconds, it gives up at once.
 */
MUST_USE struct error *http_send_with_retries(struct http_client *client, const struct http_call *call, unsigned tries,
					      struct http_answer *answer);

/*
 * For read_refusal(): the error that the status implies, with `reason`, which may be NULL. ERR_TRANSIENT for 408, 429
 * and 5xx, as for network errors; ERR_NOT_FOUND for 404, and so on.
 */
MUST_USE struct error *http_refusal(const struct http_answer *answer, const char *reason);
/* The pause of http_send_with_retries(), for a caller that tries again by itself. Attempts count from 1. */
MUST_USE struct error *http_pause_after(const struct error *failure, unsigned attempt);
