/* fields.h: the free fields of a machine or a run. */
#pragma once

#include "base/json.h"

/* ERR_LIMIT if they are too many or too large: every list of runs or machines includes them. */
MUST_USE struct error *lnt_check_fields(json_t *fields, const char *owner);

/* A new object with the fields of a machine of the REST API: all but its id, its name and those that are null. */
json_t *lnt_machine_fields(json_t *machine);
