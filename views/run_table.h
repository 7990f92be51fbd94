/* run_table.h: what `show` prints of a run: a few values and the hottest function of each test. */
#pragma once

#include "views/run.h"

/* A new reference to openapi.json's RunTable. */
json_t *run_table_json(const struct run_detail *detail);
