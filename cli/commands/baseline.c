/* baseline.c: the commands that name orders. */
#include "db/baseline.h"

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/list.h"
#include "views/lists.h"

static struct error *set(struct args *args)
{
	SCOPED(db) db = NULL;
	struct run_ref run;
	TRY(database_open_run(args, args->operands.items[1], &db, &run));
	return baseline_set(db, args->operands.items[0], run.id);
}

const struct command baseline_set_command = {
	.name = "baseline set",
	.operands = "NAME RUN",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "name a run's order, for diff --baseline",
	.details = "The name holds for every machine of the suite. prune keeps the runs at a baseline.",
	.example = "perfledger baseline set release armv7@1",
	.run = set,
};

static struct error *list(struct args *args)
{
	static const struct list_column columns[] = {
		{ .title = "NAME", .column = BASELINES_NAME },
		{ .title = "SUITE", .column = BASELINES_SUITE },
		{ .title = "ORDER", .column = BASELINES_ORDER },
		{ 0 },
	};
	SCOPED(db) db = NULL;
	SCOPED(rows) baselines = NULL;
	TRY(database_open(args, &db));
	TRY(baselines_list(db, &baselines));
	print_list(args, baselines, columns, "there are no baselines; `perfledger baseline set` names one");
	return NULL;
}

const struct command baseline_list_command = {
	.name = "baseline list",
	.summary = "list the baselines",
	.example = "perfledger baseline list",
	.options = OPTIONS(OPTION_JSON),
	.run = list,
};

static struct error *forget(struct args *args)
{
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	return baseline_remove(db, args_text(args, "suite"), args->operands.items[0]);
}

const struct command baseline_remove_command = {
	.name = "baseline remove",
	.operands = "NAME",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "forget a baseline's name",
	.example = "perfledger baseline remove release",
	.options = OPTIONS(OPTION_ONLY_SUITE),
	.run = forget,
};
