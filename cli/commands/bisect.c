/* bisect.c: the bisect command. */
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/git.h"
#include "bot/git_process.h"
#include "cli/bisected_regression.h"
#include "cli/checkout.h"
#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/print/bisection.h"

/* For each comparison of two commits. Builds take long, so it may take longer than `compare` before it gives up. */
enum { DEFAULT_SECONDS = 60, DEFAULT_PAIRS = 40 };
/* A program that fails now and then must not end the search, nor change what it is for. */
enum { RETRIES = 2 };

struct bisection {
	const struct args *args;
	const char *folder; /* The user's checkout. */
	struct arena arena;
	struct bisected_regression regression;
	struct bisect_request request;
};

static void bisection_clear(struct bisection *bisection)
{
	notebook_free(bisection->request.trees.notebook);
	runner_free(bisection->request.rounds.runner);
	bisected_regression_clear(&bisection->regression);
	arena_clear(&bisection->arena);
}

/* With these settings in the checkout, the command that an alert shows needs nothing added. */
static struct error *choose_commands(struct bisection *bisection)
{
	struct bisect_request *request = &bisection->request;
	AUTO_VECTOR struct strings settings = { 0 };
	TRY(git_settings(bisection->folder, "^perfledger\\.(build|run)$", &bisection->arena, &settings));
	for (size_t i = 0; i + 1 < settings.count; i += 2)
		if (text_equal(settings.items[i], "perfledger.build"))
			request->trees.build = settings.items[i + 1];
		else
			request->command = words_for_shell(&bisection->arena, settings.items[i + 1]);
	struct strings given = args_operands_from(bisection->args, bisection->args->before_dashes);
	request->trees.build = args_text(bisection->args, "build") ?: request->trees.build;
	request->command = given.count ? given : request->command;
	if (request->trees.build && request->command.count)
		return NULL;
	return error_new(ERR_USAGE,
			 "bisect needs to know how to build and run a commit: add --build 'make' -- ./program, or "
			 "set them once with git config perfledger.build and git config perfledger.run");
}

static struct error *choose_ends(struct bisection *bisection)
{
	const struct args *args = bisection->args;
	const char *names[SIDES], *hashes[SIDES], *fork = NULL;
	if (args->before_dashes == SIDES)
		memcpy(names, args->operands.items, sizeof names);
	else if (args->before_dashes || !bisection->regression.entry)
		return error_new(ERR_USAGE, "bisect needs GOOD and BAD or --regression, then --, then the command");
	else
		TRY(bisected_regression_ends(&bisection->regression, &bisection->arena, names));
	TRY(git_resolve(bisection->folder, (struct strings){ names, SIDES }, &bisection->arena, hashes));
	for (enum side side = BEFORE; side < SIDES; side++)
		if (!hashes[side])
			return error_new(ERR_NOT_FOUND, "the repository has no commit %s: %s", names[side],
					 args->before_dashes ? "it may have to be fetched"
							     : "fetch it, or give the commits as GOOD and BAD");
	error_free(git_merge_base(bisection->folder, hashes[BEFORE], hashes[AFTER], &bisection->arena, &fork));
	if (!fork)
		return error_new(ERR_INPUT,
				 "%s and %s have no history in common: a shallow clone needs git fetch --unshallow",
				 names[BEFORE], names[AFTER]);
	if (text_equal(fork, hashes[AFTER]))
		return error_new(ERR_USAGE,
				 "%s does not come after %s: give the earlier commit first, even if it is the slower",
				 names[AFTER], names[BEFORE]);
	if (!text_equal(fork, hashes[BEFORE]))
		log_warning(
			"%s is no ancestor of %s, so the search starts at %.10s, where they fork, and leaves out what only the first has",
			names[BEFORE], names[AFTER], fork);
	bisection->request.good = fork;
	bisection->request.bad = hashes[AFTER];
	return NULL;
}

static struct error *choose_measure(struct bisection *bisection)
{
	const struct regression *entry = bisection->regression.entry;
	struct rounds *rounds = &bisection->request.rounds;
	*rounds = (struct rounds){ .least_change = SMALLEST_CHANGE,
				   .seconds = DEFAULT_SECONDS,
				   .least_pairs = DEFAULT_PAIRS,
				   .retries = RETRIES };
	if (entry && entry->ratio > 0 && entry->ratio != 1)
		rounds->least_change = fmin(SMALLEST_CHANGE, fabs(entry->ratio - 1) / 2);
	if (entry && !measure_named(entry->metric, &rounds->measure) && !text_after(entry->metric, "profile_") &&
	    !args_flag(bisection->args, "metric"))
		log_warning("the regression is in %s, and what is measured is the time that the command takes",
			    entry->metric);
	return measuring_read_options(bisection->args, rounds);
}

static struct error *open_notebook(struct bisection *bisection, const char *test)
{
	struct arena *arena = &bisection->arena;
	struct bisect_request *request = &bisection->request;
	const char *parent = args_text(bisection->args, "work-dir"), *cache = getenv("XDG_CACHE_HOME"),
		   *home = getenv("HOME");
	if (!parent && cache && *cache)
		parent = arena_printf(arena, "%s/perfledger", cache);
	if (!parent && home && *home)
		parent = arena_printf(arena, "%s/.cache/perfledger", home);
	if (!parent || !*parent)
		return error_new(ERR_USAGE, "give --work-dir a folder to build in");
	const struct strings task = WORDS(
		request->trees.repository, request->trees.subfolder, request->good, request->bad, request->trees.build,
		test, measure_name(request->rounds.measure), arena_printf(arena, "%g", request->rounds.least_change));
	return notebook_open(parent, words_joined(arena, task, request->command), &request->trees.notebook);
}

