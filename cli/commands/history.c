/* history.c: the history command. Its tables are made from the views' JSON, wherever that comes from. */
#include <math.h>

#include "base/file.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "db/analysis/analysis.h"
#include "model/branch.h"
#include "model/functions/function_label.h"
#include "model/value.h"
#include "views/json_reading.h"
#include "views/metric_history.h"
#include "views/regressions_reader.h"
#include "views/symbol_history.h"

enum { BAR_WIDTH = 24 };

static void add_bar(struct table *table, double value, double largest)
{
	int width = value > 0 && largest > 0 ? (int)(BAR_WIDTH * (value / largest) + 0.5) : 0;
	char *bar = arena_alloc(&table->arena, (size_t)width + 1, 1);
	memset(bar, '#', (size_t)width);
	table_cell(table, "%s", bar);
}

static const char *order_of(const json_t *point, struct arena *arena)
{
	return commit_short_name(arena, text_at(point, "order", arena));
}

static void add_order_and_date(struct table *table, const json_t *point)
{
	table_cell(table, "%s", order_of(point, &table->arena));
	table_cell(table, "%.10s", text_at(point, "time", &table->arena));
}

/* TEST on MACHINE, with the branch if there is one, and what tells it from the others of `all`. */
static const char *subject_of(const json_t *all, const json_t *history, struct arena *arena)
{
	const char *suite = text_at(history, "suite", arena), *machine = text_at(history, "machine", arena);
	const char *branch = json_get_text(history, "branch");
	bool has_other_suite = false, has_namesake = false;
	const json_t *other;
	size_t i;
	json_array_foreach(all, i, other) {
		if (!text_equal(json_get_text(other, "suite"), suite))
			has_other_suite = true;
		else if (other != history && text_equal(json_get_text(other, "machine"), machine))
			has_namesake |= text_equal(json_get_text(other, "branch"), branch);
	}
	return arena_printf(arena, "%s on %s%s%s", text_at(history, "test", arena),
			    series_label(arena, machine, branch),
			    has_namesake ? arena_printf(arena, " #%zu", count_at(history, "id")) : "",
			    has_other_suite ? arena_printf(arena, " in the suite %s", suite) : "");
}

static const struct regression *entry_at(const struct regressions *entries, const json_t *point)
{
	vector_for_each(step, &entries->list)
		if (text_equal(step->order, json_get_text(point, "order")) &&
		    !text_equal(step->order, step->fixed_order))
			return step;
	return NULL;
}

/* The test's own entry, or else the suite's. */
static void add_change(struct table *table, const struct regressions *changes, const struct regressions *of_suite,
		       const json_t *point)
{
	const struct regression *own = entry_at(changes, point), *step = own ?: entry_at(of_suite, point);
	if (step)
		table_cell(table, "%s%s %s%s (%s)", own ? "" : "all tests ", verdict_name(step->verdict),
			   figure_change(step->ratio).text, step->last_order ? " by drift from here on" : "",
			   step_status_name(step->status));
	else
		table_cell(table, "%s", flag_at(point, "failed") ? "failed" : "");
}

static double measured_value(const json_t *point)
{
	return flag_at(point, "failed") ? NAN : number_at(point, "value");
}

/* One row for the missing orders from *next on that come before `point`, or for NULL all the rest. */
static void add_gap(struct table *table, const json_t *missing, size_t *next, const json_t *point)
{
	size_t first = *next;
	while (*next < json_array_size(missing) &&
	       (!point || count_at(json_array_get(missing, *next), "position") < count_at(point, "position")))
		++*next;
	if (*next == first)
		return;
	add_order_and_date(table, json_array_get(missing, first));
	table_cell(table, "%s", figure_value(NAN).text);
	table_cell(table, "0");
	add_bar(table, 0, 0);
	if (*next - first > 1)
		table_cell(table, "missing from %zu orders, up to %s", *next - first,
			   order_of(json_array_get(missing, *next - 1), &table->arena));
	else
		table_cell(table, "missing");
}

