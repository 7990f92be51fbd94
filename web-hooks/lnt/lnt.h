/* lnt.h: LNT's protocol. A server has one database, so the name after db_ in a path is ignored. */
#pragma once

#include "model/suite.h"
#include "server/http.h"
#include "views/lnt_rest.h"

#define LNT_API "/api/db_{database}/v4/{suite}"

/* submitRun and `lnt admin post-run`. Their context is the struct ingest_config. */
extern const struct http_route lnt_submit_routes[];
/* The rest of the REST API. */
extern const struct http_route lnt_machine_routes[], lnt_run_routes[], lnt_graph_routes[], lnt_suite_routes[];

/* Helpers for those routes. */

/* The clients read "error" of a submission and "msg" of anything else. */
void lnt_write_error(const char *message, struct http_response *response);
/* The same, with 400 for a conflict or an unknown name, as LNT has it. */
void lnt_write_refusal(const char *message, struct http_response *response);
/* Starts a reply, which the caller goes on to write as a JSON stream and closes. */
struct buffer *lnt_begin_reply(struct http_response *response);
/* A whole reply with one member. Takes over `value`. */
void lnt_reply(struct http_response *response, const char *key, json_t *value);

/* The suite in the path. */
MUST_USE struct error *lnt_load_suite(const struct http_request *request, struct suite **out);
/* `name` is an id if it is all digits. The caller clears *out. */
MUST_USE struct error *lnt_load_machine(struct db *db, const char *suite, const char *name, struct lnt_machine *out);
/* Appends the member "machine" to a reply. */
void lnt_write_machine(const struct lnt_machine *machine, struct buffer *out);
/* As LNT shows it, with its ids. The caller owns it. */
json_t *lnt_run_json(const struct suite *suite, const struct run *run, int64_t order_id);
