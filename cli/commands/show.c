/* show.c: the show command. */
#include <assert.h>

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/print/profile.h"
#include "model/status.h"
#include "model/value.h"
#include "views/run.h"

enum { MOST_METRIC_COLUMNS = 6, SYMBOL_WIDTH = 60 };

static const char *value_text(struct arena *arena, const struct measurement *value)
{
	return value->text ?: arena_text(arena, figure_value(value->number).text);
}

static const char *profile_summary(struct arena *arena, const struct stored_profile *stored)
{
	if (!stored)
		return "";
	if (stored->error)
		return arena_printf(arena, "FAILED: %s", stored->error);
	const struct profile *profile = stored->profile;
	if (!profile->events.count)
		return "no samples";
	const struct profile_symbol *hottest = profile->symbols.count ? profile->symbols.items : NULL;
	struct cost unresolved = { 0 }, total = profile->events.items[0].total;
	vector_for_each(row, &profile->unresolved)
		cost_add(&unresolved, row->costs[0]);
	double unknown = cost_percent(unresolved, total);
	return arena_printf(arena, "%s%s%s",
			    hottest ? arena_printf(arena, "%.0f%% %.*s", cost_percent(hottest->costs[0], total),
						   SYMBOL_WIDTH, hottest->name)
				    : "no symbols",
			    unknown >= 1 ? arena_printf(arena, " (%.0f%% unresolved)", unknown) : "",
			    profile->incomplete ? " (incomplete recording)" : "");
}

/* The test's value of the metric or, of a status, the first sample that failed, if any did. Empty without samples. */
static struct figure metric_cell(const struct suite *suite, const struct test_result *test, size_t position)
{
	assert(position < suite->metrics.count);
	const struct suite_metric *metric = &suite->metrics.items[position];
	AUTO_VECTOR VECTOR(double) samples = { 0 };
	vector_for_each(measurement, &test->measurements) {
		if (measurement->metric != position)
			continue;
		if (status_is_failure(suite, metric, measurement->number, NULL))
			return figure_value(measurement->number);
		vector_push(&samples, measurement->number);
	}
	if (!samples.count)
		return (struct figure){ .text = "" };
	if (metric->type == METRIC_STATUS)
		return figure_value(samples.items[0]);
	return figure_value(
		value_of_samples(samples.items, samples.count, metric->bigger_is_better, metric->use_median));
}

/* With a column for each of the first few metrics that hold numbers other than zero. */
static void print_tests(const struct run_detail *detail)
{
	const struct run *run = detail->run;
	const struct stored_profiles *profiles = detail->profiles;
	AUTO_TABLE table = { 0 };
	bool *used = arena_alloc(&table.arena, run->metric_names.list.count, sizeof *used);
	vector_for_each(test, &run->tests)
		vector_for_each(value, &test->measurements)
			used[value->metric] |= !value->text && value->number != 0;
	AUTO_BUFFER titles = { 0 };
	AUTO_VECTOR VECTOR(size_t) columns = { 0 };
	buffer_add_text(&titles, "TEST");
	for (size_t metric = 0; metric < run->metric_names.list.count && columns.count < MOST_METRIC_COLUMNS;
	     metric++) {
		const char *name = run->metric_names.list.items[metric];
		if (used[metric]) {
			vector_push(&columns, metric);
			buffer_printf(&titles, "|>%.*s", (int)strcspn(name, "|"), name);
		}
	}
	buffer_add_text(&titles, profiles->list.count ? "|HOTTEST" : "|");
	table_header(&table, buffer_text(&titles));
	vector_for_each(test, &run->tests) {
		table_cell(&table, "%s", test->name);
		vector_for_each(metric, &columns)
			table_cell(&table, "%s", metric_cell(detail->suite, test, *metric).text);
		table_cell(&table, "%s", profile_summary(&table.arena, stored_profiles_find(profiles, test->name)));
	}
	table_print(&table);
}

static void print_metrics(const struct run *run, const struct test_result *test)
{
	AUTO_TABLE table = { 0 };
	AUTO_BUFFER samples = { 0 };
	table_header(&table, "METRIC|SAMPLES");
	vector_for_each(value, &test->measurements) {
		buffer_printf(&samples, "%s%s", samples.size ? "  " : "", value_text(&table.arena, value));
		if (value + 1 < test->measurements.items + test->measurements.count && value[1].metric == value->metric)
			continue;
		table_cell(&table, "%s", run->metric_names.list.items[value->metric]);
		table_cell(&table, "%s", buffer_text(&samples));
		samples.size = 0;
	}
	if (test->measurements.count) {
		table_print(&table);
		print_blank_line();
	}
}

static struct error *print_test(const struct args *args, struct db *db, const struct run *run,
				const struct stored_profile *stored)
{
	int64_t limit = PROFILE_ROWS;
	const char *function = args_text(args, "calls");
	TRY(args_integer(args, "limit", 0, INT32_MAX, &limit));
	print_metrics(run, run->tests.items);
	if (!function && (!stored || stored->error)) {
		print_line("%s has no profile%s%s", run->tests.items->name, stored ? ": " : "",
			   stored ? stored->error : "");
		return NULL;
	}
	SCOPED(profile) profile = NULL;
	TRY(profile_load(db, one_run(stored ? stored->run : run->id), run->tests.items->name, PROFILE_STACKS,
			 &profile));
	profile_log_warnings(profile, run->tests.items->name);
	if (function)
		return profile_print_calls(profile, function);
	profile_print(profile, (size_t)limit);
	return NULL;
}

static struct error *show(struct args *args)
{
	SCOPED(db) db = NULL;
	SCOPED(run_detail) detail = NULL;
	struct run_ref id;
	TRY(database_open_run(args, args->operands.items[0], &db, &id));
	TRY(run_detail_load(db, id, args_text(args, "test"), &detail));
	if (args_flag(args, "json")) {
		AUTO_BUFFER text = { 0 };
		run_detail_write(detail, true, &text);
		print_json_text(&text);
		return NULL;
	}
	const struct run *run = detail->run;
	if (args_text(args, "calls") && run->tests.count != 1)
		return error_new(ERR_USAGE, "--calls needs --test");
	print_line("run %" PRId64 ": %s@%s in %s%s%s", run->id, run->machine, run->order, run->suite,
		   run->tests.count == 1 ? ", test " : "", run->tests.count == 1 ? run->tests.items->name : "");
	print_blank_line();
	if (run->tests.count == 1)
		return print_test(args, db, run, stored_profiles_find(detail->profiles, run->tests.items->name));
	print_tests(detail);
	return NULL;
}

const struct command show_command = {
	.name = "show",
	.operands = "RUN",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "print a run's tests, or one test's samples and profile",
	.details = "RUN is an id, MACHINE@ORDER or MACHINE@latest. The table of tests has each metric's value: "
		   "its best sample, or the median where `suite set` has chosen that.",
	.example = "perfledger show armv7@latest\nperfledger show --test regress --json armv7@2",
	.options = OPTIONS({ .name = "test", .value = "NAME", .help = "only this test, in full" }, OPTION_CALLS,
			   OPTION_LIMIT, OPTION_JSON),
	.run = show,
};
