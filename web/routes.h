/* routes.h: the pages, and the API under /api/v1/ that assets/openapi.json describes. They need no context. */
#pragma once

#include "server/http.h"

extern const struct http_route web_routes[];
/* The page that says that there is no such page. */
extern const struct http_route web_missing_page;
