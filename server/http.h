/*
 * http.h: what a route's handler sees of HTTP. The server (server/server.h) matches the route, checks the token,
 * receives the body, lends a database connection, turns an error into a reply, compresses, counts and logs.
 * Handlers run on many threads at once and may block. Those of GET routes that need a token's scope and the database
 * run in a child process under a budget (server/read_process.h), without a context.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/vector.h"
#include "model/scope.h"

struct db;

struct http_field {
	const char *name, *value;
};

struct http_fields VECTOR_OF(struct http_field);

/* Everything in it is decoded and lives until the reply is sent. Parameters and query values are UTF-8 without NUL. */
struct http_request {
	const char *method, *path;
	struct http_fields parameters, query, headers, cookies;
	struct bytes body; /* HTTP_BODY_MEMORY */
	/* HTTP_BODY_FILE. The server removes the file afterwards, unless the handler has moved it away. */
	const char *body_path;
	uint64_t body_size;
	enum scope scope;	/* What the caller may do. */
	const char *token_name; /* NULL without a token. */
	const char *machines;	/* The pattern of the machines that the token may send runs for. NULL for all. */
	bool patches_only;	/* The caller may not read, and came in by the route's `for_patches`. */
	const char *base_url;	/* For absolute links: "https://perf.example.org", without a final slash. */
	struct db *db;		/* This request's own, outside any transaction. NULL for a `no_database` route. */
	void *context;		/* The route list's. */
	struct arena arena;	/* For the handler's use too. */
};

struct http_response {
	unsigned status; /* 200 unless set. */
	const char *content_type;
	struct buffer body;
	/* Cache-Control is no-store unless set. With an ETag, the server answers If-None-Match by itself. */
	struct http_fields headers;
	struct arena arena;
};

enum http_body {
	HTTP_BODY_MEMORY, /* Small or absent. */
	HTTP_BODY_FILE,	  /* Written to a file as it arrives. */
	HTTP_BODY_FORM,	  /* The route's `file_fields` go to a file as above; other fields join the query values. */
};

enum { HTTP_DEFAULT_BODY_LIMIT = 64 * 1024 };

typedef struct error *http_handler(struct http_request *request, struct http_response *response);

struct http_route {
	const char *method; /* A GET route answers HEAD too. */
	/*
	 * "/api/v1/runs/{id}". {name} matches one whole segment (which may hold %2F), "db_{name}" the rest of one, and
	 * a final {name*} the rest of the path. The first match wins. A final slash in the request is ignored.
	 */
	const char *path;
	/* On an error, what it wrote is dropped: the kind picks the status, and the body is {"error": text}. */
	http_handler *handle;
	enum scope scope; /* The least that the caller needs. Left out, it is admin. */
	enum http_body body;
	uint64_t body_limit;		/* In bytes; 0 for the default. A longer body gets 413 before it is read. */
	const char *const *file_fields; /* Ends with NULL. */
	bool no_database;
	bool for_bots;	  /* A token that is limited to some machines may write here. The handler checks the machine. */
	bool for_patches; /* A token of the scope try may read here. The handler heeds `patches_only`. */
	/* For another protocol's shape of errors. The status is already set, and may be changed. May be NULL. */
	void (*write_error)(const char *message, struct http_response *response);
};

struct http_routes {
	const struct http_route *list; /* Ends with a NULL path. */
	void *context;
	const struct http_route *for_lost_browsers; /* Answers a browser whose address fits no route. May be NULL. */
};

bool http_route_only_reads(const struct http_route *route);

/* Each gives the first of that name, or NULL. Header names match in any letter case. */
const char *http_parameter(const struct http_request *request, const char *name);
const char *http_query(const struct http_request *request, const char *name);
const char *http_header(const struct http_request *request, const char *name);
const char *http_cookie(const struct http_request *request, const char *name);

/* ERR_NOT_FOUND unless the path parameter is a number. */
MUST_USE struct error *http_parameter_id(const struct http_request *request, const char *name, int64_t *out);
/* ERR_INPUT, naming the field, if it is absent or empty. */
MUST_USE struct error *http_query_required(const struct http_request *request, const char *name, const char **out);
/* Leaves *value, the default, alone if it is absent or empty. ERR_INPUT, naming the field, outside the range. */
MUST_USE struct error *http_query_integer(const struct http_request *request, const char *name, int64_t least,
					  int64_t most, int64_t *value);
/* The caller owns *out. ERR_INPUT unless the body is a JSON object, and ERR_LIMIT for too many values. */
MUST_USE struct error *http_body_object(const struct http_request *request, json_t **out);

#define HTTP_JSON "application/json"
#define HTTP_TEXT "text/plain; charset=utf-8"

/* Takes over `value`. A handler may instead set content_type and write into the body itself. */
void http_reply_json(struct http_response *response, json_t *value);
/* Control characters in the value become spaces. */
PRINTF_LIKE(3) void http_add_header(struct http_response *response, const char *name, const char *format, ...);
/* The value of a header that was added, or NULL. */
const char *http_response_header(const struct http_response *response, const char *name);
unsigned http_status_of(enum error_kind kind);

void http_request_clear(struct http_request *request);
void http_response_clear(struct http_response *response);
