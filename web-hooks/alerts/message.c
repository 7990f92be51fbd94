#include "web-hooks/alerts/message.h"

#include <math.h>

#include "base/clock.h"
#include "base/net/url.h"
#include "base/text.h"
#include "server/read_process.h"
#include "views/comparison.h"
#include "views/regressions.h"
#include "views/run_list.h"

#define LARGEST_PERCENTAGE_RATIO 1000

/* One bad revision can slow down thousands of tests, and chat services refuse long messages. */
enum { MOST_LINES = 15, MOST_ITEMS = 200, MOST_NAME_BYTES = 200 };
enum { DRAFT_BYTES = 512 << 20, DRAFT_SECONDS = 120 };

struct draft {
	struct arena arena;
	const char *subject;
	struct buffer lines;
	size_t line_count;
	json_t *details;
};

static void draft_clear(struct draft *draft)
{
	arena_clear(&draft->arena);
	buffer_clear(&draft->lines);
	json_decref(draft->details);
}

/* A user's name, on one line and of a bearable length. */
static const char *name_at(struct draft *draft, const json_t *object, const char *key)
{
	AUTO_FREE char *name = text_for_terminal(json_get_text(object, key) ?: "");
	size_t length = strnlen(name, MOST_NAME_BYTES);
	while ((name[length] & 0xc0) == 0x80)
		length--;
	return arena_printf(&draft->arena, "%.*s%s", (int)length, name, name[length] ? "…" : "");
}

static const char *change_of(struct draft *draft, const json_t *metric, const char *name_key)
{
	const json_t *ratio = json_object_get(metric, "ratio");
	const char *name = name_at(draft, metric, name_key);
	if (!json_is_number(ratio))
		return name;
	double value = json_number_value(ratio);
	return fabs(value) < LARGEST_PERCENTAGE_RATIO
		       ? arena_printf(&draft->arena, "%s %+.1f%%", name, 100 * (value - 1))
		       : arena_printf(&draft->arena, "%s ×%.3g", name, value);
}

static void add_line(struct draft *draft, const char *where, const char *change, const json_t *culprit)
{
	if (++draft->line_count > MOST_LINES)
		return;
	buffer_printf(&draft->lines, "\n- %s: %s", where, change);
	if (json_is_object(culprit))
		buffer_printf(&draft->lines, ", in %s", name_at(draft, culprit, "name"));
}

static void add_item(json_t *items, json_t *item)
{
	if (json_array_size(items) < MOST_ITEMS)
		json_array_append(items, item);
}

static const char *what_regressed(struct draft *draft, const json_t *test)
{
	if (text_equal(json_get_text(test, "status"), "new-failure"))
		return "now fails";
	const json_t *metrics = json_object_get(test, "metrics");
	for (size_t i = 0; i < json_array_size(metrics); i++)
		if (text_equal(json_get_text(json_array_get(metrics, i), "verdict"), "regressed"))
			return change_of(draft, json_array_get(metrics, i), "name");
	return "slower";
}

static const char *outcome_of_run(struct draft *draft, const json_t *comparison)
{
	const json_t *summary = json_object_get(comparison, "summary"), *before = json_object_get(comparison, "before");
	if (!json_is_object(before))
		return "the machine's first run";
	return arena_printf(&draft->arena,
			    "%" PRId64 " regressed and %" PRId64 " improved of %" PRId64 " tests since %s",
			    json_get_integer(summary, "regressed"), json_get_integer(summary, "improved"),
			    json_get_integer(summary, "tests"), name_at(draft, before, "order"));
}

static struct error *draft_run(struct db *db, const struct notice *notice, struct draft *draft)
{
	struct comparison_query query = { .after = notice->run, .detail = COMPARISON_FINDINGS };
	TRY(comparison_previous_run(db, notice->run, &query.before));
	AUTO_JSON comparison = NULL;
	TRY(comparison_load(db, &query, &comparison));

	json_t *regressed = json_array(), *run = json_object_get(comparison, "after");
	const json_t *tests = json_object_get(comparison, "tests");
	for (size_t i = 0; i < json_array_size(tests); i++) {
		json_t *test = json_array_get(tests, i);
		if (!text_equal(json_get_text(test, "verdict"), "regressed"))
			continue;
		add_line(draft, name_at(draft, test, "name"), what_regressed(draft, test),
			 json_object_get(test, "culprit"));
		json_object_del(test, "events");
		add_item(regressed, test);
	}
	draft->subject = arena_printf(&draft->arena, "%s@%s: %s", name_at(draft, run, "machine"),
				      name_at(draft, run, "order"), outcome_of_run(draft, comparison));
	draft->details = json_pack("{sO sO sO so}", "run", run, "previous", json_object_get(comparison, "before"),
				   "summary", json_object_get(comparison, "summary"), "regressed", regressed);
	return NULL;
}

static struct error *draft_regressions(struct db *db, const struct notice *notice, struct draft *draft)
{
	const struct regression_query query = {
		.suite = notice->suite,
		.order = notice->order,
		.machine = notice->alert.machine,
		.verdict = "regressed",
		.status = "confirmed",
	};
	SCOPED(regressions) regressions = NULL;
	TRY(regressions_load(db, &query, &regressions));
	AUTO_JSON steps = regressions_json(regressions);
	size_t count = json_array_size(steps);
	if (count == 0)
		return error_new(ERR_NOT_FOUND, "the regressions have been withdrawn");

