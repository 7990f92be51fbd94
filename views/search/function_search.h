/* function_search.h: the "functions" of views/search/search.h. */
#pragma once

#include "views/search/search.h"
#include "views/search/search_words.h"

/* Call it in a snapshot, with at least one word. */
MUST_USE struct error *search_functions(struct db *db, const struct search_query *query,
					const struct search_words *words, struct search_result *out);
