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

static const char *state_of(const struct check_result *result, const struct file_users *file)
{
	return names_find(&result->damaged, file->hash.text, NULL) ? "damaged" : "missing";
}

static void describe_users(const struct file_users *file, struct buffer *out)
{
	size_t count = file->runs.count + file->jobs.count;
	for (size_t i = 0; i < MIN(count, (size_t)MOST_USERS_SHOWN); i++) {
		buffer_add_text(out, i ? ", " : "");
		if (i < file->runs.count)
			buffer_printf(out, "%s@%s", file->runs.items[i].machine, file->runs.items[i].order);
		else
			buffer_printf(out, "job %" PRId64, file->jobs.items[i - file->runs.count]);
	}
	if (count > MOST_USERS_SHOWN)
		buffer_printf(out, " and %zu more", count - MOST_USERS_SHOWN);
	buffer_add_text(out, count ? "" : "no run yet");
}

static void print_lost(const struct check_result *result)
{
	AUTO_TABLE table = { 0 };
	table_header(&table, "STATE|HASH|FILE|NEEDED BY");
	vector_for_each(file, &result->lost.files) {
		AUTO_BUFFER users = { 0 };
		describe_users(file, &users);
		table_cell(&table, "%s", state_of(result, file));
		table_cell(&table, "%s", file->hash.text);
		if (file->packed_recordings > 1)
			table_cell(&table, "a pack of %" PRId64 " recordings, from %s", file->packed_recordings,
				   file->name);
		else if (file->name)
			table_cell(&table, "%s", file->name);
		else
			table_cell(&table, "build id %s", file->build_id ?: "unknown");
		table_cell(&table, "%s", buffer_text(&users));
	}
	table_print(&table);
}

static json_t *lost_file_json(const struct check_result *result, const struct file_users *file)
{
	json_t *runs = json_array(), *jobs = json_array();
	vector_for_each(run, &file->runs)
		json_push(runs, json_pack("{sI so so}", "id", (json_int_t)run->id, "machine", json_text(run->machine),
					  "order", json_text(run->order)));
	vector_for_each(job, &file->jobs)
		json_push(jobs, json_integer(*job));
	return json_pack("{ss so sI so so so ss}", "hash", file->hash.text, "name", json_text(file->name),
			 "packed_recordings", (json_int_t)file->packed_recordings, "build_id",
			 json_text(file->build_id), "runs", runs, "jobs", jobs, "state", state_of(result, file));
}

static void print_result_json(const struct check_result *result)
{
	json_t *lost = json_array();
	vector_for_each(file, &result->lost.files)
		json_push(lost, lost_file_json(result, file));
	AUTO_JSON object = json_pack("{so so}", "files", json_u64(result->checked_files), "lost", lost);
	print_json(object);
}

static struct error *check(struct args *args)
{
	SCOPED(service) service = NULL;
	__attribute__((cleanup(check_result_clear))) struct check_result result = { 0 };
	TRY(service_open(args, &service));
	TRY(store_check(service->db, service->config.store, &result));
	size_t checked = result.checked_files, lost = result.lost.files.count;
	if (args_flag(args, "json"))
		print_result_json(&result);
	else if (lost)
		print_lost(&result);
	else
		print_line("checked %zu file%s: none is missing or damaged", checked, plural(checked));
	if (!lost)
		return NULL;
	return error_new(
		ERR_SYSTEM,
		"%zu of %zu files are missing or damaged. Stored totals are not affected. To mend the store, "
		"use `db restore --store-only BACKUP`, add-symbols for binaries, or send the runs again with --merge replace",
		lost, checked);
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
