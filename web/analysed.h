/*
 * analysed.h: ?analysed=true, with which a caller asks for ERR_CONFLICT in place of an answer that the workers'
 * analysis may yet change. A read does no analysis itself, since it may be ended at any moment while it holds a
 * machine's lock.
 */
#pragma once

#include "server/http.h"

/* For the series that ?suite=, ?machine= and ?branch= leave. */
MUST_USE struct error *require_analysed_series(const struct http_request *request);
/* For the comparison of two runs. */
MUST_USE struct error *require_analysed_span(const struct http_request *request, int64_t before, int64_t after);
