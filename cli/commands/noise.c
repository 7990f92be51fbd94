/* noise.c: the noise command. */
#include <math.h>

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "views/noise.h"

enum { TABLE_ROWS = 20 };

static void print_summary(const struct noise_report *report)
{
	const struct noise_summary *summary = &report->summary;
	if (isnan(summary->median_noise)) {
		print_line("%s has too few runs with %s to tell its noise.", report->machine, report->metric->name);
		return;
	}
	AUTO_BUFFER spikes = { 0 };
	if (!isnan(summary->spike_rate))
		buffer_printf(&spikes, ", and %s of the values are spikes", figure_percent(summary->spike_rate).text);
	print_line(
		"%s, %s over %zu runs: a change of %s can be seen in the median test, %zu of %zu need more than %g%%%s.",
		report->machine, report->metric->name, report->runs, figure_percent(summary->median_noise).text,
		summary->inconclusive, summary->tests, 100 * summary->conclusive_noise, buffer_text(&spikes));
}

static void print_report(const struct noise_report *report)
{
	print_summary(report);
	if (isnan(report->summary.median_noise))
		return;
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, ">SMALLEST CHANGE|>SPIKES|MUTED|TEST");
	vector_for_each(test, &report->tests) {
		table_cell(&table, "%s", figure_percent(test->noise).text);
		table_cell(&table, "%s", figure_percent(test->spike_rate).text);
		table_cell(&table, "%s", test->muted ? "muted" : "");
		table_cell(&table, "%s", test->name);
	}
	print_blank_line();
	table_print(&table);
	if (report->summary.tests > report->tests.count)
		print_line("  and %zu steadier, which --limit 0 lists", report->summary.tests - report->tests.count);
	print_blank_line();
	print_line("A muted test sets off no alert and fails no gate: perfledger mute TEST --machine MACHINE");
}

static struct error *run(struct args *args)
{
	bool as_json = args_flag(args, "json");
	struct noise_query query = { .machine = args->operands.items[0],
				     .suite = args_text(args, "suite"),
				     .branch = args_text(args, "branch"),
				     .metric = args_text(args, "metric"),
				     .limit = as_json ? 0 : TABLE_ROWS };
	SCOPED(db) db = NULL;
	SCOPED(noise_report) report = NULL;
	TRY(args_integer(args, "limit", 0, INT32_MAX, &query.limit));
	TRY(database_open(args, &db));
	TRY(noise_report_load(db, &query, &report));
	if (as_json) {
		AUTO_JSON json = noise_report_json(report);
		print_json(json);
	} else {
		print_report(report);
	}
	return NULL;
}

const struct command noise_command = {
	.name = "noise",
	.operands = "MACHINE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "rank a machine's tests by the smallest change that could be seen",
	.details = "The noisiest test comes first. The noise is that of an ordinary night, measured from the machine's "
		   "recent runs. A spike is a run in which the test was far from its level.",
	.example = "perfledger noise armv7\nperfledger noise armv7 --metric compile_time --limit 50",
	.options = OPTIONS(
		{ .name = "metric", .value = "NAME", .help = "the metric (default: the main one)" },
		{ .name = "suite", .value = "NAME", .help = "the machine's suite, if several have that name" },
		{ .name = "branch", .value = "NAME", .help = "the branch (default: the main line)" },
		{ .name = "limit", .value = "N", .help = "so many tests, or 0 for all (default: 20; all in JSON)" },
		OPTION_JSON),
	.run = run,
};
