/* compare.c: the compare command. */
#include "base/clock.h"
#include "bot/paired/explanation.h"
#include "cli/commands.h"
#include "cli/commands/diff.h"
#include "cli/measuring.h"

enum { DEFAULT_SECONDS = 30 };

static bool needs_shell(const char *command)
{
	const char *first = command + strspn(command, " \t");
	return strpbrk(command, "|&;<>()$`\\\"'*?[{#~!\n") || memchr(first, '=', strcspn(first, " \t"));
}

static struct strings split_words(struct arena *arena, const char *command)
{
	struct strings words = { .items = arena_alloc(arena, strlen(command) + 1, sizeof *words.items) };
	for (char *rest = arena_text(arena, command), *word; (word = strsep(&rest, " \t"));)
		if (*word)
			words.items[words.count++] = word;
	return words;
}

static struct error *run(struct args *args)
{
	double start = clock_steady();
	const char **commands = args->operands.items;
	AUTO_ARENA arena = { 0 };
	struct program programs[SIDES];
	/* A shell takes time of its own, so both get one or neither does. */
	bool with_shell = needs_shell(commands[BEFORE]) || needs_shell(commands[AFTER]);
	for (enum side side = BEFORE; side < SIDES; side++) {
		programs[side] =
			(struct program){ .name = commands[side], .words = split_words(&arena, commands[side]) };
		if (!programs[side].words.count)
			return error_new(ERR_USAGE, "a command is empty");
		if (with_shell)
			programs[side].words = words_for_shell(&arena, commands[side]);
	}

	struct rounds rounds = { .least_change = SMALLEST_CHANGE,
				 .seconds = DEFAULT_SECONDS,
				 .least_pairs = LEAST_PAIRS };
	SCOPED(runner) runner = NULL;
	SCOPED(comparison) comparison = NULL;
	const struct program *const both[SIDES] = { &programs[BEFORE], &programs[AFTER] };
	struct paired_change change;
	TRY(measuring_read_options(args, &rounds));
	TRY(runner_open(&runner));
	rounds.runner = runner;
	TRY(rounds_compare(&rounds, both, start, &change));
	TRY(explain_change(&rounds, both, start, &change, &comparison));
	diff_present(args, comparison);
	return NULL;
}

const struct command compare_command = {
	.name = "compare",
	.operands = "COMMAND COMMAND",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "run two commands in turn, and say which is slower and where",
	.details =
		"The first command is the earlier version. They run in pairs, each in a random order, until the answer is "
		"sure or the time is up. If they differ, both are recorded with perf to find the function and the line. "
		"--json is that of `diff`, with the interval as the metric's `low` and `high`.\n\n"
		"Quote a command that has arguments. If either needs a shell, both get one. Without --max-time it takes up to "
		"30 seconds, or as long as the eight pairs and four recordings of each take that an answer needs.",
	.example = "perfledger compare old/app new/app\n"
		   "perfledger compare --max-time 120 'xz -6 -k -f big.tar' 'xz -7 -k -f big.tar'",
	.options =
		OPTIONS({ .name = "max-time", .value = "SECONDS", .help = "stop after this long, sure or not" },
			{ .name = "metric",
			  .value = "execution_time|user_time|mem_bytes",
			  .help = "what to compare (default: the first)" },
			OPTION_LEAST_CHANGE, OPTION_TIMEOUT, OPTION_FAIL_ON_REGRESSION, OPTION_MARKDOWN, OPTION_JSON),
	.run = run,
};
