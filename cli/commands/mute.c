/* mute.c: the commands that mute tests. */
#include "db/mutes.h"

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/list.h"

#define OPTION_SUITE_OF_TEST \
	BRACED(.name = "suite", .value = "NAME", .help = "the test's suite, if several have such a test")

static struct mute mute_of(const struct args *args)
{
	return (struct mute){ .test = args->operands.items[0],
			      .machine = args_text(args, "machine"),
			      .suite = args_text(args, "suite"),
			      .reason = args_text(args, "reason") };
}

static struct error *add(struct args *args)
{
	SCOPED(db) db = NULL;
	const struct mute mute = mute_of(args);
	TRY(database_open(args, &db));
	return mute_add(db, &mute);
}

const struct command mute_command = {
	.name = "mute",
	.operands = "TEST",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "keep a test out of alerts, gates and the open regressions",
	.details = "Its results are still stored and shown, and its entries in `regressions` are marked as muted.",
	.example = "perfledger mute regress --machine armv7 --reason 'it depends on the network'",
	.options = OPTIONS({ .name = "machine", .value = "NAME", .help = "only on this machine" }, OPTION_SUITE_OF_TEST,
			   { .name = "reason", .value = "TEXT", .help = "why, for whoever reads `mutes`" }),
	.run = add,
};

static struct error *forget(struct args *args)
{
	SCOPED(db) db = NULL;
	const struct mute mute = mute_of(args);
	TRY(database_open(args, &db));
	return mute_remove(db, &mute);
}

const struct command unmute_command = {
	.name = "unmute",
	.operands = "TEST",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "let a muted test count again",
	.details = "Its regressions are open again. No alert is sent for those that were confirmed while it was muted.",
	.example = "perfledger unmute regress",
	.options =
		OPTIONS({ .name = "machine", .value = "NAME", .help = "only on this machine" }, OPTION_SUITE_OF_TEST),
	.run = forget,
};

static struct error *list(struct args *args)
{
	static const struct list_column columns[] = {
		{ .title = "TEST", .column = MUTES_TEST },
		{ .title = "MACHINE", .column = MUTES_MACHINE },
		{ .title = "SUITE", .column = MUTES_SUITE },
		{ .title = "SINCE", .column = MUTES_SINCE, .type = CELL_TIME },
		{ .title = "REASON", .column = MUTES_REASON },
		{ 0 },
	};
	SCOPED(db) db = NULL;
	SCOPED(rows) mutes = NULL;
	TRY(database_open(args, &db));
	TRY(mutes_list(db, args_text(args, "suite"), args_text(args, "machine"), &mutes));
	print_list(args, mutes, columns, "no test is muted");
	return NULL;
}

const struct command mutes_command = {
	.name = "mutes",
	.summary = "list the muted tests",
	.example = "perfledger mutes",
	.options = OPTIONS(OPTION_ONLY_MACHINE, OPTION_ONLY_SUITE, OPTION_JSON),
	.run = list,
};
