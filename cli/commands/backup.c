/* backup.c: db backup, db restore and db check. */
#include "ingest/upkeep/backup.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/ingest_setup.h"
#include "cli/print/print.h"
#include "ingest/upkeep/store_check.h"

static struct error *backup(struct args *args)
{
	SCOPED(service) service = NULL;
	TRY(service_open(args, &service));
	TRY(backup_write(service->db, service->config.store, args->operands.items[0]));
	log_info("the backup is in %s", args->operands.items[0]);
	return NULL;
}

const struct command db_backup_command = {
	.name = "db backup",
	.operands = "FOLDER",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "copy the database and the store into a folder",
	.details =
		"It is safe beside running workers and servers. Given the same folder again, it checks the files there, and copies only new and damaged ones. If the store has lost a file, it writes all the rest, and exits with 1.",
	.example = "perfledger db backup /backup/perfledger",
	.run = backup,
};

static struct error *restore(struct args *args)
{
	const char *folder = args->operands.items[0];
	SCOPED(service) service = NULL;
	bool is_whole = !args_flag(args, "store-only");
	if (is_whole) {
		SCOPED(db) db = NULL;
		TRY(database_open(args, &db));
		TRY(backup_restore_database(db, folder));
	}
	struct error *err =
		service_open(args, &service) ?: backup_restore_store(service->db, service->config.store, folder);
	if (err)
		return is_whole
			       ? error_wrap(err,
					    "the database is restored, but not all of the store (--store-only goes on)")
			       : err;
	return service_repair_now(service);
}

const struct command db_restore_command = {
	.name = "db restore",
	.operands = "FOLDER",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "fill a new database and store from a backup",
	.details =
		"This also moves data from the private cluster to a server, or from a folder to S3. A database that is in use is refused.",
	.example = "perfledger db restore --db 'host=db.example.org dbname=perfledger' /backup/perfledger",
	.options =
		OPTIONS({ .name = "store-only",
			  .help = "leave the database alone, and copy the files that the store has lost or damaged" }),
	.run = restore,
};

enum { MOST_USERS_SHOWN = 5 };

static void describe_users(const json_t *file, struct buffer *out)
{
	const json_t *runs = json_object_get(file, "runs"), *jobs = json_object_get(file, "jobs");
	size_t run_count = json_array_size(runs), count = run_count + json_array_size(jobs);
	for (size_t i = 0; i < MIN(count, (size_t)MOST_USERS_SHOWN); i++) {
		const json_t *run = json_array_get(runs, i);
		buffer_add_text(out, i ? ", " : "");
		if (run)
			buffer_printf(out, "%s@%s", json_get_text(run, "machine"), json_get_text(run, "order"));
		else
			buffer_printf(out, "job %" JSON_INTEGER_FORMAT,
				      json_integer_value(json_array_get(jobs, i - run_count)));
	}
	if (count > MOST_USERS_SHOWN)
		buffer_printf(out, " and %zu more", count - MOST_USERS_SHOWN);
	buffer_add_text(out, count ? "" : "no run yet");
}

static void print_lost(const json_t *files)
{
	AUTO_TABLE table = { 0 };
	table_header(&table, "STATE|HASH|FILE|NEEDED BY");
	for (size_t i = 0; i < json_array_size(files); i++) {
		const json_t *file = json_array_get(files, i);
		AUTO_BUFFER users = { 0 };
		describe_users(file, &users);
		table_cell(&table, "%s", json_get_text(file, "state"));
		table_cell(&table, "%s", json_get_text(file, "hash"));
		if (json_get_text(file, "name"))
			table_cell(&table, "%s", json_get_text(file, "name"));
		else
			table_cell(&table, "build id %s", json_get_text(file, "build_id") ?: "unknown");
		table_cell(&table, "%s", buffer_text(&users));
	}
	table_print(&table);
}

static struct error *check(struct args *args)
{
	SCOPED(service) service = NULL;
	AUTO_JSON result = NULL;
	TRY(service_open(args, &service));
	TRY(store_check(service->db, service->config.store, &result));
	const json_t *lost = json_object_get(result, "lost");
	int64_t count = json_get_integer(result, "files");
	if (args_flag(args, "json"))
		print_json(result);
	else if (json_array_size(lost))
		print_lost(lost);
	else
		print_line("checked %" PRId64 " file%s: none is missing or damaged", count, plural(count));
	if (!json_array_size(lost))
		return NULL;
	return error_new(
		ERR_SYSTEM,
		"%zu of %" PRId64 " files are missing or damaged. Stored totals are not affected. To mend the store, "
		"use `db restore --store-only BACKUP`, add-symbols for binaries, or send the runs again with --merge replace",
		json_array_size(lost), count);
}

const struct command db_check_command = {
	.name = "db check",
	.summary = "list the store's missing and damaged files, with the runs that need them",
	.details =
		"It reads every file that a run, a job or an upload needs, and exits with 1 if one is lost. It is safe "
		"beside running workers. Bots then send those files again with their next runs.",
	.example = "perfledger db check",
	.options = OPTIONS(OPTION_JSON),
	.run = check,
};
