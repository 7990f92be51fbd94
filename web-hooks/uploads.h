/* uploads.h: the routes behind `perfledger submit` and `perfledger add-symbols`. */
#pragma once

#include "server/http.h"

/* Their context is the struct ingest_config. */
extern const struct http_route upload_routes[];
