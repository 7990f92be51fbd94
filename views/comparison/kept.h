/* kept.h: a comparison's JSON, which is made only if views/kept_answers.h does not have it. */
#pragma once

#include "views/comparison/comparison.h"

/* Fills an empty buffer. It fails as comparison_load() does. */
MUST_USE struct error *comparison_text(struct db *db, const struct comparison_query *query, struct buffer *out);
/* Appends all that tells the query from another. */
void comparison_query_pack(const struct comparison_query *query, struct buffer *out);
