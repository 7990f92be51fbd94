/* headline.h: the sentence with which a printed comparison begins. */
#pragma once

#include "cli/print/document.h"
#include "views/comparison/result.h"

/* What the gate makes of it, with the reason. Only Markdown has this line, since a comment has no exit status. */
void headline_print_verdict(struct document *document, const struct gate *gate,
			    const struct comparison_summary *summary);
/* For a comparison of a single test. */
void headline_print_test(struct document *document, const struct comparison *comparison);
void headline_print_run(struct document *document, const struct comparison *comparison);

/* "`transform` (+30.1%)", or nothing. */
const char *culprit_text(struct document *document, const struct culprit *culprit);
/* Appends "3 things" to a list with commas, unless the count is 0. */
void list_add_count(struct buffer *list, size_t count, const char *one, const char *many);
