/* suite.c: the commands that manage suites. */
#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"
#include "compare/history/series.h"
#include "db/metric_settings.h"
#include "db/suite_settings.h"
#include "db/suites.h"
#include "formats/lnt/schema.h"
#include "model/branch.h"
#include "model/value.h"
#include "views/lists.h"

#define LEAST_PERCENT 0.01
#define MOST_PERCENT 1000.0

static struct error *add(struct args *args)
{
	const char *path = args->operands.items[0];
	AUTO_BUFFER yaml = { 0 };
	SCOPED(suite) suite = NULL;
	SCOPED(db) db = NULL;
	bool created;
	TRY(file_read(path, SCHEMA_MAX_BYTES, &yaml));
	TRY(error_wrap(schema_read(buffer_bytes(&yaml), &suite), "%s", path));
	TRY(database_open(args, &db));
	TRY(suite_save(db, suite, &created));
	print_line("%s the suite %s", created ? "added" : "updated", suite->name);
	SCOPED(suite) stored = NULL;
	TRY(suite_load(db, suite->name, &stored));
	vector_for_each(metric, &stored->metrics)
		if (metric->watch == WATCH_UNDECIDED && suite_find_metric(suite, metric->name))
			log_warning(
				"a run added the metric %s, so it is not judged until `suite set %s --metric %s --watch yes`",
				metric->name, suite->name, metric->name);
	return NULL;
}

const struct command suite_add_command = {
	.name = "suite add",
	.operands = "SCHEMA",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "add a suite, or metrics to one, from LNT's YAML schema",
	.details = "nts is built in. Metrics that a schema no longer lists are kept, and so is what `suite set` chose.",
	.example = "perfledger suite add size.yaml",
	.run = add,
};

/* A percentage, with or without its sign, or "default", which gives 0. */
static struct error *parse_threshold(const char *text, double *threshold)
{
	AUTO_FREE char *number = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
	double percent = 0;
	if (!text_equal(text, "default") &&
	    !(text_to_double(number, &percent) && percent >= LEAST_PERCENT && percent <= MOST_PERCENT))
		return error_new(ERR_USAGE, "--threshold takes a percentage from %g%% to %g%%, or default, not '%s'",
				 LEAST_PERCENT, MOST_PERCENT, text);
	*threshold = percent / 100;
	return NULL;
}

static struct error *print_settings(struct db *db, const struct metric_settings *settings)
{
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, settings->suite, &suite));
	const struct suite_metric *metric = suite_find_metric(suite, settings->metric);
	AUTO_FREE char *watching =
		settings->bigger_is_better || settings->watch || metric->watch != WATCH_YES
			? xasprintf(", %s is better, watch %s", metric->bigger_is_better ? "bigger" : "smaller",
				    metric_watch_name(metric->watch))
			: NULL;
	print_line("%s in %s: threshold %g%%, statistic %s, gate %s%s", metric->name, suite->name,
		   100 * (metric->threshold ?: SMALLEST_CHANGE), statistic_name(metric->use_median),
		   metric->never_gates ? "no" : "yes", watching ?: "");
	return NULL;
}

/* NULL if it is not given, and "" for the default. */
static const char *setting_of(const struct args *args, const char *option)
{
	const char *text = args_text(args, option);
	return text_equal(text, "default") ? "" : text;
}

static struct error *print_suite_settings(struct db *db, const char *name, size_t moved)
{
	SCOPED(suite) suite = NULL;
	TRY(suite_load(db, name, &suite));
	print_line("%s: main branch %s, commit URL %s, range URL %s", suite->name,
		   suite->main_branch ?: USUAL_MAIN_BRANCHES, suite->commit_url ?: "none", suite->range_url ?: "none");
	if (moved)
		print_line("that branch's runs on %zu machine%s are now on the main line", moved, plural(moved));
	return NULL;
}

static struct error *set(struct args *args)
{
	double threshold = 0;
	bool use_median = text_equal(args_text(args, "statistic"), statistic_name(true));
	bool gates = text_equal(args_text(args, "gate"), "yes");
	bool bigger_is_better = text_equal(args_text(args, "better"), "bigger");
	enum metric_watch watch = WATCH_YES;
	struct metric_settings settings = {
		.suite = args->operands.items[0],
		.metric = args_text(args, "metric"),
		.threshold = args_flag(args, "threshold") ? &threshold : NULL,
		.use_median = args_flag(args, "statistic") ? &use_median : NULL,
		.gates = args_flag(args, "gate") ? &gates : NULL,
		.bigger_is_better = args_flag(args, "better") ? &bigger_is_better : NULL,
		.watch = metric_watch_parse(args_text(args, "watch"), &watch) ? &watch : NULL,
	};
	const struct suite_settings of_suite = {
		.suite = settings.suite,
		.commit_url = setting_of(args, "commit-url"),
		.range_url = setting_of(args, "range-url"),
		.main_branch = setting_of(args, "main-branch"),
		.may_join = args_flag(args, "join"),
	};
	bool sets_metric = settings.threshold || settings.use_median || settings.gates || settings.bigger_is_better ||
			   settings.watch;
	bool sets_suite = of_suite.commit_url || of_suite.range_url || of_suite.main_branch;
	if (sets_metric != (settings.metric != NULL) || !(sets_metric || sets_suite))
		return error_new(
			ERR_USAGE,
			"give --metric, with --better, --watch, --threshold, --statistic or --gate; or give --commit-url, --range-url or --main-branch");
	if (settings.threshold)
		TRY(parse_threshold(args_text(args, "threshold"), &threshold));
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	SCOPED(transaction) transaction = NULL;
	size_t moved = 0;
	TRY(db_begin(db, &transaction));
	if (sets_suite)
		TRY(suite_settings_save(db, &of_suite, &moved));
	if (sets_metric)
		TRY(metric_settings_save(db, &settings));
	TRY(db_commit(TAKE(transaction)));
	if (sets_suite)
		TRY(print_suite_settings(db, settings.suite, moved));
	return sets_metric ? print_settings(db, &settings) : NULL;
}

