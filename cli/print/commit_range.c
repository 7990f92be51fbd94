#include "cli/print/commit_range.h"

/* In Markdown, the name as a link. */
static const char *linked_name(struct document *document, const char *name, const char *url)
{
	name = document_name(document, name);
	return document->markdown && url ? document_text(document, "[%s](<%s>)", name, url) : name;
}

/* For a terminal, what follows a line to link it. */
static const char *url_after(struct document *document, const char *url)
{
	return !document->markdown && url ? document_text(document, "  %s", url) : "";
}

void print_commit_range(struct document *document, const struct linked_range *range, size_t most)
{
	if (commit_range_is_empty(range))
		return;
	struct arena *arena = &document->arena;
	document_paragraph(document, document_text(document, "%s in %s%s", commit_range_size(arena, range),
						   linked_name(document, commit_range_name(arena, range), range->url),
						   url_after(document, range->url)));
	size_t shown = MIN(most, range->list.count);
	for (const struct linked_commit *commit = range->list.items; commit < range->list.items + shown; commit++)
		document_item(document,
			      document_text(document, "%s%s%s%s%s", range->is_counted ? "" : "the last is ",
					    linked_name(document, commit_short_name(arena, commit->hash), commit->url),
					    commit->subject ? " " : "", document_name(document, commit->subject),
					    url_after(document, commit->url)));
	document_left_out(document, range->count, shown);
}
