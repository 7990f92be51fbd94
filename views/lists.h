/* lists.h: the flat lists that commands and API pass on as they are. The caller owns each *out. */
#pragma once

#include "base/json.h"

struct db;

/*
 * By name. `suite` may be NULL for all.
 * [{"id", "suite", "name", "fields": {}, "runs", "history": [{"time", "run", "field", "before", "after"}]}]
 */
MUST_USE struct error *machines_list(struct db *db, const char *suite, json_t **out);
/*
 * [{"name", "runs", "order_fields", "run_fields", "machine_fields",
 *   "metrics": [{"name", "type", "display_name", "unit", "unit_abbrev", "bigger_is_better", "ignore_same_hash"}]}]
 */
MUST_USE struct error *suites_list(struct db *db, json_t **out);
/* [{"name", "suite", "order"}] */
MUST_USE struct error *baselines_list(struct db *db, json_t **out);
/* [{"id", "name", "scope", "machines", "created_at", "used_at"}]. The last is right to within a few minutes. */
MUST_USE struct error *tokens_list(struct db *db, json_t **out);
