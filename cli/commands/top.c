/* top.c: the top command. Its table is made from the JSON of views/top.h, wherever that comes from. */
#include "views/top.h"

#include "base/file.h"
#include "cli/commands.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "db/runs/runs.h"
#include "model/functions/function_label.h"
#include "views/comparison/events_json.h"
#include "views/json_reading.h"

enum { TABLE_ROWS = 20, OMISSIONS_SHOWN = 5 };

/* Among thousands of tests, even the hottest function may have under a thousandth. */
static void add_share(struct table *table, double share)
{
	if (share > 0 && share < 0.001)
		table_cell(table, "%.3f%%", 100 * share);
	else
		table_cell(table, "%s", figure_percent(share).text);
}

static void add_figures(struct table *table, const json_t *part, const char *event)
{
	add_share(table, number_at(part, "share"));
	add_share(table, number_at(part, "mean_share"));
	table_cell(table, "%s", figure_cost(number_at(part, "period"), event).text);
}

static void add_function(struct table *table, const json_t *function, const char *event)
{
	const json_t *test = json_object_get(function, "costliest_test");
	add_figures(table, function, event);
	table_cell(table, "%zu", count_at(function, "tests"));
	table_cell(table, "%s (%s)", json_get_text(test, "name") ?: "", figure_percent(number_at(test, "share")).text);
	table_cell(table, "%s", path_name(json_get_text(function, "binary") ?: ""));
	table_cell(table, "%s",
		   function_label(&table->arena, json_get_text(function, "source_file"),
				  json_get_text(function, "name") ?: "", aliases_read(function, &table->arena)));
}

static void add_remainder(struct table *table, const json_t *part, const char *event, const char *label)
{
	if (!(number_at(part, "mean_share") > 0))
		return;
	add_figures(table, part, event);
	for (int column = 0; column < 3; column++)
		table_cell(table, "%s", "");
	table_cell(table, "(%s)", label);
}

static void print_functions(const json_t *top, const char *event)
{
	AUTO_TABLE table = { 0 };
	const json_t *functions = json_object_get(top, "functions"), *function;
	size_t row, more = count_at(top, "function_count") - json_array_size(functions);
	table_header(&table, ">SHARE|>MEAN SHARE|>COST|>TESTS|COSTLIEST IN|BINARY|FUNCTION");
	json_array_foreach(functions, row, function)
		add_function(&table, function, event);
	add_remainder(&table, json_object_get(top, "other_functions"), event,
		      arena_printf(&table.arena, "%zu more function%s, which --limit 0 lists", more, plural(more)));
	add_remainder(&table, json_object_get(top, "below_threshold"), event, "below the threshold");
	add_remainder(&table, json_object_get(top, "unresolved"), event, "unresolved");
	table_print(&table);
}

/* Over a quarter of the suite, and half as much again as an even share. */
static bool outweighs_the_others(double share, size_t tests)
{
	return share > 0.25 && share * (double)tests > 1.5;
}

static void print_weights(const json_t *top)
{
	const json_t *longest = json_object_get(top, "longest_test"), *note;
	size_t tests = count_at(top, "tests"), row;
	double share = number_at(longest, "share");
	print_blank_line();
	print_line("In SHARE a test weighs as much as it costs. In MEAN SHARE all tests weigh the same.");
	if (outweighs_the_others(share, tests) && text_equal(json_get_text(top, "sort"), top_sort_names[TOP_BY_COST]))
		print_line("%s alone is %s of the cost. Try --sort mean-share.", json_get_text(longest, "name") ?: "",
			   figure_percent(share).text);
	json_array_foreach(json_object_get(top, "notes"), row, note)
		print_line("%s", json_string_value(note) ?: "");
}

