/* hooks.h: /hooks/run and /hooks/buildbot, which queue a run for a worker to pull. */
#pragma once

#include "base/http.h"

/* Their context is the struct ingester. */
extern const struct http_route hook_routes[];
