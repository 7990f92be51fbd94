#include "web-hooks/alerts/message.h"

#include <math.h>

#include "base/clock.h"
#include "base/figure.h"
#include "base/json_stream.h"
#include "base/net/url.h"
#include "base/packing.h"
#include "base/text.h"
#include "model/branch.h"
#include "server/read_process.h"
#include "views/comparison/comparison.h"
#include "views/comparison/json.h"
#include "views/regressions.h"
#include "views/run_list.h"

/* One bad revision can slow down thousands of tests, and chat services refuse long messages. */
enum { MOST_LINES = 15, MOST_ITEMS = 200, MOST_NAME_BYTES = 200, MOST_FIELDS = 3 };
enum { MOST_RANGES = 3, MOST_COMMITS = 10 };
enum { DRAFT_BYTES = 512 << 20, DRAFT_SECONDS = 120 };

/* The parts of a message that depend on the run or the revision. */
struct draft {
	struct arena arena;
	const char *subject;
	struct buffer lines; /* Each starts with a line break. */
	size_t line_count;
	struct buffer members; /* Of the JSON object, without its braces. */
};

static void draft_clear(struct draft *draft)
{
	arena_clear(&draft->arena);
	buffer_clear(&draft->lines);
	buffer_clear(&draft->members);
}

/* A user's name on one line, cut after a whole character if it is long. */
static const char *short_name(struct draft *draft, const char *whole)
{
	AUTO_FREE char *name = text_for_terminal(whole ?: "");
	size_t length = strnlen(name, MOST_NAME_BYTES);
	while ((name[length] & 0xc0) == 0x80)
		length--;
	return arena_printf(&draft->arena, "%.*s%s", (int)length, name, name[length] ? "…" : "");
}

static const char *order_name(struct draft *draft, const char *order)
{
	return short_name(draft, commit_short_name(&draft->arena, order ?: ""));
}

static const char *name_of_run(struct draft *draft, const char *machine, const char *branch, const char *order)
{
	AUTO_FREE char *name = run_name(short_name(draft, machine), branch ? short_name(draft, branch) : NULL,
					order_name(draft, order));
	return arena_text(&draft->arena, name);
}

static const char *change_text(struct draft *draft, const char *metric, double ratio)
{
	const char *name = short_name(draft, metric);
	return isnan(ratio) ? name : arena_printf(&draft->arena, "%s %s", name, figure_change(ratio).text);
}

/* `culprit` may be NULL, or have no name. */
static void add_line(struct draft *draft, const char *where, const char *change, const struct culprit *culprit)
{
	if (++draft->line_count > MOST_LINES)
		return;
	buffer_printf(&draft->lines, "\n- %s: %s", where, change);
	if (!culprit || !culprit->name)
		return;
	struct place place = culprit->place;
	buffer_printf(&draft->lines, ", in %s%s%s", short_name(draft, culprit_label(&draft->arena, culprit)),
		      place_text(&draft->arena, place.inlined ? short_name(draft, place.inlined) : NULL,
				 place.line ? short_name(draft, place.line) : NULL),
		      culprit->same_code ? ", whose code is unchanged" : "");
}

static void end_lines(struct draft *draft)
{
	if (draft->line_count > MOST_LINES)
		buffer_printf(&draft->lines, "\n- and %zu more", draft->line_count - MOST_LINES);
}

static void add_url(struct draft *draft, const char *url)
{
	if (url)
		buffer_printf(&draft->lines, " %s", url);
}

static void add_commits(struct draft *draft, const struct linked_range *range)
{
	if (commit_range_is_empty(range))
		return;
	struct arena *arena = &draft->arena;
	buffer_printf(&draft->lines, "\n%s in %s", commit_range_size(arena, range),
		      short_name(draft, commit_range_name(arena, range)));
	add_url(draft, range->url);
	size_t shown = MIN(range->list.count, (size_t)MOST_COMMITS);
	for (size_t i = 0; i < shown; i++) {
		const struct linked_commit *commit = &range->list.items[i];
		buffer_printf(&draft->lines, "\n- %s%s%s%s", range->is_counted ? "" : "the last is ",
			      order_name(draft, commit->hash), commit->subject ? " " : "",
			      short_name(draft, commit->subject));
		add_url(draft, commit->url);
	}
	if (range->count > shown)
		buffer_printf(&draft->lines, "\n- and %zu more", range->count - shown);
}

