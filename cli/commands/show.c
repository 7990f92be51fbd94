/* show.c: the show command. Its tables are made from the JSON of views/run_table.h, wherever that comes from. */
#include "cli/commands.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/print/profile.h"
#include "cli/reading.h"
#include "db/runs/runs.h"
#include "views/json_reading.h"
#include "views/run_table.h"

enum { SYMBOL_WIDTH = 60 };

/* Empty if there is none. */
static const char *value_text(struct arena *arena, const json_t *value)
{
	return !value || json_is_string(value) ? read_text(value, arena)
					       : arena_text(arena, figure_value(read_number(value, arena)).text);
}

static const char *profile_summary(struct arena *arena, const json_t *profile)
{
	const char *error = json_get_text(profile, "error"), *hottest = json_get_text(profile, "hottest");
	double unresolved = number_at(profile, "unresolved_percent");
	if (!json_is_object(profile))
		return "";
	if (error)
		return arena_printf(arena, "FAILED: %s", error);
	if (isnan(unresolved))
		return "no samples";
	return arena_printf(arena, "%s%s%s",
			    hottest ? arena_printf(arena, "%.0f%% %.*s", number_at(profile, "hottest_percent"),
						   SYMBOL_WIDTH, hottest)
				    : "no symbols",
			    unresolved >= 1 ? arena_printf(arena, " (%.0f%% unresolved)", unresolved) : "",
			    flag_at(profile, "incomplete") ? " (incomplete recording)" : "");
}

static void print_tests(const json_t *run)
{
	AUTO_TABLE table = { 0 };
	ARENA_LIST(const char *) metrics = { 0 };
	READ_LIST(&metrics, run, "metrics", read_text, &table.arena);
	const json_t *tests = json_object_get(run, "tests"), *test;
	size_t row;
	bool has_profiles = false;
	json_array_foreach(tests, row, test)
		has_profiles |= json_is_object(json_object_get(test, "profile"));
	table_header(&table, "TEST");
	vector_for_each(metric, &metrics)
		table_header(&table, arena_printf(&table.arena, ">%.*s", (int)strcspn(*metric, "|"), *metric));
	table_header(&table, has_profiles ? "HOTTEST" : "");
	json_array_foreach(tests, row, test) {
		const json_t *values = json_object_get(test, "values");
		table_cell(&table, "%s", text_at(test, "name", &table.arena));
		vector_for_each(metric, &metrics)
			table_cell(&table, "%s", value_text(&table.arena, json_object_get(values, *metric)));
		table_cell(&table, "%s", profile_summary(&table.arena, json_object_get(test, "profile")));
	}
	table_print(&table);
}

static void print_samples(json_t *metrics)
{
	AUTO_TABLE table = { 0 };
	table_header(&table, "METRIC|SAMPLES");
	const char *metric;
	const json_t *samples;
	json_object_foreach(metrics, metric, samples) {
		AUTO_BUFFER text = { 0 };
		for (size_t i = 0; i < json_array_size(samples); i++)
			buffer_printf(&text, "%s%s", i ? "  " : "",
				      value_text(&table.arena, json_array_get(samples, i)));
		table_cell(&table, "%s", metric);
		table_cell(&table, "%s", buffer_text(&text));
	}
	if (json_object_size(metrics)) {
		table_print(&table);
		print_blank_line();
	}
}

static struct error *print_test(const struct reading *reading, int64_t run, const json_t *test)
{
	int64_t limit = PROFILE_ROWS;
	const json_t *stored = json_object_get(test, "profile");
	const char *function = args_text(reading->args, "calls"), *name = json_get_text(test, "name") ?: "";
	const char *error = json_get_text(stored, "error");
	TRY(args_integer(reading->args, "limit", 0, INT32_MAX, &limit));
	print_samples(json_object_get(test, "samples"));
	if (!function && (!json_is_object(stored) || error)) {
		print_line("%s has no profile%s%s", name, error ? ": " : "", error ?: "");
		return NULL;
	}
	SCOPED(profile) profile = NULL;
	AUTO_FREE char *id = xasprintf("%" PRId64, json_get_integer(stored, "run") ?: run);
	TRY(reading_profile(reading, id, name, PROFILE_STACKS, &profile));
	profile_log_warnings(profile, name);
	if (function)
		return profile_print_calls(profile, function);
	profile_print(profile, (size_t)limit);
	return NULL;
}

