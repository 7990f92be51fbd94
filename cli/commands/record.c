/* record.c: the record command, which runs on a bot. */
#include "bot/record/record.h"

#include <math.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"

enum { DEFAULT_REPEAT = 5, MOST_REPEAT = 10000 };

static void print_result(const struct record_request *request, const struct record_result *result)
{
	static const char *const stacks[] = { [STACKS_NONE] = "",
					      [STACKS_FRAME_POINTERS] = ", with stacks from frame pointers",
					      [STACKS_DWARF] = ", with stacks from DWARF" };
	AUTO_BUFFER line = { 0 };
	if (result->failed)
		buffer_add_text(&line, "failed");
	else
		buffer_printf(&line, "%s at best in %zu run%s", figure_seconds(result->best_time).text, request->repeat,
			      plural(request->repeat));
	if (!result->failed && !isnan(result->peak_bytes))
		buffer_printf(&line, ", %.1f MB", result->peak_bytes / 1e6);
	if (result->samples)
		buffer_printf(&line, "; %" PRIu64 " sample%s of %s%s", result->samples, plural(result->samples),
			      result->events, stacks[result->stacks]);
	log_progress_end();
	print_line("%s: %s%s", request->program.name, buffer_text(&line),
		   result->replaced ? "; it replaces the folder's earlier result" : "");
}

static struct error *run(struct args *args)
{
	int64_t repeat = DEFAULT_REPEAT;
	TRY(args_integer(args, "repeat", 1, MOST_REPEAT, &repeat));
	struct record_request request = {
		.folder = args_text(args, "out"),
		.run = { .machine = args_text(args, "machine"), .order = args_text(args, "order") },
		.program = { .name = args->operands.items[0], .words = args_operands_from(args, 1) },
		.repeat = (size_t)repeat,
		.stacks = args_flag(args, "stacks"),
	};
	if (!request.folder || !*request.folder)
		return error_new(ERR_USAGE, "record needs --out DIR");
	if (args->before_dashes != 1)
		return error_new(ERR_USAGE, "record needs the test's name, then --, then its command");
	SCOPED(runner) runner = NULL;
	struct record_result result;
	TRY(measuring_read_timeout(args, &request.timeout));
	TRY(runner_open(&runner));
	TRY(record_test(runner, &request, &result));
	print_result(&request, &result);
	return NULL;
}

const struct command record_command = {
	.name = "record",
	.operands = "TEST -- COMMAND...",
	.least_operands = 2,
	.most_operands = ANY_NUMBER,
	.summary = "time and profile a program, and add it to a run's folder",
	.details =
		"After a warm-up it times the command, and then runs it once more under perf. The folder gets the times, the "
		"peak memory, the binary's hash and code size, the recording, and the binaries that it needs, so it can be "
		"given to `ingest` or `submit` on any machine. A test that is recorded again replaces the earlier one.\n\n"
		"A program that fails is recorded as a failed test, and without perf the times are still recorded. Both give "
		"a warning and the exit status 0, so that a night goes on.",
	.example = "perfledger record --out night matmul -- ./matmul 1000\n"
		   "perfledger record --out night --stacks --repeat 10 parser/large -- build/parse large.json",
	.options = OPTIONS(
		{ .name = "out", .value = "DIR", .help = "the run's folder" },
		{ .name = "repeat", .value = "N", .help = "timed runs (default 5)" },
		{ .name = "stacks", .help = "record call stacks, from frame pointers or DWARF" }, OPTION_TIMEOUT,
		{ .name = "machine", .value = "NAME", .help = "name the machine now, and not when submitting" },
		{ .name = "order", .value = "REVISION", .help = "likewise the revision that is measured" }),
	.run = run,
};
