#include "web-hooks/alert_message.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/url.h"
#include "db/comparison.h"
#include "db/regressions.h"

#define LARGEST_PERCENTAGE_RATIO 1000

/* One bad revision can slow down thousands of tests, and chat services refuse long messages. */
enum { MOST_LINES = 15, MOST_ITEMS = 200, MOST_NAME_BYTES = 200 };

struct draft {
	struct arena arena;
	const char *event, *subject, *page;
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
	draft->event = "run";
	draft->subject = arena_printf(&draft->arena, "%s@%s: %s", name_at(draft, run, "machine"),
				      name_at(draft, run, "order"), outcome_of_run(draft, comparison));
	draft->page = arena_printf(&draft->arena, "/runs/%" PRId64, notice->run);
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
	AUTO_JSON steps = NULL;
	TRY(regressions_list(db, &query, &steps));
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
	AUTO_FREE char *order = url_escape(notice->order);
	draft->event = "regression";
	draft->subject = arena_printf(&draft->arena, "%zu regression%s confirmed at %s", count, count == 1 ? "" : "s",
				      name_at(draft, json_array_get(steps, 0), "order"));
	draft->page = arena_printf(&draft->arena, "/regressions?order=%s", order);
	draft->details = json_pack("{ss ss sI so}", "suite", notice->suite, "order", notice->order, "count",
				   (json_int_t)count, "regressions", items);
	return NULL;
}

struct error *alert_message(struct db *db, const struct notice *notice, json_t **out)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = {
		.event = "test",
		.subject = "This is a test of an alert",
		.page = "/",
	};
	if (notice->run)
		TRY(draft_run(db, notice, &draft));
	else if (notice->order)
		TRY(draft_regressions(db, notice, &draft));

	if (draft.line_count > MOST_LINES)
		buffer_printf(&draft.lines, "\n- and %zu more", draft.line_count - MOST_LINES);
	const char *url =
		notice->alert.link ? arena_printf(&draft.arena, "%s%s", notice->alert.link, draft.page) : NULL;
	if (url)
		buffer_printf(&draft.lines, "\n%s", url);
	*out = json_pack("{ss sI ss so so so}", "event", draft.event, "id", (json_int_t)notice->id, "sent_at",
			 clock_format(clock_now()).text, "subject", json_text(draft.subject), "text",
			 json_text(arena_printf(&draft.arena, "%s%s", draft.subject, buffer_text(&draft.lines))), "url",
			 json_text(url));
	if (draft.details)
		json_object_update(*out, draft.details);
	return NULL;
}
