/* ingest.c: the ingest command. */
#include "base/log.h"
#include "base/net/url.h"
#include "base/process/interrupt.h"
#include "cli/checkout.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "cli/print/print.h"
#include "cli/sources.h"
#include "db/pg/db.h"

/* The caller owns *pending even if this fails. */
static struct error *open_run(const struct args *args, const struct service *service, const char *source,
			      struct pending_run **pending)
{
	TRY(source_open(args, source, service->config.store, service->db, pending));
	return checkout_link_run(args, (struct commit_target){ .db = service->db }, *pending);
}

static struct error *store_now(const struct args *args, const struct service *service, const char *source)
{
	SCOPED(pending_run) pending = NULL;
	AUTO_INGEST_RESULT stored = { 0 };
	TRY(open_run(args, service, source, &pending));
	TRY(source_warn_if_failed(pending, commit_run(pending, NULL, &stored)));
	struct run_announcement announcement = {
		.run = stored.run_id,
		.machine = stored.run->machine,
		.branch = stored.run->branch,
		.order = stored.run->order,
		.tests = stored.run->tests.count,
		.profiles = stored.profiles,
		.warnings = stored.warnings.texts,
	};
	source_announce(&announcement, args_flag(args, "json"));
	if (args_flag(args, "json")) {
		AUTO_JSON result = ingest_result_json(&stored);
		print_json(result);
	}
	return NULL;
}

static struct error *queue(const struct args *args, const struct service *service, const char *source)
{
	int64_t job = 0;
	AUTO_WARNING_LIST warnings = { 0 };
	if (url_is_http(source)) {
		AUTO_ARENA arena = { 0 };
		struct pull pull = { .urls = { &source, 1 }, .trusted = true };
		if (args_flag(args, "symfs") || args_flag(args, "kallsyms"))
			return error_new(ERR_USAGE,
					 "a worker cannot use --symfs or --kallsyms: give the binaries to add-symbols");
		TRY(source_labels(args, &pull.labels, &pull.threshold));
		TRY(checkout_link_labels(args, (struct commit_target){ .db = service->db }, &arena, &pull.labels));
		TRY(ingest_queue_pull(&service->config, service->db, &pull, &job));
	} else {
		SCOPED(pending_run) pending = NULL;
		TRY(open_run(args, service, source, &pending));
		TRY(source_warn_if_failed(pending, source_collect_files(pending, &warnings)
							   ?: ingest_queue(pending, NULL, &job)));
		warning_list_add_all(&warnings, pending->warnings.list);
	}
	source_log_warnings(warnings.texts);
	if (args_flag(args, "json")) {
		AUTO_JSON result =
			json_pack("{sI so}", "job", (json_int_t)job, "warnings", warnings_json(warnings.texts));
		print_json(result);
	} else {
		AUTO_FREE char *name = source_name(source);
		print_line("job %" PRId64 ": %s is queued", job, name);
	}
	return NULL;
}

static struct error *check_and_roll_back(struct pending_run *pending)
{
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(pending->db, &transaction));
	return ingest_check(pending);
}

static struct error *dry_run(const struct args *args, const struct service *service, const char *source)
{
	SCOPED(pending_run) pending = NULL;
	AUTO_WARNING_LIST warnings = { 0 };
	TRY(open_run(args, service, source, &pending));
	struct error *refusal = source_collect_files(pending, &warnings) ?: check_and_roll_back(pending);
	warning_list_add_all(&warnings, pending->warnings.list);
	source_log_warnings(warnings.texts);
	dry_run_print(args, &(struct dry_run){ .pending = pending, .warnings = warnings.texts, .refusal = refusal });
	return refusal;
}

static struct error *run(struct args *args)
{
	SCOPED(service) service = NULL;
	__auto_type handle_source = args_flag(args, "dry-run") ? dry_run : args_flag(args, "queue") ? queue : store_now;
	TRY(service_open(args, &service));
	if (handle_source != dry_run)
		TRY(service_finish_upgrade(service));
	vector_for_each(source, &args->operands) {
		AUTO_FREE char *name = source_name(*source);
		SCOPED(error) err = handle_source(args, service, *source);
		TRY(interrupt_check());
		if (error_is(err, ERR_USAGE))
			return TAKE(err);
		if (err) {
			err = error_about(err, name);
			log_error("%s", error_text(err));
			args->exit_status = EXIT_FAILURE;
		}
	}
	return handle_source == store_now ? service_repair_now(service) : NULL;
}

const struct command ingest_command = {
	.name = "ingest",
	.operands = "SOURCE...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "store runs from folders, archives, reports or URLs",
	.details =
		"Each source is one run. A folder holds recordings and perhaps an LNT report, lit's results, or the "
		"output of Google Benchmark, hyperfine, perf stat, go test, cargo bench or pytest-benchmark. "
		"a/b.perf_data is the test a/b. Without an LNT report, --machine and --order are needed. A metric that the "
		"suite lacks is added.\n\nBinaries come from --symfs, the "
		"folder itself, and the store. Without --symfs, a local source's recorded paths are tried too. A recording "
		"that cannot be read fails only its own test's profile.\n\nReports and recordings may be compressed. A warning names "
		"each file or line that looks like results and is not read, and --dry-run lists every file.",
	.example =
		"perfledger ingest --machine armv7 --order 1 armv7/night1\nperfledger ingest --queue https://ci.example.org/night.tar.gz",
	.options = OPTIONS(OPTIONS_RUN,
			   { .name = "queue", .help = "copy it into the store and leave the rest to a worker" },
			   OPTION_JSON),
	.run = run,
};
