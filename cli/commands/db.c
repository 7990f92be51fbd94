/* db.c: db migrate, db psql and db stop. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"
#include "db/cluster/client.h"
#include "db/cluster/cluster.h"
#include "db/migrate.h"

static struct error *migrate(struct args *args)
{
	struct db_settings settings;
	SCOPED(db) db = NULL;
	AUTO_VECTOR struct strings applied = { 0 };
	TRY(database_settings(args, &settings));
	TRY(db_connect(&settings, &db));
	TRY(db_migrate(db, &applied));
	vector_for_each(name, &applied)
		print_line("applied %s", *name);
	if (!applied.count)
		print_line("the schema is up to date");
	return NULL;
}

const struct command db_migrate_command = {
	.name = "db migrate",
	.summary = "create the schema or bring it up to date",
	.details = "Every command does this by itself. A schema that a newer perfledger made is refused.",
	.example = "perfledger db migrate --db 'host=db.example.org dbname=perfledger'",
	.run = migrate,
};

static struct error *psql(struct args *args)
{
	struct db_settings settings;
	SCOPED(db) db = NULL;
	TRY(database_settings(args, &settings));
	TRY(db_connect(&settings, &db));
	/* A failed migration is only a warning here, since psql is the tool for investigating it. */
	SCOPED(error) err = db_migrate(db, NULL);
	if (err)
		log_warning("%s", error_text(err));

	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings words = { 0 };
	for (const struct command_option *option = args->command->options; option->name; option++) {
		struct strings values = args_list(args, option->name);
		vector_for_each(value, &values) {
			vector_push(&words, arena_printf(&arena, "--%s", option->name));
			if (option->value)
				vector_push(&words, *value);
		}
	}
	vector_for_each(word, &args->operands)
		vector_push(&words, *word);
	return client_exec_psql(db, words);
}

const struct command db_psql_command = {
	.name = "db psql",
	.operands = "[-- PSQL-OPTION...]",
	.most_operands = ANY_NUMBER,
	.summary = "open psql on the database",
	.details = "The views runs, metric_samples, symbol_totals, event_totals and unresolved_totals are the place to "
		   "start. Any other option of psql may follow --.",
	.example = "perfledger db psql\n"
		   "perfledger db psql -c 'SELECT machine, count(*) FROM runs GROUP BY machine'",
	.options = OPTIONS(
		{ .name = "command", .letter = 'c', .value = "SQL", .repeats = true, .help = "run this and exit" },
		{ .name = "file", .letter = 'f', .value = "FILE", .repeats = true, .help = "run this file and exit" },
		{ .name = "no-align", .letter = 'A', .help = "do not pad the columns" },
		{ .name = "tuples-only", .letter = 't', .help = "print the rows alone" },
		{ .name = "csv", .help = "print CSV" }),
	.run = psql,
};

static struct error *stop(struct args *args)
{
	struct db_settings settings;
	bool was_running;
	TRY(database_settings(args, &settings));
	TRY(cluster_stop(settings.data_dir, &was_running));
	if (!was_running)
		log_info("no private database is running in %s", settings.data_dir);
	return NULL;
}

const struct command db_stop_command = {
	.name = "db stop",
	.summary = "stop the private database",
	.details =
		"The next command that needs it starts it again, and so does a worker or server that is still running. "
		"A server named by --db is never touched.",
	.example = "perfledger db stop",
	.run = stop,
};