static const char *what_regressed(struct draft *draft, const struct test_comparison *test)
{
	if (test->status == TEST_NEW_FAILURE)
		return "now fails";
	vector_for_each(metric, &test->metrics)
		if (metric->verdict == VERDICT_REGRESSED)
			return change_text(draft, metric->name,
					   metric->confirmed.entries.count ? metric->confirmed.ratio
									   : metric->adjusted);
	return "slower";
}

static const char *outcome_of_run(struct draft *draft, const struct comparison *comparison)
{
	const struct comparison_summary *summary = &comparison->summary;
	if (!comparison_side_exists(&comparison->before))
		return "the machine's first run";
	if (summary->tests == summary->statuses[TEST_REMOVED])
		return "the run has no tests";
	size_t muted = 0;
	vector_for_each(test, &comparison->tests)
		muted += test->muted && test->verdict == VERDICT_REGRESSED;
	return arena_printf(&draft->arena, "%zu regressed and %zu improved of %zu tests since %s%s",
			    summary->verdicts[VERDICT_REGRESSED] - muted, summary->verdicts[VERDICT_IMPROVED],
			    summary->tests - summary->statuses[TEST_REMOVED],
			    order_name(draft, comparison->before.order),
			    muted ? arena_printf(&draft->arena, ", and %zu muted regressed", muted) : "");
}

static struct error *draft_run(struct db *db, const struct notice *notice, struct draft *draft)
{
	SCOPED(comparison) comparison = NULL;
	TRY(comparison_load_findings(db, notice->run, &comparison));
	const struct comparison_side *after = &comparison->after;
	draft->subject =
		arena_printf(&draft->arena, "%s: %s", name_of_run(draft, after->machine, after->branch, after->order),
			     outcome_of_run(draft, comparison));
	comparison_write_side(&comparison->after, "run", &draft->members);
	comparison_write_side(&comparison->before, "previous", &draft->members);
	comparison_write_summary(&comparison->summary, &draft->members);
	stream_open(&draft->members, "regressed", '[');
	vector_for_each(test, &comparison->tests) {
		if (test->verdict != VERDICT_REGRESSED || test->muted)
			continue;
		add_line(draft, short_name(draft, test->name), what_regressed(draft, test), &test->culprit);
		if (draft->line_count <= MOST_ITEMS)
			comparison_write_test(test, false, &draft->members);
	}
	stream_close(&draft->members, ']');
	end_lines(draft);
	AUTO_JSON commits = commit_range_json(&comparison->commits);
	stream_value(&draft->members, "commits", commits);
	add_commits(draft, &comparison->commits);
	return NULL;
}

static const char *what_changed(struct draft *draft, const struct regression *entry)
{
	AUTO_BUFFER text = { 0 };
	buffer_add_text(&text, entry->kind == KIND_FAILURE ? "keeps failing"
							   : change_text(draft, entry->metric, entry->ratio));
	if (entry->kind == KIND_DRIFT)
		buffer_add_text(&text, " in a slow drift");
	if (entry->last_order)
		buffer_printf(&text, " from %s to %s", order_name(draft, entry->previous_order ?: entry->order),
			      order_name(draft, entry->last_order));
	for (size_t i = 0; i < MIN(entry->machine_change_count, MOST_FIELDS); i++) {
		const struct changed_field *field = &entry->machine_changes[i];
		buffer_printf(&text, "%s %s changed", i ? " and its" : ", as the machine's",
			      short_name(draft, field->name));
		if (field->before && field->after)
			buffer_printf(&text, " from %s to %s", short_name(draft, field->before),
				      short_name(draft, field->after));
	}
	return arena_text(&draft->arena, buffer_text(&text));
}

