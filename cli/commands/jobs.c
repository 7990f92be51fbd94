/* jobs.c: the jobs and retry commands. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/list.h"
#include "cli/print/print.h"
#include "db/queue.h"

static struct error *list(struct args *args)
{
	static const struct list_column columns[] = {
		{ .title = ">ID", .column = JOBS_ID, .type = CELL_INTEGER },
		{ .title = "KIND", .column = JOBS_KIND },
		{ .title = "STATE", .column = JOBS_STATE },
		{ .title = ">ATTEMPTS", .column = JOBS_ATTEMPTS, .type = CELL_INTEGER },
		{ .title = ">RUN", .column = JOBS_RUN, .type = CELL_INTEGER },
		{ .title = "SUITE", .column = JOBS_SUITE },
		{ .title = "MACHINE", .column = JOBS_MACHINE },
		{ .title = "BRANCH", .column = JOBS_BRANCH },
		{ .title = "ORDER", .column = JOBS_ORDER },
		{ .title = "SOURCE", .column = JOBS_LABEL },
		{ .title = "ERROR", .column = JOBS_ERROR },
		{ 0 },
	};
	SCOPED(db) db = NULL;
	SCOPED(rows) jobs = NULL;
	struct jobs_query query = { .state = args_text(args, "state"), .housekeeping = args_flag(args, "all") };
	TRY(args_integer(args, "last", 1, INT32_MAX, &query.last));
	TRY(database_open(args, &db));
	TRY(jobs_list(db, &query, &jobs));
	print_list(args, jobs, columns, "there are no such jobs");
	return NULL;
}

const struct command jobs_command = {
	.name = "jobs",
	.summary = "list the queue's jobs, with their errors",
	.example = "perfledger jobs --state failed",
	.options = OPTIONS({ .name = "state", .value = "queued|running|done|failed", .help = "only these" },
			   { .name = "all", .help = "also the analyses and repairs that wait or run" },
			   { .name = "last", .value = "N", .help = "only the latest N" }, OPTION_JSON),
	.run = list,
};

static struct error *retry(struct args *args)
{
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	vector_for_each(word, &args->operands) {
		int64_t id;
		if (!text_to_i64(*word, &id))
			return error_new(ERR_USAGE, "%s is not a job's id", *word);
		TRY(job_retry(db, id));
		print_line("job %" PRId64 " is queued again", id);
	}
	return NULL;
}

const struct command retry_command = {
	.name = "retry",
	.operands = "JOB...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "queue failed jobs again",
	.details = "A failed job keeps its files in the store until it is pruned.",
	.example = "perfledger retry 42",
	.run = retry,
};
