/* hooks.h: /hooks/run and /hooks/buildbot, which queue a run for a worker to pull. */
#pragma once

#include "server/http.h"

/* Their context is the struct ingest_config. */
extern const struct http_route hook_routes[];

/* 202, with the job's URL. */
void reply_queued(struct http_request *request, int64_t job, struct strings warnings, struct http_response *response);
