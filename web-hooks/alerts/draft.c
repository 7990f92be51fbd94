#include "web-hooks/alerts/draft.h"

#include <math.h>

#include "base/figure.h"
#include "base/text.h"
#include "compare/hotspots.h"
#include "model/branch.h"

/* Chat services refuse long messages. */
enum { MOST_LINES = 15, MOST_NAME_BYTES = 200, MOST_COMMITS = 10 };

void draft_clear(struct draft *draft)
{
	arena_clear(&draft->arena);
	buffer_clear(&draft->lines);
	buffer_clear(&draft->members);
}

const char *draft_name(struct draft *draft, const char *whole)
{
	AUTO_FREE char *name = text_for_terminal(whole ?: "");
	size_t length = strnlen(name, MOST_NAME_BYTES);
	while ((name[length] & 0xc0) == 0x80)
		length--;
	return arena_printf(&draft->arena, "%.*s%s", (int)length, name, name[length] ? "…" : "");
}

const char *draft_order(struct draft *draft, const char *order)
{
	return draft_name(draft, commit_short_name(&draft->arena, order ?: ""));
}

const char *draft_run_name(struct draft *draft, const char *machine, const char *branch, const char *order)
{
	AUTO_FREE char *name = run_name(draft_name(draft, machine), branch ? draft_name(draft, branch) : NULL,
					draft_order(draft, order));
	return arena_text(&draft->arena, name);
}

const char *draft_change(struct draft *draft, const char *metric, double ratio)
{
	const char *name = draft_name(draft, metric);
	return isnan(ratio) ? name : arena_printf(&draft->arena, "%s %s", name, figure_change(ratio).text);
}

void draft_add_line(struct draft *draft, const char *where, const char *change, const struct culprit *culprit)
{
	if (++draft->line_count > MOST_LINES)
		return;
	buffer_printf(&draft->lines, "\n- %s: %s", where, change);
	if (!culprit || !culprit->name)
		return;
	struct place place = culprit->place;
	buffer_printf(&draft->lines, ", in %s%s%s", draft_name(draft, culprit_label(&draft->arena, culprit)),
		      place_text(&draft->arena, place.inlined ? draft_name(draft, place.inlined) : NULL,
				 place.line ? draft_name(draft, place.line) : NULL),
		      culprit->same_code ? ", whose code is unchanged" : "");
}

void draft_end_lines(struct draft *draft)
{
	if (draft->line_count > MOST_LINES)
		buffer_printf(&draft->lines, "\n- and %zu more", draft->line_count - MOST_LINES);
}

static void add_url(struct draft *draft, const char *url)
{
	if (url)
		buffer_printf(&draft->lines, " %s", url);
}

void draft_add_commits(struct draft *draft, const struct linked_range *range)
{
	if (commit_range_is_empty(range))
		return;
	struct arena *arena = &draft->arena;
	buffer_printf(&draft->lines, "\n%s in %s", commit_range_size(arena, range),
		      draft_name(draft, commit_range_name(arena, range)));
	add_url(draft, range->url);
	size_t shown = MIN(range->list.count, (size_t)MOST_COMMITS);
	for (size_t i = 0; i < shown; i++) {
		const struct linked_commit *commit = &range->list.items[i];
		buffer_printf(&draft->lines, "\n- %s%s%s%s", range->is_counted ? "" : "the last is ",
			      draft_order(draft, commit->hash), commit->subject ? " " : "",
			      draft_name(draft, commit->subject));
		add_url(draft, commit->url);
	}
	if (range->count > shown)
		buffer_printf(&draft->lines, "\n- and %zu more", range->count - shown);
}

const char *draft_revision(struct draft *draft, const struct notice *notice)
{
	return draft_order(draft, notice->order ?: "a deleted revision");
}
