/* commit_range.h: a range's commits, for a terminal or as Markdown. */
#pragma once

#include "cli/print/document.h"
#include "views/commit_range.h"

/* A paragraph with the range and its link, and a list of at most so many commits. Nothing for an empty range. */
void print_commit_range(struct document *document, const struct linked_range *range, size_t most);
