/* token.c: the commands that manage the server's tokens. */
#include "db/token.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/list.h"
#include "cli/print/print.h"
#include "db/pg/database_option.h"
#include "views/lists.h"

static struct error *create(struct args *args)
{
	enum scope scope = scope_named(args_text(args, "scope") ?: "submit");
	const char *machines = args_text(args, "machine");
	if (machines && scope != SCOPE_SUBMIT && scope != SCOPE_TRY)
		return error_new(ERR_USAGE, "--machine goes only with the scopes submit and try");
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	struct secret secret;
	TRY(token_create(db, args->operands.items[0], scope, machines, &secret));
	print_line("%s", secret.text);
	AUTO_FREE char *database = database_option(db_settings_of(db));
	log_info("it works on servers that use %s",
		 database_option_needs_variable(db_settings_of(db)) ? "the same --db" : database);
	return NULL;
}

const struct command token_create_command = {
	.name = "token create",
	.operands = "NAME",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "make a token for the server, and print it",
	.details =
		"Only its hash is stored, so it cannot be shown again. The name appears in the server's log. "
		"Give the same --data-dir or --db as to the server, whose log shows them when it starts.\n\n"
		"The scope read allows looking. submit also allows sending runs and symbols, and triage. admin also "
		"allows deleting, renaming and merging, and adding suites. try allows only sending patch runs and reading "
		"their verdicts, so it can be given to builds that are not trusted.\n\n"
		"With --machine, it can send runs only for the machines that match, and cannot triage or retry jobs. With the scope submit, it can still read, and add symbols.",
	.example =
		"perfledger token create armv7-bot --machine 'armv7-*'\nperfledger token create grafana --scope read\n"
		"perfledger token create pull-requests --scope try",
	.options = OPTIONS(
		{ .name = "scope", .value = "read|try|submit|admin", .help = "what it allows (default: submit)" },
		{ .name = "machine",
		  .value = "PATTERN",
		  .help = "only for these machines; * ? and [...] are as in a shell" }),
	.run = create,
};

static struct error *list(struct args *args)
{
	static const struct list_column columns[] = {
		{ .title = ">ID", .column = TOKENS_ID, .type = CELL_INTEGER },
		{ .title = "NAME", .column = TOKENS_NAME },
		{ .title = "SCOPE", .column = TOKENS_SCOPE },
		{ .title = "MACHINES", .column = TOKENS_MACHINES },
		{ .title = "CREATED", .column = TOKENS_CREATED_AT, .type = CELL_TIME },
		{ .title = "LAST USED", .column = TOKENS_USED_AT, .type = CELL_TIME },
		{ 0 },
	};
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	SCOPED(rows) tokens = NULL;
	TRY(tokens_list(db, &tokens));
	print_list(args, tokens, columns, "there are no tokens; `perfledger token create NAME` makes one");
	return NULL;
}

const struct command token_list_command = {
	.name = "token list",
	.summary = "list the tokens, without their secrets",
	.example = "perfledger token list",
	.options = OPTIONS(OPTION_JSON),
	.run = list,
};

static struct error *revoke_tokens(struct args *args)
{
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	uint64_t count;
	TRY(tokens_revoke(db, args->operands.items[0], &count));
	log_info("revoked %" PRIu64 " token%s", count, plural(count));
	return NULL;
}

const struct command token_revoke_command = {
	.name = "token revoke",
	.operands = "NAME|ID",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "end a token, and sign out the browsers that used it",
	.details = "It takes effect at once, on every server. A name ends all tokens of that name. To replace a token "
		   "without a gap, create another of the same name, hand it out, and revoke the old one by its id.",
	.example = "perfledger token revoke armv7-bot",
	.run = revoke_tokens,
};
