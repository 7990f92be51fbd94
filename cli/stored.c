#include "cli/stored.h"

#include "base/log.h"
#include "cli/commands/diff.h"
#include "cli/reading.h"
#include "db/analysis/analysis.h"
#include "db/analysis/entries_between.h"
#include "db/baseline.h"
#include "db/profiles/profiles.h"
#include "db/runs/runs.h"
#include "views/comparison/kept.h"

struct error *stored_profile_load(struct args *args, const char *run, enum profile_parts parts, struct profile **out)
{
	AUTO_READING reading = { 0 };
	TRY(reading_open(args, &reading));
	return reading_profile(&reading, run, args_text(args, "test"), parts, out);
}

static struct error *diff_on_database(struct args *args, struct db *db)
{
	const char *baseline = args_text(args, "baseline"), *after = args->operands.items[args->operands.count - 1];
	struct comparison_query query = { .test = args_text(args, "test"), .metrics = args_list(args, "metric") };
	TRY(run_find(db, after, &query.after));
	if (args->operands.count == 2)
		TRY(run_find(db, args->operands.items[0], &query.before));
	else
		TRY(baseline ? baseline_run(db, baseline, query.after.id, &query.before)
			     : comparison_previous_run(db, query.after.id, &query.before));

	bool needs_analysis;
	TRY(entries_between_are_due(db, query.before.id, query.after.id, &needs_analysis));
	if (needs_analysis)
		TRY(analysis_catch_up_now(db));

	/* Tables show only the findings. */
	query.options.detail = args_flag(args, "json") ? COMPARISON_FULL : COMPARISON_FINDINGS;
	/* A gate would have to parse the full JSON, which takes longer than comparing. */
	if (query.options.detail != COMPARISON_FULL || !args_flag(args, "fail-on-regression")) {
		AUTO_BUFFER text = { 0 };
		TRY(comparison_text(db, &query, &text));
		return diff_present_reply(args, &text);
	}
	SCOPED(comparison) comparison = NULL;
	TRY(comparison_load(db, &query, &comparison));
	diff_present(args, comparison);
	return NULL;
}

static struct error *diff_on_server(struct args *args, const struct reading *reading)
{
	const struct strings runs = args->operands;
	bool lacks_analysis = false;
	const struct question question = {
		.path = "runs/-/comparison",
		.fields = QUESTION_FIELDS({ "run", runs.items[runs.count - 1] },
					  { "before", runs.count == 2 ? runs.items[0] : NULL },
					  { "detail", args_flag(args, "json") ? "full" : "findings" }),
		.options = QUESTION_OPTIONS("baseline", "test", "metric"),
		.needs_analysis = true,
		.went_without = &lacks_analysis,
	};
	AUTO_BUFFER reply = { 0 };
	TRY(reading_ask_text(reading, &question, &reply));
	TRY(diff_present_reply(args, &reply));
	if (lacks_analysis && args_flag(args, "fail-on-regression") && !args->exit_status) {
		args->exit_status = EXIT_NOT_JUDGED;
		log_error("could not judge: the analysis that is due may yet confirm a regression between these runs");
	}
	return NULL;
}

struct error *diff_stored(struct args *args)
{
	AUTO_READING reading = { 0 };
	TRY(reading_open(args, &reading));
	return reading.remote ? diff_on_server(args, &reading) : diff_on_database(args, reading.db);
}