static const char *revision_name(struct draft *draft, const struct notice *notice)
{
	return order_name(draft, notice->order ?: "a deleted revision");
}

/* " on the branch NAME" if all entries are on one, and else nothing. */
static const char *common_branch(struct draft *draft, const struct regressions *regressions)
{
	const char *branch = regressions->list.items[0].branch;
	vector_for_each(entry, &regressions->list)
		if (!branch || !text_equal(entry->branch, branch))
			return "";
	return arena_printf(&draft->arena, " on the branch %s", short_name(draft, branch));
}

/* Machines that ran different revisions before this one have different ranges. */
static void add_commits_of_entries(struct draft *draft, const struct regressions *regressions)
{
	size_t count = 0;
	vector_for_each(entry, &regressions->list)
		if (!entry->repeats_range && !commit_range_is_empty(&entry->commits) && ++count <= MOST_RANGES)
			add_commits(draft, &entry->commits);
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
				      short_name(draft, entry->test), short_name(draft, entry->machine), command);
	}
}

static struct error *draft_regressions(struct db *db, const struct notice *notice, struct draft *draft)
{
	const struct regression_query query = { .notice = notice->id };
	SCOPED(regressions) regressions = NULL;
	TRY(regressions_load(db, &query, &regressions));
	size_t count = regressions->list.count;
	if (count == 0)
		return error_new(ERR_NOT_FOUND, "the regressions' machines have been deleted");

	draft->subject = arena_printf(&draft->arena, "%zu regression%s confirmed at %s%s", count, plural(count),
				      revision_name(draft, notice), common_branch(draft, regressions));
	stream_text(&draft->members, "suite", notice->suite);
	stream_text(&draft->members, "order", notice->order);
	stream_integer(&draft->members, "count", (int64_t)count);
	stream_open(&draft->members, "regressions", '[');
	vector_for_each(step, &regressions->list) {
		const char *where = arena_printf(&draft->arena, "%s on %s", short_name(draft, step->test),
						 series_label(&draft->arena, short_name(draft, step->machine),
							      step->branch ? short_name(draft, step->branch) : NULL));
		add_line(draft, where, what_changed(draft, step), step->culprit_count ? step->culprits : NULL);
		if (draft->line_count <= MOST_ITEMS) {
			AUTO_JSON item = regression_json(step);
			json_put(item, "bisect", json_text(bisect_command(draft, notice, step)));
			stream_value(&draft->members, NULL, item);
		}
	}
	stream_close(&draft->members, ']');
	end_lines(draft);
	add_commits_of_entries(draft, regressions);
	add_bisect_commands(draft, notice, regressions);
	return NULL;
}

/* Runs in the child. The notice comes in the query, and the draft goes back packed. */
static struct error *draft_in_child(struct http_request *request, struct http_response *response)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { 0 };
	struct notice notice = { .suite = http_query(request, "suite"),
				 .order = http_query(request, "order"),
				 .alert.link = http_query(request, "link") };
	TRY(http_query_integer(request, "id", 0, INT64_MAX, &notice.id));
	TRY(http_query_integer(request, "run", 0, INT64_MAX, &notice.run));
	TRY((notice.run ? draft_run : draft_regressions)(request->db, &notice, &draft));
	pack_text(&response->body, draft.subject);
	pack_text(&response->body, buffer_text(&draft.lines));
	pack_text(&response->body, buffer_text(&draft.members));
	return NULL;
}

static struct error *draft_unpack(struct bytes packed, struct draft *draft)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	draft->subject = arena_text(&draft->arena, unpack_text(&in));
	buffer_add_text(&draft->lines, unpack_text(&in));
	buffer_add_text(&draft->members, unpack_text(&in));
	return unpack_finish(&in, "an alert's draft");
}