static void print_metric(const json_t *all, const json_t *history)
{
	AUTO_TABLE table = { .indent = 2 };
	SCOPED(regressions) changes = regressions_read(json_object_get(history, "changes"));
	SCOPED(regressions) of_suite = regressions_read(json_object_get(history, "suite_changes"));
	const json_t *points = json_object_get(history, "points"), *missing = json_object_get(history, "missing"),
		     *point;
	size_t i, next_missing = 0;
	double largest = 0;
	json_array_foreach(points, i, point)
		largest = fmax(largest, measured_value(point));
	const char *unit = json_get_text(history, "unit");
	bool is_mean = text_equal(json_get_text(history, "test"), ALL_TESTS);
	bool is_median = text_equal(json_get_text(history, "statistic"), statistic_name(true));
	print_line("%s: %s%s%s%s", subject_of(all, history, &table.arena), text_at(history, "metric", &table.arena),
		   unit ? " in " : "", unit ?: "", is_mean ? ", as a geometric mean that starts at 1" : "");
	table_header(&table, "ORDER|DATE");
	table_header(&table, is_mean ? ">MEAN|>TESTS" : is_median ? ">MEDIAN|>SAMPLES" : ">BEST|>SAMPLES");
	table_header(&table, "|CHANGE");
	json_array_foreach(points, i, point) {
		double value = measured_value(point);
		add_gap(&table, missing, &next_missing, point);
		add_order_and_date(&table, point);
		table_cell(&table, "%s", figure_value(value).text);
		table_cell(&table, "%zu",
			   is_mean ? count_at(point, "tests") : json_array_size(json_object_get(point, "samples")));
		add_bar(&table, value, largest);
		add_change(&table, changes, of_suite, point);
	}
	add_gap(&table, missing, &next_missing, NULL);
	table_print(&table);
}

/* Empty unless the function has namesakes in other binaries. The file's name, or the whole path if a namesake's binary
 * has it too. */
static const char *binary_label(const json_t *functions, const json_t *function, struct arena *arena)
{
	const char *binary = text_at(function, "binary", arena), *label = path_name(binary);
	const json_t *other;
	size_t i;
	bool is_needed = false;
	json_array_foreach(functions, i, other) {
		const char *its_binary = text_at(other, "binary", arena);
		if (text_equal(its_binary, binary))
			continue;
		is_needed = true;
		label = text_equal(path_name(its_binary), path_name(binary)) ? binary : label;
	}
	return is_needed && *binary ? arena_printf(arena, " (%s)", label) : "";
}

static void print_function(const json_t *all, const json_t *history, const json_t *function)
{
	AUTO_TABLE table = { .indent = 2 };
	const json_t *points = json_object_get(history, "points"), *costs = json_object_get(function, "costs"), *point;
	const char *event = text_at(history, "event", &table.arena);
	size_t i;
	double largest = 0;
	json_array_foreach(costs, i, point)
		if (!flag_at(json_array_get(points, i), "failed"))
			largest = fmax(largest, json_number_value(point));
	print_line("%s%s in %s: %s",
		   function_label(&table.arena, json_get_text(function, "source_file"),
				  text_at(function, "name", &table.arena), (struct aliases){ 0 }),
		   binary_label(json_object_get(history, "symbols"), function, &table.arena),
		   subject_of(all, history, &table.arena), event);
	table_header(&table, "ORDER|DATE|>COST|>SHARE|");
	json_array_foreach(points, i, point) {
		bool failed = flag_at(point, "failed");
		double cost = failed ? 0 : json_number_value(json_array_get(costs, i));
		add_order_and_date(&table, point);
		if (failed) {
			table_cell(&table, "failed");
			table_cell(&table, "%s", "");
		} else if (cost > 0) {
			table_cell(&table, "%s", figure_cost(cost, event).text);
			table_cell(&table, "%.1f%%", 100 * cost / number_at(point, "total"));
		} else {
			table_cell(&table, "at most %s", figure_cost(number_at(point, "at_most"), event).text);
			table_cell(&table, "%s", "");
		}
		add_bar(&table, cost, largest);
	}
	table_print(&table);
}

