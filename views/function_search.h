/* function_search.h: the "functions" of views/search.h. */
#pragma once

#include "base/json.h"

struct db;

MUST_USE struct error *search_functions(struct db *db, struct strings words, json_t **out);
