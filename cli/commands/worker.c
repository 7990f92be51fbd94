/* worker.c: the worker command. */
#include <poll.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"

static struct error *run(struct args *args)
{
	int64_t count = 1;
	AUTO_CLOSE int stop = -1;
	SCOPED(service) service = NULL;
	SCOPED(workers) workers = NULL;
	TRY(args_integer(args, "jobs", 1, 64, &count));
	TRY(service_open(args, &service));
	TRY(catch_stop_signals(&stop));
	TRY(service_start_workers(service, (size_t)count, args_flag(args, "drain"), &workers));
	if (!args_flag(args, "drain"))
		log_info("waiting for jobs");
	struct pollfd ends[] = { { .fd = stop, .events = POLLIN },
				 { .fd = workers_ended_fd(workers), .events = POLLIN } };
	while (poll(ends, COUNT_OF(ends), -1) <= 0)
		continue;
	return NULL;
}

const struct command worker_command = {
	.name = "worker",
	.summary = "work on queued runs, repairs and alerts",
	.details =
		"Any number of workers, on any hosts, may share a database and a store. On SIGTERM a worker finishes or "
		"hands back the jobs in hand. A job that fails shows in `perfledger jobs`.",
	.example = "perfledger worker --drain\nperfledger worker --jobs 4 --debuginfod https://debuginfod.example.org",
	.options = OPTIONS({ .name = "jobs", .value = "N", .help = "how many jobs at once (default 1)" },
			   { .name = "drain", .help = "exit once no job is waiting, running or due a retry" },
			   OPTION_DEBUGINFOD, OPTION_LOG_JSON),
	.run = run,
};