static void print_histories(const json_t *histories, bool of_functions)
{
	const json_t *history;
	size_t i, printed = 0;
	json_array_foreach(histories, i, history) {
		const json_t *functions = json_object_get(history, "symbols");
		for (size_t table = 0; table < (of_functions ? json_array_size(functions) : 1); table++) {
			if (printed++)
				print_blank_line();
			if (of_functions)
				print_function(histories, history, json_array_get(functions, table));
			else
				print_metric(histories, history);
		}
	}
}

static struct error *load_histories(const struct reading *reading, const struct history_query *query, json_t **out)
{
	const struct question question = {
		.path = query->symbol ? "history/symbols" : "history",
		.fields = QUESTION_FIELDS({ "test", query->test }),
		.options =
			QUESTION_OPTIONS("suite", "machine", "branch", "metric", "event", "symbol", "binary", "last"),
		.needs_analysis = !query->symbol,
	};
	if (reading->remote)
		return reading_ask_json(reading, &question, JSON_ARRAY, out);
	if (query->symbol) {
		SCOPED(symbol_histories) histories = NULL;
		TRY(symbol_histories_load(reading->db, query, &histories));
		*out = symbol_histories_json(histories);
	} else {
		SCOPED(metric_histories) histories = NULL;
		TRY(analysis_catch_up_now(reading->db));
		TRY(metric_histories_load(reading->db, query, &histories));
		*out = metric_histories_json(histories);
	}
	return NULL;
}

static struct error *run(struct args *args)
{
	struct history_query query = {
		.test = args->operands.count ? args->operands.items[0] : args_text(args, "test"),
		.suite = args_text(args, "suite"),
		.machine = args_text(args, "machine"),
		.branch = args_text(args, "branch"),
		.metric = args_text(args, "metric"),
		.event = args_text(args, "event"),
		.symbol = args_text(args, "symbol"),
		.binary = args_text(args, "binary"),
	};
	if (args_flag(args, "all-tests") && (query.test || query.symbol))
		return error_new(ERR_USAGE, "--all-tests goes with neither a test nor --symbol");
	if (args_flag(args, "all-tests"))
		query.test = ALL_TESTS;
	if (!query.test)
		return error_new(ERR_USAGE, "name a test, or give --all-tests");
	if (query.binary && !query.symbol)
		return error_new(ERR_USAGE, "--binary goes only with --symbol");
	AUTO_READING reading = { 0 };
	AUTO_JSON histories = NULL;
	TRY(args_integer(args, "last", 1, INT32_MAX, &query.last));
	TRY(reading_open(args, &reading));
	TRY(load_histories(&reading, &query, &histories));
	if (query.symbol && !json_array_size(histories))
		return error_new(ERR_NOT_FOUND, "%s has no profiles", query.test);
	if (args_flag(args, "json"))
		print_json(histories);
	else
		print_histories(histories, query.symbol);
	return NULL;
}

const struct command history_command = {
	.name = "history",
	.operands = "TEST",
	.most_operands = 1,
	.summary = "print a test's metric, or one function's cost, across orders",
	.details =
		"For a test with profiles, profile_time and profile_cycles are metrics too. Functions of one name in "
		"different binaries get a table each. --last counts the orders that have the test.",
	.example = "perfledger history regress --machine armv7\nperfledger history regress --symbol transform\n"
		   "perfledger history --all-tests --machine armv7",
	.options =
		OPTIONS({ .name = "test", .value = "NAME", .help = "the same as the operand" },
			{ .name = "all-tests", .help = "the geometric mean of all tests, which is called " ALL_TESTS },
			{ .name = "metric", .value = "NAME", .help = "the metric (default: the test's main one)" },
			{ .name = "symbol", .value = "NAME", .help = "this function's cost, in place of a metric" },
			{ .name = "binary", .value = "NAME", .help = "only the function of that name in this binary" },
			{ .name = "event", .value = "NAME", .help = "the event, with --symbol (default: the first)" },
			OPTION_ONLY_MACHINE, OPTION_ONLY_BRANCH, OPTION_ONLY_SUITE, OPTION_LAST, OPTION_READ_SERVER,
			OPTION_JSON),
	.run = run,
};