/* What the commits build and run gets no token, and no variable that would lead its git to the user's checkout. */
static void set_environment(const char *test)
{
	unsetenv("PERFLEDGER_TOKEN");
	unsetenv("OLDPWD");
	git_forget_repository();
	if (*test)
		setenv("PERFLEDGER_TEST", test, true);
}

static struct error *prepare(struct bisection *bisection)
{
	const struct args *args = bisection->args;
	struct worktrees *trees = &bisection->request.trees;
	TRY(checkout_check(bisection->folder));
	TRY(git_locate(bisection->folder, &bisection->arena, &trees->repository, &trees->subfolder));
	AUTO_FREE char *real = realpath(bisection->folder, NULL);
	trees->checkout = arena_text(&bisection->arena, real ?: bisection->folder);
	for (const char *slash = trees->subfolder; (slash = strchr(slash, '/')); slash++)
		trees->checkout = arena_printf(&bisection->arena, "%s/..", trees->checkout);
	bisection->request.may_bisect_failure = !args_flag(args, "metric");
	TRY(bisected_regression_load(args, &bisection->regression));
	TRY(choose_ends(bisection));
	TRY(choose_commands(bisection));
	TRY(choose_measure(bisection));
	const struct regression *entry = bisection->regression.entry;
	const char *test = entry && entry->kind != KIND_SUITE ? entry->test : "";
	TRY(runner_open(&bisection->request.rounds.runner));
	trees->runner = bisection->request.rounds.runner;
	trees->is_incremental = args_flag(args, "incremental");
	set_environment(test);
	return open_notebook(bisection, test);
}

static struct error *note_commit(struct bisection *bisection, const struct bisect_result *result)
{
	const struct regression *entry = bisection->regression.entry;
	enum measure wanted = MEASURE_TIME;
	measure_named(entry->metric, &wanted);
	bool is_its_measure =
		result->measure == wanted || (measure_is_time(result->measure) && measure_is_time(wanted));
	if (!is_its_measure || result->change.verdict != entry->verdict) {
		log_warning("regression %" PRId64 " is another change than this, so the commit is not noted on it",
			    entry->id);
		return NULL;
	}
	if (entry->commit.hash && !text_equal(entry->commit.hash, last_suspect(result)))
		log_warning("this replaces the commit %s, which was noted before", entry->commit.hash);
	TRY(error_wrap(bisected_regression_note(&bisection->regression, result->suspects.items),
		       "the commit is not noted on regression %" PRId64 ", which the same command will try again",
		       entry->id));
	log_info("noted on regression %" PRId64, entry->id);
	return NULL;
}

static struct error *run(struct args *args)
{
	__attribute__((cleanup(bisection_clear))) struct bisection bisection = { .args = args,
										 .folder = args_text(args, "repo")
												   ?: "." };
	bool may_note = !args_flag(args, "server") || getenv("PERFLEDGER_TOKEN");
	AUTO_BISECT_RESULT result = { 0 };
	TRY(prepare(&bisection));
	const struct notebook *notebook = bisection.request.trees.notebook;
	SCOPED(error) err = bisect(&bisection.request, &result);
	/* With an end that does not build or run, there is nothing to go on with. */
	if (err && !result.before && error_is(err, ERR_INPUT))
		error_free(folder_remove(notebook->folder));
	else if (err)
		log_info("the same command goes on from here; its builds are in %s", notebook->folder);
	if (err)
		return TAKE(err);
	(args_flag(args, "json") ? bisection_print_json : bisection_print)(&result);
	fflush(stdout);
	if (bisection.regression.entry && result.outcome == BISECT_FOUND && may_note)
		TRY(note_commit(&bisection, &result));
	SCOPED(error) left = folder_remove(notebook->folder);
	if (left)
		log_warning("%s", error_text(left));
	return NULL;
}

const struct command bisect_command = {
	.name = "bisect",
	.operands = "[GOOD BAD] [-- COMMAND...]",
	.most_operands = ANY_NUMBER,
	.summary = "find the commit that made a program slower",
	.details =
		"It builds commits in trees of its own, runs each beside both ends, and skips those that do not build or run. "
		"It names the commit, the size of the change and the function, or says that the ends do not differ, or how "
		"close it could get. The checkout is never written to. After an interruption, the same command goes on where "
		"it stopped.\n\n"
		"The build and the command run in each commit's tree. They default to git's settings perfledger.build and "
		"perfledger.run, which both go to the shell. With --regression, the range and the metric are that entry's, its "
		"test is in PERFLEDGER_TEST, and the commit is noted on it, which needs a token in PERFLEDGER_TOKEN.",
	.example = "perfledger bisect --build 'make -j8' v1.4 HEAD -- build/bench --size 1000\n"
		   "perfledger bisect --regression 12 --server https://perf.example.org --build make -- ./matmul",
	.options = OPTIONS(
		{ .name = "repo", .value = "DIR", .help = "the git checkout (default: the current folder)" },
		{ .name = "build", .value = "COMMAND", .help = "builds a commit, in the shell" },
		{ .name = "incremental",
		  .help = "keep the files of a tree's last build; the build must then be exact" },
		{ .name = "regression", .value = "ID", .help = "take the range from this entry of `regressions`" },
		OPTION_READ_SERVER,
		{ .name = "metric", .value = MEASURE_NAMES, .help = "what to measure (default: the first)" },
		OPTION_LEAST_CHANGE,
		{ .name = "max-time", .value = "SECONDS", .help = "the most for one comparison of two commits" },
		OPTION_TIMEOUT,
		{ .name = "work-dir",
		  .value = "DIR",
		  .help = "build under this folder (default: ~/.cache/perfledger)" },
		OPTION_JSON),
	.run = run,
};