/* For a run or a revision that is too large for the child's budget: the message still says that it happened. */
static struct error *draft_without_details(struct db *db, const struct notice *notice, struct draft *draft)
{
	if (!notice->run) {
		draft->subject = arena_printf(&draft->arena, "regressions confirmed at %s: too many to list",
					      revision_name(draft, notice));
		stream_text(&draft->members, "suite", notice->suite);
		stream_text(&draft->members, "order", notice->order);
		buffer_add_text(&draft->members, ",\"count\":null,\"regressions\":[]");
		return NULL;
	}
	SCOPED(run_list) list = NULL;
	SCOPED(error) err = run_list_load(db, &(struct run_list_query){ .id = notice->run }, &list);
	if (err)
		return error_is(err, ERR_NOT_FOUND) ? error_new(ERR_NOT_FOUND, "the run has been deleted") : TAKE(err);
	const struct run_summary *run = list->runs.items;
	draft->subject = arena_printf(&draft->arena, "%s: stored, but too large to compare in an alert",
				      name_of_run(draft, run->machine, run->branch, run->order));
	AUTO_JSON summary = run_summary_json(run);
	stream_value(&draft->members, "run", summary);
	buffer_add_text(&draft->members, ",\"previous\":null,\"summary\":null,\"commits\":null,\"regressed\":[]");
	return NULL;
}

/* A worker may be a thread of the server, so work that grows with the run is done in a child with limits. */
static struct error *draft_within_budget(struct db *db, const struct notice *notice, struct draft *draft)
{
	struct http_request request = { .scope = SCOPE_READ };
	struct http_response response = { 0 };
	const struct http_field fields[] = {
		{ .name = "id", .value = arena_printf(&draft->arena, "%" PRId64, notice->id) },
		{ .name = "run", .value = arena_printf(&draft->arena, "%" PRId64, notice->run) },
		{ .name = "suite", .value = notice->suite },
		{ .name = "order", .value = notice->order },
		{ .name = "link", .value = notice->alert.link },
	};
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (fields[i].value)
			vector_push(&request.query, fields[i]);
	struct read_process *process = read_process_new(
		db_settings_of(db), (struct read_budget){ .memory = DRAFT_BYTES, .seconds = DRAFT_SECONDS });
	SCOPED(error) err = read_process_run(process, draft_in_child, &request, &response);
	if (!err)
		err = draft_unpack(buffer_bytes(&response.body), draft);
	read_process_free(process);
	http_request_clear(&request);
	http_response_clear(&response);
	return error_is(err, ERR_LIMIT) ? draft_without_details(db, notice, draft) : TAKE(err);
}

/* NULL unless the alert has the server's address. */
static const char *page_url(const struct notice *notice, struct arena *arena)
{
	const char *server = notice->alert.link;
	if (!server)
		return NULL;
	if (notice->run)
		return arena_printf(arena, "%s/runs/@%" PRId64, server, notice->run);
	if (!notice->order)
		return arena_printf(arena, "%s/%s", server, notice->suite ? "regressions" : "");
	AUTO_FREE char *order = url_escape(notice->order);
	return arena_printf(arena, "%s/regressions?order=%s", server, order);
}

struct error *message_compose(struct db *db, const struct notice *notice, struct message *message)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { .subject = "This is a test of an alert" };
	if (notice->run || notice->suite)
		TRY(draft_within_budget(db, notice, &draft));
	const char *url = page_url(notice, &draft.arena);
	if (url)
		buffer_printf(&draft.lines, "\n%s", url);
	message->event = notice->run ? "run" : notice->suite ? "regression" : "test";
	message->subject = arena_text(&message->arena, draft.subject);
	message->text = arena_printf(&message->arena, "%s%s", draft.subject, buffer_text(&draft.lines));

	struct buffer *json = &message->json;
	stream_open(json, NULL, '{');
	stream_text(json, "event", message->event);
	stream_integer(json, "id", notice->id);
	stream_text(json, "sent_at", clock_format(clock_now()).text);
	stream_text(json, "subject", message->subject);
	stream_text(json, "text", message->text);
	stream_text(json, "url", url);
	if (draft.members.size)
		buffer_printf(json, ",%s", buffer_text(&draft.members));
	stream_close(json, '}');
	return NULL;
}

void message_clear(struct message *message)
{
	arena_clear(&message->arena);
	buffer_clear(&message->json);
}
