/* runs.c: the runs and delete commands. */
#include "db/runs/runs.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/ingest_setup.h"
#include "cli/print/print.h"
#include "db/machine.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "ingest/upkeep/sweep.h"
#include "views/run_list.h"

static void print_runs(const struct run_list *list)
{
	AUTO_TABLE table = { 0 };
	AUTO_ARENA arena = { 0 };
	table_header(&table, ">ID|SUITE|MACHINE|ORDER|STARTED|>TESTS|>PROFILES|>FAILED PROFILES");
	vector_for_each(run, &list->runs) {
		table_cell(&table, "%" PRId64, run->id);
		table_cell(&table, "%s", run->suite);
		table_cell(&table, "%s",
			   series_label(&arena, run->machine, run->patch.label ? run->patch.branch : run->branch));
		table_cell(&table, "%s", run->order);
		table_cell(&table, "%s", clock_format(run->start_time).text);
		table_cell(&table, "%" PRId64, run->tests);
		table_cell(&table, "%" PRId64, run->profiles);
		table_cell(&table, "%" PRId64, run->failed_profiles);
	}
	table_print(&table);
}

static struct error *list_runs(struct args *args)
{
	SCOPED(db) db = NULL;
	SCOPED(run_list) list = NULL;
	struct run_list_query query = { .suite = args_text(args, "suite"),
					.machine = args_text(args, "machine"),
					.branch = args_flag(args, "tries") ? PATCH_BRANCH : args_text(args, "branch"),
					.order = args_text(args, "order") };
	if (args_flag(args, "tries") && args_flag(args, "branch"))
		return error_new(ERR_USAGE, "--tries lists the patch runs of all branches: leave out --branch");
	TRY(args_integer(args, "last", 1, INT32_MAX, &query.last));
	TRY(database_open(args, &db));
	TRY(run_list_load(db, &query, &list));
	if (args_flag(args, "json")) {
		AUTO_JSON json = run_list_json(list);
		print_json(json);
	} else if (list->runs.count) {
		print_runs(list);
	} else {
		log_info("there are no such runs; `perfledger ingest` stores one");
	}
	return NULL;
}

const struct command runs_command = {
	.name = "runs",
	.summary = "list the stored runs",
	.example = "perfledger runs --machine armv7 --last 7",
	.options = OPTIONS(OPTION_ONLY_MACHINE, OPTION_ONLY_SUITE, OPTION_ONLY_BRANCH, OPTION_ONLY_ORDER,
			   { .name = "tries", .help = "list the patch runs instead" }, OPTION_LAST, OPTION_JSON),
	.run = list_runs,
};

#define SWEEP_WAIT_SECONDS 1.0

static struct error *delete_named(const struct args *args, struct db *db, uint64_t *count)
{
	AUTO_VECTOR struct run_ids ids = { 0 };
	const char *machine = args_text(args, "machine");
	if (machine) {
		TRY(machine_find_whole(db, NULL, machine, vector_add(&ids)));
		return machine_delete(db, ids.items[0], count);
	}
	vector_for_each(name, &args->operands) {
		struct run_ref run;
		TRY(run_find(db, *name, &run));
		TRY(run_ids_add(db, run, &ids));
	}
	*count = ids.count;
	return runs_delete(db, ids.items, ids.count);
}

static struct error *delete_runs(struct args *args)
{
	if (args_flag(args, "machine") == (args->operands.count > 0))
		return error_new(ERR_USAGE, "name either runs or --machine");
	SCOPED(service) service = NULL;
	uint64_t count;
	struct sweep_result swept;
	TRY(service_open(args, &service));
	TRY(service_finish_upgrade(service));
	TRY(delete_named(args, service->db, &count));
	TRY(cleanup_rows(service->db));
	TRY(store_sweep(service->db, service->config.store, &(struct sweep_opts){ .most_wait = SWEEP_WAIT_SECONDS },
			&swept));
	if (swept.is_unfinished) {
		TRY(cleanup_queue(service->db, CLEANUP_ROWS_AND_FILES));
		log_info("the store is busy, so a worker or the next `prune` will remove the remaining files");
	}
	print_line("deleted %" PRIu64 " run%s, and %" PRIu64 " file%s from the store", count, plural(count),
		   swept.blobs, plural(swept.blobs));
	return NULL;
}

const struct command delete_command = {
	.name = "delete",
	.operands = "[RUN...]",
	.most_operands = ANY_NUMBER,
	.summary = "delete runs, with all that only they used",
	.details = "An id is one run, and MACHINE@ORDER is all runs at that order.",
	.example = "perfledger delete armv7@2\nperfledger delete --machine old-bot",
	.options = OPTIONS({ .name = "machine", .value = "NAME", .help = "delete this machine and all its runs" }),
	.run = delete_runs,
};
