/* ingest.c: the ingest command. */
#include "base/log.h"
#include "base/url.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "cli/print.h"
#include "cli/sources.h"

static struct error *land(const struct args *args, const struct service *service, const char *source)
{
	SCOPED(intake) intake = NULL;
	AUTO_INGESTED stored = { 0 };
	TRY(source_open(args, source, service->ingester.store, service->db, &intake));
	TRY(ingest_land(intake, NULL, &stored));
	AUTO_JSON result = ingested_json(&stored);
	source_announce(result, args_flag(args, "json"));
	if (args_flag(args, "json"))
		print_json(result);
	return NULL;
}

static struct error *queue(const struct args *args, const struct service *service, const char *source)
{
	int64_t job;
	if (url_is_http(source)) {
		struct pull pull = { .urls = { &source, 1 }, .trusted = true };
		if (args_flag(args, "symfs") || args_flag(args, "kallsyms"))
			return error_new(ERR_USAGE,
					 "a worker cannot use --symfs or --kallsyms: give the binaries to add-symbols");
		TRY(source_labels(args, &pull.labels, &pull.threshold));
		TRY(ingest_queue_pull(&service->ingester, service->db, &pull, &job));
	} else {
		SCOPED(intake) intake = NULL;
		TRY(source_open(args, source, service->ingester.store, service->db, &intake));
		TRY(ingest_gather(intake));
		TRY(ingest_queue(intake, NULL, &job));
	}
	AUTO_FREE char *name = source_name(source);
	AUTO_JSON result = json_pack("{sI}", "job", (json_int_t)job);
	if (args_flag(args, "json"))
		print_json(result);
	else
		print_line("job %" PRId64 ": %s is queued", job, name);
	return NULL;
}

static struct error *run(struct args *args)
{
	SCOPED(service) service = NULL;
	TRY(service_open(args, &service));
	vector_for_each(source, &args->operands) {
		AUTO_FREE char *name = source_name(*source);
		SCOPED(error) err = (args_flag(args, "queue") ? queue : land)(args, service, *source);
		if (error_is(err, ERR_USAGE))
			return TAKE(err);
		if (err) {
			err = error_about(err, name);
			log_error("%s", error_text(err));
			args->exit_status = EXIT_FAILURE;
		}
	}
	return args_flag(args, "queue") ? NULL : service_repair_now(service);
}

const struct command ingest_command = {
	.name = "ingest",
	.operands = "SOURCE...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "store runs from folders, archives, reports or URLs",
	.details =
		"Each source is one run. A folder holds recordings and perhaps an LNT report or lit's results. Without "
		"those, a/b.perf_data is the test a/b, and --machine and --order are needed.\n\nBinaries come from --symfs, the "
		"folder itself, and the store. Without --symfs, a local source's recorded paths are tried too. A recording "
		"that cannot be read fails only its own test's profile.",
	.example =
		"perfledger ingest --machine armv7 --order 1 armv7/night1\nperfledger ingest --queue https://ci.example.org/night.tar.gz",
	.options = OPTIONS(OPTIONS_RUN,
			   { .name = "queue", .help = "copy it into the store and leave the rest to a worker" },
			   OPTION_JSON),
	.run = run,
};
