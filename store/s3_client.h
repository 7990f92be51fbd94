/*
 * s3_client.h: S3's requests, signed and retried. Errors give S3's own code and message. They are
 * ERR_TRANSIENT or else ERR_SYSTEM, since a refusal is the operator's to mend and must not read as the submitter's
 * fault.
 */
#pragma once

#include "base/arena.h"
#include "base/net/http_client.h"
#include "store/backend.h"

/* Any status outside 2xx is an error, without S3's code. answer->status is 0 if none came. */
MUST_USE struct error *s3_head(const struct s3_settings *s3, struct http_client *client, const char *url,
			       struct http_answer *answer);
MUST_USE struct error *s3_put(const struct s3_settings *s3, struct http_client *client, const char *url,
			      const struct blob *blob);
/*
 * A GET, or a DELETE, which is not retried either. *found is false if the bucket lacks the object. A missing bucket is
 * an error.
 */
MUST_USE struct error *s3_send_about_object(const struct s3_settings *s3, struct http_client *client,
					    struct http_call call, bool *found);
/* The same for a GET of the first byte, which tells why a HEAD was refused. */
MUST_USE struct error *s3_probe(const struct s3_settings *s3, struct http_client *client, const char *url, bool *found);

struct s3_object {
	const char *key;
	uint64_t size;
	double modified; /* A date. */
};

struct s3_listing {
	const char *prefix;
	bool by_folder; /* Each folder below the prefix counts as one object, whose key ends with a slash. */
};

/* A part of a listing. */
struct s3_page {
	VECTOR(struct s3_object) objects;
	bool truncated;	   /* Another page follows. */
	const char *query; /* The one that asked for this page. */
	const char *token; /* S3's own mark of where the page ends, or NULL. */
	struct arena arena;
};

/* Replaces *page with the one after it, or a zeroed page with the first. */
MUST_USE struct error *s3_next_page(const struct s3_settings *s3, struct http_client *client, struct s3_listing listing,
				    struct s3_page *page);
void s3_page_clear(struct s3_page *page);
#define AUTO_S3_PAGE __attribute__((cleanup(s3_page_clear))) struct s3_page