const struct command suite_set_command = {
	.name = "suite set",
	.operands = "SUITE",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "choose how a metric is judged, the links to commits, or the main branch",
	.details =
		"What is not given stays as it is. The defaults are --threshold default (1%), --statistic best and "
		"--gate yes. After any other change than of the gate, each machine's recent orders are judged again.\n\n"
		"A metric that is not watched is stored, but gives no verdict, step or alert. A fallback is watched only in a "
		"test without execution_time. A metric that a run has added is undecided if its direction is unknown, and is "
		"watched once --better has been given.\n\n"
		"The word default, or an empty value, clears a URL or the main branch, which is then main, master or trunk.",
	.example = "perfledger suite set nts --metric execution_time --threshold 3% --statistic median\n"
		   "perfledger suite set nts --metric compile_time --gate no\n"
		   "perfledger suite set nts --commit-url 'https://git.example.org/project/commit/{commit}'",
	.options = OPTIONS(
		{ .name = "metric", .value = "NAME", .help = "the metric to set" },
		{ .name = "threshold", .value = "PERCENT", .help = "the least change that matters, or default" },
		{ .name = "statistic", .value = "best|median", .help = "which sample is a run's value" },
		{ .name = "gate", .value = "yes|no", .help = "whether its regressions count for --fail-on-regression" },
		{ .name = "better", .value = "smaller|bigger", .help = "which way is an improvement" },
		{ .name = "watch", .value = "yes|no|fallback", .help = "whether it gets verdicts, steps and alerts" },
		{ .name = "commit-url", .value = "URL", .help = "the link to a commit, with {commit}" },
		{ .name = "range-url", .value = "URL", .help = "the link to a range, with {from} and {to}" },
		{ .name = "main-branch", .value = "NAME", .help = "the branch whose runs are the main line" },
		{ .name = "join", .help = "join that branch's stored runs with those of the main line" }),
	.run = set,
};

/* Its name, with the settings that are not the defaults: "compile_time (3%, median, no gate)". */
static void add_metric(const struct rows *metrics, size_t row, struct buffer *out)
{
	AUTO_BUFFER settings = { 0 };
	const char *statistic = rows_text(metrics, row, SUITES_METRIC_STATISTIC);
	const char *watch = rows_text(metrics, row, SUITES_METRIC_WATCH);
	if (!rows_is_null(metrics, row, SUITES_METRIC_THRESHOLD))
		buffer_printf(&settings, ", %g%%", 100 * rows_double(metrics, row, SUITES_METRIC_THRESHOLD));
	if (!text_equal(statistic, statistic_name(false)))
		buffer_printf(&settings, ", %s", statistic);
	if (!rows_bool(metrics, row, SUITES_METRIC_GATES))
		buffer_add_text(&settings, ", no gate");
	if (!text_equal(watch, metric_watch_name(WATCH_YES)))
		buffer_printf(&settings, ", %s",
			      text_equal(watch, metric_watch_name(WATCH_NO)) ? "not watched" : watch);
	buffer_printf(out, "%s%s", out->size ? ", " : "", rows_text(metrics, row, SUITES_METRIC_NAME));
	if (settings.size)
		buffer_printf(out, " (%s)", buffer_text(&settings) + strlen(", "));
}

static void print_suites(const struct nested_list *suites)
{
	static const struct {
		const char *title;
		int column;
	} settings[] = {
		{ .title = "main branch", .column = SUITES_MAIN_BRANCH },
		{ .title = "commit URL", .column = SUITES_COMMIT_URL },
		{ .title = "range URL", .column = SUITES_RANGE_URL },
	};
	AUTO_TABLE table = { 0 };
	table_header(&table, "NAME|>RUNS|METRICS");
	for (size_t suite = 0, metric = 0; suite < rows_count(suites->parents); suite++) {
		AUTO_BUFFER names = { 0 };
		for (; nested_list_has_child(suites, suite, metric); metric++)
			add_metric(suites->children, metric, &names);
		table_cell(&table, "%s", rows_text(suites->parents, suite, SUITES_NAME));
		table_cell(&table, "%" PRId64, rows_i64(suites->parents, suite, SUITES_RUNS));
		table_cell(&table, "%s", buffer_text(&names));
	}
	table_print(&table);
	for (size_t suite = 0; suite < rows_count(suites->parents); suite++)
		for (size_t i = 0; i < COUNT_OF(settings); i++)
			if (!rows_is_null(suites->parents, suite, settings[i].column))
				print_line("%s of %s: %s", settings[i].title,
					   rows_text(suites->parents, suite, SUITES_NAME),
					   rows_text(suites->parents, suite, settings[i].column));
}

static struct error *list(struct args *args)
{
	SCOPED(db) db = NULL;
	SCOPED(nested_list) suites = NULL;
	TRY(database_open(args, &db));
	TRY(suites_list(db, &suites));
	if (args_flag(args, "json")) {
		AUTO_JSON json = nested_list_json(suites);
		print_json(json);
	} else {
		print_suites(suites);
	}
	return NULL;
}

const struct command suite_list_command = {
	.name = "suite list",
	.summary = "list the suites and their metrics",
	.example = "perfledger suite list",
	.options = OPTIONS(OPTION_JSON),
	.run = list,
};
