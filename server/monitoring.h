/* monitoring.h: /healthz, /readyz and /metrics. */
#pragma once

#include "server/http.h"

/* Their context is the struct server_state. */
extern const struct http_route monitoring_routes[];
