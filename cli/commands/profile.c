/* profile.c: the profile command. */
#include "cli/print/profile.h"
#include "base/huge_heap.h"
#include "base/log.h"
#include "base/process/parallel.h"
#include "cli/commands.h"
#include "cli/print/print.h"
#include "cli/resolving.h"
#include "views/profile_json.h"

struct profiled_file {
	struct profile *profile;
	struct error *error;
	struct buffer json;
	bool is_read;
};

struct batch {
	struct args *args;
	const struct resolving *resolving;
	size_t limit;
	struct profiled_file *files;
	pthread_mutex_t lock; /* For the rest, and for `is_read`. */
	size_t printed;
	bool is_printing;
};

static struct error *print_file(const struct args *args, struct profiled_file *file, size_t limit)
{
	TRY(TAKE(file->error));
	const struct profile *profile = file->profile;
	const char *function = args_text(args, "calls");
	if (args_flag(args, "json")) {
		print_json_text(&file->json);
	} else {
		if (args->operands.count > 1)
			print_line("== %s", profile->file);
		if (function)
			TRY(error_wrap(profile_print_calls(profile, function), "%s", profile->file));
		else
			profile_print(profile, limit);
	}
	profile_log_warnings(profile, profile->file);
	return NULL;
}

static void finish_file(const struct batch *batch, size_t index)
{
	struct profiled_file *file = &batch->files[index];
	SCOPED(error) err = print_file(batch->args, file, batch->limit);
	if (err) {
		log_error("%s", error_text(err));
		batch->args->exit_status = EXIT_FAILURE;
	}
	profile_free(file->profile);
	buffer_clear(&file->json);
	log_progress("read %zu of %zu recordings", index + 1, batch->args->operands.count);
}

/* Files are printed in order, by one thread at a time, while the others read on. */
static void print_what_is_due(struct batch *batch, struct profiled_file *just_read)
{
	pthread_mutex_lock(&batch->lock);
	just_read->is_read = true;
	while (!batch->is_printing && batch->printed < batch->args->operands.count &&
	       batch->files[batch->printed].is_read) {
		batch->is_printing = true;
		pthread_mutex_unlock(&batch->lock);
		finish_file(batch, batch->printed);
		pthread_mutex_lock(&batch->lock);
		batch->is_printing = false;
		batch->printed++;
	}
	pthread_mutex_unlock(&batch->lock);
}

static void profile_one(void *context, size_t index)
{
	struct batch *batch = context;
	struct profiled_file *file = &batch->files[index];
	file->error = resolving_run(batch->resolving, batch->args->operands.items[index], &file->profile);
	if (file->profile && args_flag(batch->args, "json"))
		profile_json_write(file->profile, NULL, &file->json);
	print_what_is_due(batch, file);
}

static struct error *run(struct args *args)
{
	huge_heap_start();
	int64_t limit = PROFILE_ROWS;
	/* Never freed: at the end of the process, the kernel unmaps all binaries much faster than one by one. */
	static struct resolving *resolving;
	TRY(args_integer(args, "limit", 0, INT32_MAX, &limit));
	TRY(resolving_open(args, NULL, &resolving));
	resolving->options.stacks = args_flag(args, "stacks") || args_text(args, "calls");

	AUTO_FREE struct profiled_file *files = xcalloc(args->operands.count, sizeof *files);
	struct batch batch = { .args = args,
			       .resolving = resolving,
			       .limit = (size_t)limit,
			       .files = files,
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	parallel_for(args->operands.count, profile_one, &batch);
	return NULL;
}

const struct command profile_command = {
	.name = "profile",
	.operands = "FILE...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "print the symbol totals of recordings",
	.details =
		"A recording comes from perf or simpleperf, or is an XRay basic-mode log. - is standard input. No "
		"database is needed.\n\nEvery sample is in exactly one row: a symbol's, the one for symbols below the "
		"threshold, or an unresolved one with its reason.",
	.example = "perfledger profile perf.data\nperfledger profile --symfs sysroot --json night/*.perf_data",
	.options = OPTIONS(
		OPTION_SYMFS, OPTION_KALLSYMS, OPTION_THRESHOLD, OPTION_LIMIT,
		{ .name = "stacks", .help = "also print each function's cost with what it calls" }, OPTION_CALLS,
		{ .name = "binary", .value = "PATH", .help = "the program behind an XRay log" }, OPTION_JSON),
	.run = run,
};
