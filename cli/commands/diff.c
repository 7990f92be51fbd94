/* diff.c: the diff command. It compares recordings here, and stored runs in cli/stored.c. */
#include "cli/commands/diff.h"

#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/print/comparison.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "cli/stored.h"
#include "views/comparison/json.h"
#include "views/comparison/recorded_evidence.h"

static void set_exit_status(struct args *args, const struct comparison *comparison)
{
	const struct gate *gate = &comparison->gate;
	if (!args_flag(args, "fail-on-regression") || gate->result == GATE_PASSED)
		return;
	args->exit_status = gate->result == GATE_FAILED ? EXIT_REGRESSION : EXIT_NOT_JUDGED;
	/* So that it comes last where both streams go to one log. */
	fflush(stdout);
	log_error("%s: %s", gate->result == GATE_FAILED ? "the gate fails" : "could not judge", gate->reason ?: "");
}

void diff_present(struct args *args, const struct comparison *comparison)
{
	if (args_flag(args, "json")) {
		AUTO_BUFFER text = { 0 };
		comparison_write(comparison, &text);
		print_json_text(&text);
	} else {
		comparison_print(comparison, args_flag(args, "markdown") ? COMPARISON_MARKDOWN : COMPARISON_TABLE);
	}
	set_exit_status(args, comparison);
}

struct error *diff_present_reply(struct args *args, struct buffer *reply)
{
	bool as_json = args_flag(args, "json");
	if (as_json)
		print_json_text(reply);
	if (as_json && !args_flag(args, "fail-on-regression"))
		return NULL;
	SCOPED(comparison) comparison = NULL;
	TRY(error_wrap(comparison_read(buffer_bytes(reply), &comparison), "the server's reply"));
	if (as_json)
		set_exit_status(args, comparison);
	else
		diff_present(args, comparison);
	return NULL;
}

static struct error *diff_recordings(struct args *args)
{
	AUTO_PAIR pair = { 0 };
	if (args->operands.count != 2)
		return error_new(ERR_USAGE,
				 "%s is not a run's id or MACHINE@ORDER, and a recording needs another to compare with",
				 args->operands.items[0]);
	if (args_flag(args, "metric"))
		return error_new(ERR_USAGE, "--metric goes only with stored runs");
	TRY(operands_load(args,
			  (struct resolve_options){ .threshold = DEFAULT_THRESHOLD, .hits = true, .checksums = true },
			  &pair));

	const struct point gaps[TIMED_KINDS * SIDES] = { 0 };
	struct compared_test test = { .name = args_text(args, "test") ?: path_name(args->operands.items[1]),
				      .present = { true, true },
				      .points = gaps,
				      .profiles = { pair.side[BEFORE], pair.side[AFTER] } };
	struct recorded_evidence evidence = recorded_evidence_of(pair.modules);
	struct compared_runs runs = { .evidence = &evidence.source,
				      .tests = &test,
				      .test_count = 1,
				      .columns = SIDES,
				      .column = { BEFORE, AFTER } };
	SCOPED(comparison) comparison = comparison_new();
	comparison->before.file = arena_text(&comparison->arena, args->operands.items[0]);
	comparison->after.file = arena_text(&comparison->arena, args->operands.items[1]);
	comparison_fill(comparison, &runs, (struct comparison_options){ .detail = COMPARISON_FULL });
	diff_present(args, comparison);
	return NULL;
}

static struct error *run(struct args *args)
{
	if (args_text(args, "baseline") && args->operands.count == 2)
		return error_new(ERR_USAGE, "--baseline stands for the earlier run: give only the later one");
	return operands_are_runs(args) ? diff_stored(args) : diff_recordings(args);
}

const struct command diff_command = {
	.name = "diff",
	.operands = "[BEFORE] AFTER",
	.least_operands = 1,
	.most_operands = 2,
	.summary = "say which tests and functions got slower",
	.details =
		"The operands are stored runs (an id, MACHINE@ORDER or MACHINE@latest) or two recordings. A single run is "
		"compared with its machine's previous order, or with --baseline.\n\nSpeed and size get separate verdicts, "
		"and only a change beyond the noise, or one that later runs have confirmed, gets one. Functions are compared by absolute cost.",
	.example = "perfledger diff armv7@latest\nperfledger diff --test regress armv7@1 armv7@2\n"
		   "perfledger diff --metric speed --fail-on-regression armv7@latest\n"
		   "perfledger diff --before-symfs old --after-symfs new old.data new.data",
	.options = OPTIONS(
		{ .name = "test", .value = "NAME", .help = "only this test, with all its metrics and functions" },
		{ .name = "baseline", .value = "NAME", .help = "compare with this baseline" }, OPTION_JUDGED_METRICS,
		OPTION_FAIL_ON_REGRESSION, OPTION_SYMFS, OPTIONS_SIDES, OPTION_KALLSYMS, OPTION_THRESHOLD,
		OPTION_READ_SERVER, OPTION_MARKDOWN, OPTION_JSON),
	.run = run,
};
