/* history.c: the history command. */
#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "db/analysis/analysis.h"
#include "views/metric_history.h"
#include "views/symbol_history.h"

enum { BAR_WIDTH = 24 };

static void add_bar(struct table *table, double value, double largest)
{
	int width = value > 0 && largest > 0 ? (int)(BAR_WIDTH * (value / largest) + 0.5) : 0;
	char *bar = arena_alloc(&table->arena, (size_t)width + 1, 1);
	memset(bar, '#', (size_t)width);
	table_cell(table, "%s", bar);
}

static void add_order_and_date(struct table *table, const struct history_run *run)
{
	table_cell(table, "%s", run->order);
	table_cell(table, "%.10s", clock_format(run->time).text);
}

static void add_change(struct table *table, const struct metric_history *history, const struct metric_point *point)
{
	vector_for_each(step, &history->changes->list) {
		if (text_equal(step->order, point->run.order) && !text_equal(step->order, step->fixed_order)) {
			table_cell(table, "%s %s%s (%s)", verdict_name(step->verdict), figure_change(step->ratio).text,
				   step->last_order ? " by drift from here on" : "", step_status_name(step->status));
			return;
		}
	}
	table_cell(table, "%s", point->failed ? "failed" : "");
}

static void print_metric(const struct metric_history *history)
{
	double largest = 0;
	vector_for_each(point, &history->points)
		largest = fmax(largest, point->value);
	bool is_mean = text_equal(history->name.test, ALL_TESTS);
	print_line("%s on %s: %s%s%s%s", history->name.test, history->name.machine, history->metric,
		   history->unit ? " in " : "", history->unit ?: "",
		   is_mean ? ", as a geometric mean that starts at 1" : "");
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, "ORDER|DATE");
	table_header(&table, is_mean ? ">MEAN|>TESTS" : history->use_median ? ">MEDIAN|>SAMPLES" : ">BEST|>SAMPLES");
	table_header(&table, "|CHANGE");
	vector_for_each(point, &history->points) {
		add_order_and_date(&table, &point->run);
		table_cell(&table, "%s", figure_value(point->value).text);
		table_cell(&table, "%zu", is_mean ? point->test_count : point->sample_count);
		add_bar(&table, point->value, largest);
		add_change(&table, history, point);
	}
	table_print(&table);
}

/* The file's name, or the whole path if a namesake's binary has that name too. */
static const char *binary_label(const struct symbol_history *history, const struct function_costs *function)
{
	vector_for_each(other, &history->symbols)
		if (other != function && strcmp(path_name(other->binary), path_name(function->binary)) == 0)
			return function->binary;
	return path_name(function->binary);
}

static void print_function(const struct symbol_history *history, const struct function_costs *function)
{
	uint64_t largest = 0;
	for (size_t i = 0; i < history->points.count; i++)
		largest = MAX(largest, function->costs[i]);
	AUTO_TABLE table = { .indent = 2 };
	bool has_namesakes = history->symbols.count > 1 && *function->binary;
	print_line("%s%s in %s on %s: %s", function->name,
		   has_namesakes ? arena_printf(&table.arena, " (%s)", binary_label(history, function)) : "",
		   history->name.test, history->name.machine, history->event);
	table_header(&table, "ORDER|DATE|>COST|>SHARE|");
	for (size_t i = 0; i < history->points.count; i++) {
		const struct cost_point *point = &history->points.items[i];
		double cost = (double)function->costs[i];
		add_order_and_date(&table, &point->run);
		if (cost > 0) {
			table_cell(&table, "%s", figure_cost(cost, history->event).text);
			table_cell(&table, "%.1f%%", 100 * cost / (double)point->total);
		} else {
			table_cell(&table, "at most %s", figure_cost(point->at_most, history->event).text);
			table_cell(&table, "%s", "");
		}
		add_bar(&table, cost, (double)largest);
	}
	table_print(&table);
}

static struct error *show_metric(struct db *db, const struct history_query *query, bool as_json)
{
	SCOPED(metric_histories) histories = NULL;
	TRY(analysis_catch_up_now(db));
	TRY(metric_histories_load(db, query, &histories));
	if (as_json) {
		AUTO_JSON json = metric_histories_json(histories);
		print_json(json);
		return NULL;
	}
	vector_for_each(history, &histories->list) {
		if (history != histories->list.items)
			print_blank_line();
		print_metric(history);
	}
	return NULL;
}

static struct error *show_symbol(struct db *db, const struct history_query *query, bool as_json)
{
	SCOPED(symbol_histories) histories = NULL;
	TRY(symbol_histories_load(db, query, &histories));
	if (!histories->list.count)
		return error_new(ERR_NOT_FOUND, "%s has no profiles", query->test);
	if (as_json) {
		AUTO_JSON json = symbol_histories_json(histories);
		print_json(json);
		return NULL;
	}
	size_t printed = 0;
	vector_for_each(history, &histories->list) {
		vector_for_each(function, &history->symbols) {
			if (printed++)
				print_blank_line();
			print_function(history, function);
		}
	}
	return NULL;
}

static struct error *run(struct args *args)
{
	struct history_query query = {
		.test = args->operands.count ? args->operands.items[0] : args_text(args, "test"),
		.suite = args_text(args, "suite"),
		.machine = args_text(args, "machine"),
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
	SCOPED(db) db = NULL;
	TRY(args_integer(args, "last", 1, INT32_MAX, &query.last));
	TRY(database_open(args, &db));
	return (query.symbol ? show_symbol : show_metric)(db, &query, args_flag(args, "json"));
}

const struct command history_command = {
	.name = "history",
	.operands = "TEST",
	.most_operands = 1,
	.summary = "print a test's metric, or one function's cost, across orders",
	.details =
		"For a test with profiles, profile_time and profile_cycles are metrics too. Functions of one name in "
		"different binaries get a table each.",
	.example = "perfledger history regress --machine armv7\nperfledger history regress --symbol transform\n"
		   "perfledger history --all-tests --machine armv7",
	.options =
		OPTIONS({ .name = "test", .value = "NAME", .help = "the same as the operand" },
			{ .name = "all-tests", .help = "the geometric mean of all tests, which is called " ALL_TESTS },
			{ .name = "metric", .value = "NAME", .help = "the metric (default: the test's main one)" },
			{ .name = "symbol", .value = "NAME", .help = "this function's cost, in place of a metric" },
			{ .name = "binary", .value = "NAME", .help = "only the function of that name in this binary" },
			{ .name = "event", .value = "NAME", .help = "the event, with --symbol (default: the first)" },
			OPTION_ONLY_MACHINE, OPTION_ONLY_SUITE, OPTION_LAST, OPTION_JSON),
	.run = run,
};