	json_t *items = json_array();
	for (size_t i = 0; i < count; i++) {
		json_t *step = json_array_get(steps, i);
		const char *where = arena_printf(&draft->arena, "%s on %s", name_at(draft, step, "test"),
						 name_at(draft, step, "machine"));
		add_line(draft, where, change_of(draft, step, "metric"),
			 json_array_get(json_object_get(step, "culprits"), 0));
		add_item(items, step);
	}
	draft->subject = arena_printf(&draft->arena, "%zu regression%s confirmed at %s", count, count == 1 ? "" : "s",
				      name_at(draft, json_array_get(steps, 0), "order"));
	draft->details = json_pack("{ss ss sI so}", "suite", notice->suite, "order", notice->order, "count",
				   (json_int_t)count, "regressions", items);
	return NULL;
}

/* In a limited child: the notice is in the query, and the reply is the draft. */
static struct error *draft_in_child(struct http_request *request, struct http_response *response)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { 0 };
	struct notice notice = { .suite = http_query(request, "suite"),
				 .order = http_query(request, "order"),
				 .alert.machine = http_query(request, "machine") };
	TRY(http_query_integer(request, "run", 0, INT64_MAX, &notice.run));
	TRY((notice.run ? draft_run : draft_regressions)(request->db, &notice, &draft));
	if (draft.line_count > MOST_LINES)
		buffer_printf(&draft.lines, "\n- and %zu more", draft.line_count - MOST_LINES);
	http_reply_json(response, json_pack("{so so sO}", "subject", json_text(draft.subject), "lines",
					    json_text(buffer_text(&draft.lines)), "details", draft.details));
	return NULL;
}

/* The news goes out even if it is too large to tell in full. */
static struct error *draft_briefly(struct db *db, const struct notice *notice, struct draft *draft)
{
	if (!notice->run) {
		draft->details = json_pack("{ss ss sn s[]}", "suite", notice->suite, "order", notice->order, "count",
					   "regressions");
		draft->subject = arena_printf(&draft->arena, "regressions confirmed at %s: too many to list",
					      name_at(draft, draft->details, "order"));
		return NULL;
	}
	SCOPED(run_list) list = NULL;
	SCOPED(error) err = run_list_load(db, &(struct run_list_query){ .id = notice->run }, &list);
	if (err)
		return error_is(err, ERR_NOT_FOUND) ? error_new(ERR_NOT_FOUND, "the run has been deleted") : TAKE(err);
	AUTO_JSON run = run_summary_json(list->runs.items);
	draft->details = json_pack("{sO sn sn s[]}", "run", run, "previous", "summary", "regressed");
	draft->subject = arena_printf(&draft->arena, "%s@%s: stored, but too large to compare in an alert",
				      name_at(draft, run, "machine"), name_at(draft, run, "order"));
	return NULL;
}

/* A worker may be a server's thread, so what grows with the run happens under a budget, as for a request. */
static struct error *draft_within_budget(struct db *db, const struct notice *notice, struct draft *draft)
{
	struct http_request request = { .scope = SCOPE_READ };
	struct http_response response = { 0 };
	const struct http_field fields[] = { { "run", arena_printf(&draft->arena, "%" PRId64, notice->run) },
					     { "suite", notice->suite },
					     { "order", notice->order },
					     { "machine", notice->alert.machine } };
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (fields[i].value)
			vector_push(&request.query, fields[i]);
	struct read_process *process = read_process_new(
		db_settings_of(db), (struct read_budget){ .memory = DRAFT_BYTES, .seconds = DRAFT_SECONDS });
	AUTO_JSON reply = NULL;
	SCOPED(error)
	err = read_process_run(process, draft_in_child, &request, &response)
		      ?: json_parse(buffer_bytes(&response.body), &reply);
	read_process_free(process);
	http_request_clear(&request);
	http_response_clear(&response);
	if (err)
		return error_is(err, ERR_LIMIT) ? draft_briefly(db, notice, draft) : TAKE(err);
	draft->subject = arena_text(&draft->arena, json_get_text(reply, "subject"));
	buffer_add_text(&draft->lines, json_get_text(reply, "lines"));
	draft->details = json_incref(json_object_get(reply, "details"));
	return NULL;
}

struct error *alert_message(struct db *db, const struct notice *notice, json_t **out)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { .subject = "This is a test of an alert" };
	AUTO_FREE char *order = notice->order ? url_escape(notice->order) : NULL;
	const char *event = notice->run ? "run" : order ? "regression" : "test";
	const char *page = notice->run ? arena_printf(&draft.arena, "/runs/%" PRId64, notice->run)
			   : order     ? arena_printf(&draft.arena, "/regressions?order=%s", order)
				       : "/";
	if (notice->run || order)
		TRY(draft_within_budget(db, notice, &draft));

	const char *url = notice->alert.link ? arena_printf(&draft.arena, "%s%s", notice->alert.link, page) : NULL;
	if (url)
		buffer_printf(&draft.lines, "\n%s", url);
	*out = json_pack("{ss sI ss so so so}", "event", event, "id", (json_int_t)notice->id, "sent_at",
			 clock_format(clock_now()).text, "subject", json_text(draft.subject), "text",
			 json_text(arena_printf(&draft.arena, "%s%s", draft.subject, buffer_text(&draft.lines))), "url",
			 json_text(url));
	if (draft.details)
		json_object_update(*out, draft.details);
	return NULL;
}
