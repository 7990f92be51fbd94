/* regression_draft.c: what an alert says of the regressions at one revision. */
#include "base/json_stream.h"
#include "base/text.h"
#include "model/branch.h"
#include "views/regressions.h"
#include "web-hooks/alerts/draft.h"

enum { MOST_FIELDS = 3, MOST_RANGES = 3 };

static const char *what_changed(struct draft *draft, const struct regression *entry)
{
	AUTO_BUFFER text = { 0 };
	buffer_add_text(&text, entry->kind == KIND_FAILURE ? "keeps failing"
							   : draft_change(draft, entry->metric, entry->ratio));
	if (entry->kind == KIND_DRIFT)
		buffer_add_text(&text, " in a slow drift");
	if (entry->last_order)
		buffer_printf(&text, " from %s to %s", draft_order(draft, entry->previous_order ?: entry->order),
			      draft_order(draft, entry->last_order));
	for (size_t i = 0; i < MIN(entry->machine_change_count, MOST_FIELDS); i++) {
		const struct changed_field *field = &entry->machine_changes[i];
		buffer_printf(&text, "%s %s changed", i ? " and its" : ", as the machine's",
			      draft_name(draft, field->name));
		if (field->before && field->after)
			buffer_printf(&text, " from %s to %s", draft_name(draft, field->before),
				      draft_name(draft, field->after));
	}
	return arena_text(&draft->arena, buffer_text(&text));
}

/* " on the branch NAME" if all entries are on one, and else nothing. */
static const char *common_branch(struct draft *draft, const struct regressions *regressions)
{
	const char *branch = regressions->list.items[0].branch;
	vector_for_each(entry, &regressions->list)
		if (!branch || !text_equal(entry->branch, branch))
			return "";
	return arena_printf(&draft->arena, " on the branch %s", draft_name(draft, branch));
}

/* Machines that ran different revisions before this one have different ranges. */
static void add_commits_of_entries(struct draft *draft, const struct regressions *regressions)
{
	size_t count = 0;
	vector_for_each(entry, &regressions->list)
		if (!entry->repeats_range && !commit_range_is_empty(&entry->commits) && ++count <= MOST_RANGES)
			draft_add_commits(draft, &entry->commits);
	if (count > MOST_RANGES)
		buffer_printf(&draft->lines, "\nand %zu more range%s", count - MOST_RANGES,
			      plural(count - MOST_RANGES));
}

/* NULL if its commit is known, or it has no range. */
static const char *bisect_command(struct draft *draft, const struct notice *notice, const struct regression *entry)
{
	if (entry->commit.hash || !entry->previous_order || !entry->order)
		return NULL;
	AUTO_FREE char *server = text_shell_word(notice->alert.link ?: "URL");
	return arena_printf(&draft->arena, "perfledger bisect --regression %" PRId64 " --server %s", entry->id, server);
}

/* A drift has no single cause, and a range of one commit needs no search. */
static bool is_worth_bisecting(const struct regression *entry)
{
	return entry->kind != KIND_DRIFT && (!entry->commits.is_counted || entry->commits.count > 1);
}

/* Regressions in one range mostly have one cause, so the first of each stands for the others. */
static void add_bisect_commands(struct draft *draft, const struct notice *notice, const struct regressions *regressions)
{
	size_t count = 0;
	vector_for_each(entry, &regressions->list) {
		const char *command = entry->repeats_range || !is_worth_bisecting(entry)
					      ? NULL
					      : bisect_command(draft, notice, entry);
		if (command && ++count <= MOST_RANGES)
			buffer_printf(&draft->lines, "\nTo find the commit for %s on %s: %s",
				      draft_name(draft, entry->test), draft_name(draft, entry->machine), command);
	}
}

struct error *draft_regressions(struct db *db, const struct notice *notice, struct draft *draft)
{
	const struct regression_query query = { .notice = notice->id };
	SCOPED(regressions) regressions = NULL;
	TRY(regressions_load(db, &query, &regressions));
	size_t count = regressions->list.count;
	if (count == 0)
		return error_new(ERR_NOT_FOUND, "the regressions' machines have been deleted");

	draft->subject = arena_printf(&draft->arena, "%zu regression%s confirmed at %s%s", count, plural(count),
				      draft_revision(draft, notice), common_branch(draft, regressions));
	stream_text(&draft->members, "suite", notice->suite);
	stream_text(&draft->members, "order", notice->order);
	stream_integer(&draft->members, "count", (int64_t)count);
	stream_open(&draft->members, "regressions", '[');
	vector_for_each(step, &regressions->list) {
		const char *where = arena_printf(&draft->arena, "%s on %s", draft_name(draft, step->test),
						 series_label(&draft->arena, draft_name(draft, step->machine),
							      step->branch ? draft_name(draft, step->branch) : NULL));
		draft_add_line(draft, where, what_changed(draft, step), step->culprit_count ? step->culprits : NULL);
		if (draft->line_count <= MOST_ITEMS) {
			AUTO_JSON item = regression_json(step);
			json_put(item, "bisect", json_text(bisect_command(draft, notice, step)));
			stream_value(&draft->members, NULL, item);
		}
	}
	stream_close(&draft->members, ']');
	draft_end_lines(draft);
	add_commits_of_entries(draft, regressions);
	add_bisect_commands(draft, notice, regressions);
	return NULL;
}
