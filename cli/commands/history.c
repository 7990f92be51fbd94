/* history.c: the history command. */
#include "views/history.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "db/analysis/analysis.h"

enum { BAR_WIDTH = 24 };

static const char *bar(struct arena *arena, double value, double most)
{
	int width = value > 0 && most > 0 ? (int)(BAR_WIDTH * (value / most) + 0.5) : 0;
	return memset(arena_alloc(arena, (size_t)width + 1, 1), '#', (size_t)width);
}

static double largest(const json_t *list, const char *key)
{
	double most = 0;
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		most = MAX(json_number_value(key ? json_object_get(item, key) : item), most);
	}
	return most;
}

static const char *remark(struct arena *arena, const json_t *entry, const json_t *point)
{
	size_t index;
	json_t *change;
	json_array_foreach(json_object_get(entry, "changes"), index, change)
		if (json_equal(json_object_get(change, "order"), json_object_get(point, "order")))
			return arena_printf(arena, "%s %s (%s)", json_get_text(change, "verdict"),
					    figure_change(number_at(change, "ratio")).text,
					    json_get_text(change, "status"));
	return json_is_true(json_object_get(point, "failed")) ? "failed" : "";
}

static void print_metric(const json_t *entry)
{
	const json_t *points = json_object_get(entry, "points");
	const char *unit = json_get_text(entry, "unit");
	double most = largest(points, "value");
	print_line("%s on %s: %s%s%s", json_get_text(entry, "test"), json_get_text(entry, "machine"),
		   json_get_text(entry, "metric"), unit ? " in " : "", unit ?: "");
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, "ORDER|DATE|>BEST|>SAMPLES||CHANGE");
	size_t index;
	json_t *point;
	json_array_foreach(points, index, point) {
		table_cell(&table, "%s", json_get_text(point, "order"));
		table_cell(&table, "%.10s", json_get_text(point, "time"));
		table_cell(&table, "%s", figure_value(number_at(point, "value")).text);
		table_cell(&table, "%zu", json_array_size(json_object_get(point, "samples")));
		table_cell(&table, "%s", bar(&table.arena, number_at(point, "value"), most));
		table_cell(&table, "%s", remark(&table.arena, entry, point));
	}
	table_print(&table);
}

static void print_symbol(const json_t *entry)
{
	const json_t *symbol = json_array_get(json_object_get(entry, "symbols"), 0),
		     *costs = json_object_get(symbol, "costs");
	const char *event = json_get_text(entry, "event");
	double most = largest(costs, NULL);
	print_line("%s in %s on %s: %s", json_get_text(symbol, "name"), json_get_text(entry, "test"),
		   json_get_text(entry, "machine"), event);
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, "ORDER|DATE|>COST|>SHARE|");
	size_t index;
	json_t *point;
	json_array_foreach(json_object_get(entry, "points"), index, point) {
		double cost = json_number_value(json_array_get(costs, index));
		table_cell(&table, "%s", json_get_text(point, "order"));
		table_cell(&table, "%.10s", json_get_text(point, "time"));
		table_cell(&table, "%s%s", cost > 0 ? "" : "at most ",
			   figure_cost(cost > 0 ? cost : number_at(point, "at_most"), event).text);
		table_cell(&table, "%s",
			   cost > 0 ? arena_printf(&table.arena, "%.1f%%", 100 * cost / number_at(point, "total"))
				    : "");
		table_cell(&table, "%s", bar(&table.arena, cost, most));
	}
	table_print(&table);
}

static struct error *run(struct args *args)
{
	struct history_query query = { args->operands.count ? args->operands.items[0] : args_text(args, "test"),
				       args_text(args, "suite"),
				       args_text(args, "machine"),
				       args_text(args, "metric"),
				       args_text(args, "event"),
				       args_text(args, "symbol") };
	if (!query.test)
		return error_new(ERR_USAGE, "name a test");
	SCOPED(db) db = NULL;
	AUTO_JSON history = NULL;
	TRY(args_integer(args, "last", 1, INT32_MAX, &query.last));
	TRY(database_open(args, &db));
	if (!query.symbol)
		TRY(analysis_catch_up_now(db));
	TRY((query.symbol ? history_of_symbols : history_of_metric)(db, &query, &history));
	if (!json_array_size(history))
		return error_new(ERR_NOT_FOUND, "%s has no profiles", query.test);
	if (args_flag(args, "json"))
		print_json(history);
	for (size_t i = 0; !args_flag(args, "json") && i < json_array_size(history); i++) {
		if (i)
			print_blank_line();
		(query.symbol ? print_symbol : print_metric)(json_array_get(history, i));
	}
	return NULL;
}

const struct command history_command = {
	.name = "history",
	.operands = "TEST",
	.most_operands = 1,
	.summary = "print a test's metric, or one function's cost, across orders",
	.details = "For a test with profiles, profile_time and profile_cycles are metrics too.",
	.example = "perfledger history regress --machine armv7\nperfledger history regress --symbol transform",
	.options =
		OPTIONS({ .name = "test", .value = "NAME", .help = "the same as the operand" },
			{ .name = "metric", .value = "NAME", .help = "the metric (default: the test's main one)" },
			{ .name = "symbol", .value = "NAME", .help = "this function's cost, in place of a metric" },
			{ .name = "event", .value = "NAME", .help = "the event, with --symbol (default: the first)" },
			OPTION_ONLY_MACHINE, OPTION_ONLY_SUITE, OPTION_LAST, OPTION_JSON),
	.run = run,
};
