/* pull_lnt.c: the pull-lnt command. */
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"
#include "ingest/lnt/pull.h"

static struct error *run(struct args *args)
{
	SCOPED(lnt_remote) remote = NULL;
	SCOPED(db) db = NULL;
	struct lnt_pull pull = { .machines = args_list(args, "machine"),
				 .without_profiles = args_flag(args, "no-profiles") };
	TRY(lnt_remote_open(args->operands.items[0], args_text(args, "suite"), &remote));
	TRY(database_open(args, &db));
	SCOPED(error) err = lnt_pull(remote, db, &pull);
	if (!err || pull.copied)
		print_line("copied %zu run%s with %zu profile%s; %zu were here already", pull.copied,
			   plural(pull.copied), pull.profiles, plural(pull.profiles), pull.present);
	if (pull.moved)
		print_line("moved %zu run%s to the machine that LNT has %s on", pull.moved, plural(pull.moved),
			   pull.moved == 1 ? "it" : "them");
	if (pull.baselines)
		print_line("copied %zu baseline%s", pull.baselines, plural(pull.baselines));
	if (!err && pull.failed)
		return error_new(ERR_INPUT, "%zu run%s could not be copied", pull.failed, plural(pull.failed));
	return TAKE(err);
}

const struct command pull_lnt_command = {
	.name = "pull-lnt",
	.operands = "URL",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "copy the machines, runs, profiles and baselines of an LNT server",
	.details =
		"URL is the server's, or that of any page of one of its suites. It may be interrupted at any moment. Run it "
		"again to go on, or to follow the server. Machines that share a name there stay apart here.",
	.example = "perfledger pull-lnt https://lnt.example.org/db_default/v4/nts",
	.options = OPTIONS(
		{ .name = "suite", .value = "NAME", .help = "the suite (default: the URL's, or nts)" },
		{ .name = "machine", .value = "NAME", .repeats = true, .help = "only the machines of this name" },
		{ .name = "no-profiles",
		  .help = "leave out profiles, which take a request for every test of every run" }),
	.run = run,
};
