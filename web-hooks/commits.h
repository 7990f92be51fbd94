/* commits.h: the routes behind `perfledger commits add` and `perfledger submit --repo`. */
#pragma once

#include "server/http.h"

extern const struct http_route commit_routes[];
