/* schema.h: LNT's test suite schemas, in YAML or JSON. */
#pragma once

#include "model/suite.h"

/* Past these, reading fails with ERR_LIMIT. */
enum { SCHEMA_MAX_BYTES = 1 << 20, SCHEMA_MAX_DEPTH = 20 };

/* ERR_INPUT names the line and the key. */
MUST_USE struct error *schema_read(struct bytes yaml, struct suite **out);
/* As LNT's REST API gives a schema, and fit for schema_read(). The caller owns it. */
json_t *schema_json(const struct suite *suite);
