/* alert.c: the commands that manage alerts. */
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/list.h"
#include "cli/print/print.h"
#include "db/token.h"
#include "web-hooks/alerts/alerts.h"
#include "web-hooks/alerts/mail.h"

enum { DAY = 24 * 60 * 60 };

static struct error *add(struct args *args)
{
	const char *url = args->operands.items[1], *on = args_text(args, "on") ?: "regression";
	struct alert alert = { .name = args->operands.items[0],
			       .format = args_text(args, "format")
						 ?: is_mail_server(url) ? "mail"
									: "json",
			       .url = url,
			       .mail_from = args_text(args, "from"),
			       .mail_to = args_list(args, "to"),
			       .on_run = !text_equal(on, "regression"),
			       .on_regression = !text_equal(on, "run"),
			       .suite = args_text(args, "suite"),
			       .machine = args_text(args, "machine"),
			       .link = args_text(args, "link") };
	struct secret secret;
	if (text_equal(alert.format, "mail") && (!alert.mail_from || !alert.mail_to.count))
		return error_new(ERR_USAGE, "mail needs --from and --to");
	TRY(args_integer(args, "gather", 0, DAY, &alert.gather));
	TRY(alert_check(&alert));
	TRY(secret_new("pls_", &secret));
	alert.secret = text_equal(alert.format, "json") ? secret.text : NULL;
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	TRY(alert_add(db, &alert));
	if (alert.secret)
		print_line("%s", alert.secret);
	return NULL;
}

const struct command alert_add_command = {
	.name = "alert add",
	.operands = "NAME URL",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "send messages to a webhook, a chat or a mail server",
	.details =
		"Each confirmed regression is told once, in a message for its revision. Only a machine's newest run sets one off. "
		"Workers send them, with retries. For the format json, the key that signs the messages is printed once.",
	.example =
		"perfledger alert add ci https://ci.example.org/hook --on both\n"
		"perfledger alert add chat https://chat.example.org/hooks/KEY --format slack --link https://perf.example.org\n"
		"perfledger alert add team smtp://mail.example.org --from perf@example.org --to team@example.org",
	.options = OPTIONS(
		{ .name = "format",
		  .value = "json|slack|mail",
		  .help = "the message's form (default: by the URL, json or mail)" },
		{ .name = "on", .value = "regression|run|both", .help = "what to tell of (default: regression)" },
		{ .name = "from", .value = "ADDRESS", .help = "the sender of mail" },
		{ .name = "to", .value = "ADDRESS", .repeats = true, .help = "a recipient of mail" },
		{ .name = "link", .value = "URL", .help = "the server's address, for links in the messages" },
		{ .name = "gather",
		  .value = "SECONDS",
		  .help = "hold a revision's message so long for other machines (default 0)" },
		OPTION_ONLY_MACHINE, OPTION_ONLY_SUITE),
	.run = add,
};

static struct error *list(struct args *args)
{
	static const struct list_column columns[] = {
		{ .title = "NAME", .column = ALERTS_NAME },
		{ .title = "FORMAT", .column = ALERTS_FORMAT },
		{ .title = "HOST", .column = ALERTS_HOST },
		{ .title = "RUNS", .column = ALERTS_ON_RUN, .type = CELL_BOOL },
		{ .title = "REGRESSIONS", .column = ALERTS_ON_REGRESSION, .type = CELL_BOOL },
		{ .title = "MACHINE", .column = ALERTS_MACHINE },
		{ .title = "TO", .column = ALERTS_TO, .type = CELL_TEXTS },
		{ 0 },
	};
	SCOPED(db) db = NULL;
	SCOPED(rows) alerts = NULL;
	TRY(database_open(args, &db));
	TRY(alerts_list(db, &alerts));
	print_list(args, alerts, columns, "there are no alerts; `perfledger alert add` makes one");
	return NULL;
}

const struct command alert_list_command = {
	.name = "alert list",
	.summary = "list the alerts, without their secrets",
	.example = "perfledger alert list",
	.options = OPTIONS(OPTION_JSON),
	.run = list,
};

static struct error *send_trial(struct args *args)
{
	SCOPED(db) db = NULL;
	SCOPED(notice) notice = NULL;
	TRY(database_open(args, &db));
	TRY(notice_for_trial(db, args->operands.items[0], &notice));
	TRY(alert_send(db, notice));
	log_info("sent");
	return NULL;
}

const struct command alert_test_command = {
	.name = "alert test",
	.operands = "NAME",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "send a trial message now",
	.example = "perfledger alert test chat",
	.run = send_trial,
};

static struct error *remove_alert(struct args *args)
{
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	return alert_remove(db, args->operands.items[0]);
}

const struct command alert_remove_command = {
	.name = "alert remove",
	.operands = "NAME",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "remove an alert",
	.example = "perfledger alert remove chat",
	.run = remove_alert,
};
