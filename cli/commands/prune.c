/* prune.c: the prune command. */
#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "cli/print/print.h"
#include "db/queue.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "ingest/upkeep/sweep.h"

#define DAY (24.0 * 60 * 60)

/* The date that lies so long ago, or 0 if the option was not given. */
static struct error *read_age(const struct args *args, const char *option, double *date)
{
	static const struct {
		const char *suffix;
		double days;
	} units[] = { { "", 1 }, { "d", 1 }, { "h", 1.0 / 24 }, { "w", 7 }, { "y", 365.25 } };
	const char *age = args_text(args, option);
	if (!age)
		return NULL;
	char *suffix;
	double count = strtod(age, &suffix);
	bool has_count = suffix != age && count >= 0;
	for (size_t i = 0; has_count && i < COUNT_OF(units); i++) {
		if (text_equal(suffix, units[i].suffix)) {
			*date = MAX(clock_now() - count * units[i].days * DAY, 1);
			return NULL;
		}
	}
	return error_new(ERR_USAGE, "--%s takes an age such as 12h, 30d, 8w or 2y", option);
}

static struct error *run(struct args *args)
{
	struct sweep_opts opts = { .extent = args_flag(args, "whole-store") ? SWEEP_WHOLE_STORE : SWEEP_IF_UNKNOWN,
				   .dry_run = args_flag(args, "dry-run") };
	struct runs_pruning old_runs = { .by_start = args_flag(args, "by-start-time"), .count_only = opts.dry_run };
	double jobs_before = 0, tries_before = 0;
	TRY(read_age(args, "runs", &old_runs.before));
	TRY(read_age(args, "tries", &tries_before));
	TRY(read_age(args, "failed-jobs", &jobs_before));
	TRY(read_age(args, "recordings", &opts.recordings_before));
	TRY(read_age(args, "binaries", &opts.binaries_before));

	SCOPED(service) service = NULL;
	uint64_t runs, tries, jobs;
	struct sweep_result swept;
	TRY(service_open(args, &service));
	TRY(service_finish_upgrade(service));
	TRY(runs_prune(service->db, old_runs, &runs));
	TRY(patches_prune(service->db, MAX(tries_before, old_runs.before), opts.dry_run, &tries));
	if (!opts.dry_run)
		TRY(cleanup_rows(service->db));
	TRY(jobs_prune(service->db, jobs_before, opts.dry_run, &jobs));
	TRY(store_sweep(service->db, service->config.store, &opts, &swept));
	AUTO_JSON result = json_pack("{sb so so so so so so}", "dry_run", opts.dry_run, "runs", json_u64(runs), "tries",
				     json_u64(tries), "failed_jobs", json_u64(jobs), "runs_without_recordings",
				     json_u64(swept.runs_released), "files", json_u64(swept.blobs), "bytes",
				     json_u64(swept.bytes));
	if (args_flag(args, "json"))
		print_json(result);
	else
		print_line("%s %" PRIu64 " run%s, %" PRIu64 " patch run%s, %" PRIu64
			   " failed job%s, the recordings of %" PRIu64 " run%s, and %s%" PRIu64 " file%s of %.1f MB",
			   opts.dry_run ? "would delete" : "deleted", runs, plural(runs), tries, plural(tries), jobs,
			   plural(jobs), swept.runs_released, plural(swept.runs_released),
			   opts.dry_run && (runs || tries || jobs) ? "besides theirs " : "", swept.blobs,
			   plural(swept.blobs), (double)swept.bytes / 1e6);
	return NULL;
}

const struct command prune_command = {
	.name = "prune",
	.summary = "drop old recordings, binaries, runs or patch runs",
	.details =
		"An age is in days, or has a unit: 12h, 30d, 8w, 2y. Without any, it removes only files that nothing refers "
		"to. It works in small batches beside running workers, and may be interrupted.\n\nA run whose recordings are gone keeps its totals, code and stacks, "
		"but late symbols can no longer repair it.",
	.example = "perfledger prune --recordings 90d --binaries 1y --tries 30d --dry-run",
	.options = OPTIONS(
		{ .name = "recordings",
		  .value = "AGE",
		  .help = "drop the raw recordings and binaries of runs stored before then" },
		{ .name = "binaries",
		  .value = "AGE",
		  .help = "drop files from add-symbols that are older and that no run uses" },
		{ .name = "runs", .value = "AGE", .help = "delete runs stored before then, except at baselines" },
		{ .name = "tries", .value = "AGE", .help = "delete patch runs stored before then, as --runs does too" },
		{ .name = "by-start-time",
		  .help = "have --runs go by the dates that the bots reported, as for copied history" },
		{ .name = "failed-jobs",
		  .value = "AGE",
		  .help = "delete jobs that failed before then, with their files" },
		{ .name = "whole-store", .help = "also list the whole store, for files that were put there by hand" },
		{ .name = "dry-run", .help = "only say what would go" }, OPTION_JSON),
	.run = run,
};