static void print_left_out(const json_t *top)
{
	const json_t *omissions = json_object_get(top, "left_out"), *events = json_object_get(top, "events"), *item;
	size_t count = json_array_size(omissions), row;
	if (!count)
		return;
	print_blank_line();
	print_line("Left out: %zu test%s", count, plural(count));
	for (row = 0; row < MIN(count, (size_t)OMISSIONS_SHOWN); row++) {
		item = json_array_get(omissions, row);
		print_line("  %s: %s", json_get_text(item, "test") ?: "", json_get_text(item, "reason") ?: "");
	}
	if (count > OMISSIONS_SHOWN)
		print_line("  and %zu more, which --json lists", count - OMISSIONS_SHOWN);
	AUTO_BUFFER list = { 0 };
	json_array_foreach(events, row, item)
		buffer_printf(&list, "%s%s (%zu test%s)", row ? ", " : "", json_get_text(item, "name") ?: "",
			      count_at(item, "tests"), plural(count_at(item, "tests")));
	if (json_array_size(events) > 1)
		print_line("--event chooses from: %s", buffer_text(&list));
}

static void print_top(const json_t *top)
{
	const char *event = json_get_text(top, "event") ?: "";
	size_t tests = count_at(top, "tests");
	print_line("%s: %s of %s in %zu test%s", json_get_text(top, "name") ?: "",
		   figure_cost(number_at(top, "period"), event).text, event, tests, plural(tests));
	print_blank_line();
	print_functions(top, event);
	print_weights(top);
	print_left_out(top);
}

static struct error *load_text(const struct reading *reading, struct top_query query, struct buffer *out)
{
	const char *run = reading->args->operands.items[0];
	if (reading->remote) {
		AUTO_FREE char *limit = xasprintf("%" PRId64, query.limit);
		const struct question question = { .path = "runs/-/top",
						   .fields = QUESTION_FIELDS({ "run", run }, { "limit", limit }),
						   .options = QUESTION_OPTIONS("event", "sort") };
		return reading_ask_text(reading, &question, out);
	}
	SCOPED(top_report) report = NULL;
	TRY(run_find(reading->db, run, &query.run));
	TRY(top_report_load(reading->db, &query, &report));
	top_report_write(report, out);
	return NULL;
}

static struct error *top(struct args *args)
{
	bool as_json = args_flag(args, "json");
	bool by_mean = text_equal(args_text(args, "sort"), top_sort_names[TOP_BY_MEAN_SHARE]);
	struct top_query query = { .event = args_text(args, "event"),
				   .sort = by_mean ? TOP_BY_MEAN_SHARE : TOP_BY_COST,
				   .limit = as_json ? 0 : TABLE_ROWS };
	AUTO_READING reading = { 0 };
	AUTO_BUFFER text = { 0 };
	TRY(args_integer(args, "limit", 0, INT32_MAX, &query.limit));
	TRY(reading_open(args, &reading));
	TRY(load_text(&reading, query, &text));
	if (as_json) {
		print_json_text(&text);
		return NULL;
	}
	AUTO_JSON json = NULL;
	TRY(error_wrap(json_parse(buffer_bytes(&text), &json), "the server's reply"));
	print_top(json);
	return NULL;
}

const struct command top_command = {
	.name = "top",
	.operands = "RUN",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "list the hottest functions over all of a run's tests",
	.details =
		"RUN is as for show. A function's SHARE is of the cost of all tests together, so a long test weighs more. "
		"Its MEAN SHARE is the mean of its shares of each test, so all weigh the same. TESTS counts those in which it is hot.\n\n"
		"A function adds up over the tests that run the same binary, such as libc. Namesakes in different programs stay apart.",
	.example = "perfledger top armv7@latest\nperfledger top --sort mean-share --limit 50 armv7@2",
	.options = OPTIONS(
		{ .name = "event",
		  .value = "NAME",
		  .help = "the event (default: the measure of time that most tests have)" },
		{ .name = "sort", .value = "cost|mean-share", .help = "what comes first (default: cost)" },
		{ .name = "limit", .value = "N", .help = "so many functions, or 0 for all (default: 20; all in JSON)" },
		OPTION_READ_SERVER, OPTION_JSON),
	.run = top,
};