static struct error *load_detail(const struct reading *reading, struct run_detail **out)
{
	struct run_ref run;
	TRY(run_find(reading->db, reading->args->operands.items[0], &run));
	return run_detail_load(reading->db, run, args_text(reading->args, "test"), out);
}

static struct error *show_json(const struct reading *reading, struct question question)
{
	AUTO_BUFFER text = { 0 };
	SCOPED(run_detail) detail = NULL;
	question.path = "runs/-";
	TRY(reading->remote ? reading_ask_text(reading, &question, &text) : load_detail(reading, &detail));
	if (detail)
		run_detail_write(detail, true, &text);
	print_json_text(&text);
	return NULL;
}

/* "run 5", or for a pooled order "runs 5, 6, 7". */
static void add_ids(const json_t *summary, struct buffer *out)
{
	const json_t *ids = json_object_get(summary, "runs");
	if (json_array_size(ids) < 2) {
		buffer_printf(out, "run %" PRId64, json_get_integer(summary, "id"));
		return;
	}
	buffer_add_text(out, "runs");
	for (size_t i = 0; i < json_array_size(ids); i++)
		buffer_printf(out, "%s %" JSON_INTEGER_FORMAT, i ? "," : "",
			      json_integer_value(json_array_get(ids, i)));
}

static struct error *show_tables(const struct reading *reading, struct question question)
{
	AUTO_JSON run = NULL;
	SCOPED(run_detail) detail = NULL;
	question.path = "runs/-/table";
	TRY(reading->remote ? reading_ask_json(reading, &question, JSON_OBJECT, &run) : load_detail(reading, &detail));
	if (detail)
		run = run_table_json(detail);
	const json_t *summary = json_object_get(run, "run"), *tests = json_object_get(run, "tests");
	const json_t *only = json_array_size(tests) == 1 ? json_array_get(tests, 0) : NULL;
	if (args_text(reading->args, "calls") && !only)
		return error_new(ERR_USAGE, "--calls needs --test");
	AUTO_BUFFER ids = { 0 };
	add_ids(summary, &ids);
	print_line("%s: %s in %s%s%s", buffer_text(&ids), json_get_text(run, "name") ?: "",
		   json_get_text(summary, "suite") ?: "", only ? ", test " : "", json_get_text(only, "name") ?: "");
	print_blank_line();
	if (only)
		return print_test(reading, json_get_integer(summary, "id"), only);
	print_tests(run);
	return NULL;
}

static struct error *show(struct args *args)
{
	AUTO_READING reading = { 0 };
	const struct question question = { .fields = QUESTION_FIELDS({ "run", args->operands.items[0] }),
					   .options = QUESTION_OPTIONS("test") };
	TRY(reading_open(args, &reading));
	return (args_flag(args, "json") ? show_json : show_tables)(&reading, question);
}

const struct command show_command = {
	.name = "show",
	.operands = "RUN",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "print a run's tests, or one test's samples and profile",
	.details =
		"RUN is an id, MACHINE@ORDER, MACHINE@latest, MACHINE@BRANCH/ORDER or MACHINE@try/LABEL. The table of tests has each metric's value: "
		"its best sample, or the median where `suite set` has chosen that.",
	.example = "perfledger show armv7@latest\nperfledger show --test regress --json armv7@2",
	.options = OPTIONS({ .name = "test", .value = "NAME", .help = "only this test, in full" }, OPTION_CALLS,
			   OPTION_LIMIT, OPTION_READ_SERVER, OPTION_JSON),
	.run = show,
};
