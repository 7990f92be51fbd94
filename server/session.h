/* session.h: the routes that sign a browser in and out. */
#pragma once

#include "server/http.h"

/* Their context is the auth_policy. */
extern const struct http_route session_routes[];
