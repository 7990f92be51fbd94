/* rename.c: the commands that rename tests and machines. */
#include "db/renames/rename.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"

static struct error *rename_with(struct args *args, const char *what, renamer *change)
{
	const struct rename rename = { .old_name = args->operands.items[0],
				       .new_name = args->operands.items[1],
				       .suite = args_text(args, "suite"),
				       .frees_name = args_flag(args, "free-name") };
	SCOPED(db) db = NULL;
	struct rename_result result;
	TRY(database_open(args, &db));
	TRY(change(db, &rename, &result));
	print_line("renamed the %s %s to %s%s", what, rename.old_name, rename.new_name,
		   result.joined ? ", and joined their histories" : "");
	if (result.alerts_left)
		log_warning("another suite has such a machine too, so alerts without --suite keep the old name:"
			    " see `alert list`");
	return NULL;
}

static struct error *test(struct args *args)
{
	return rename_with(args, "test", rename_test);
}

static struct error *machine(struct args *args)
{
	return rename_with(args, "machine", rename_machine);
}

#define OPTION_SUITE_OF_NAME BRACED(.name = "suite", .value = "NAME", .help = "the suite, if several have the old name")

const struct command rename_test_command = {
	.name = "rename test",
	.operands = "OLD NEW",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "give a test another name, and join the two histories",
	.details = "Results, profiles, regressions and mutes follow, on all machines. It is refused if a run has both "
		   "tests. Later runs that still say OLD are stored under NEW, with a warning.",
	.example = "perfledger rename test sort algorithms/sort",
	.options = OPTIONS(OPTION_SUITE_OF_NAME,
			   { .name = "free-name", .help = "take OLD in later runs for another test" }),
	.run = test,
};

const struct command rename_machine_command = {
	.name = "rename machine",
	.operands = "OLD NEW",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "give a machine another name, and join the two histories",
	.details =
		"Its main line, branches, patch runs, alerts and mutes follow. A later run that still says OLD starts "
		"another machine, with a warning.",
	.example = "perfledger rename machine armv7 pi-1",
	.options = OPTIONS(OPTION_SUITE_OF_NAME),
	.run = machine,
};
