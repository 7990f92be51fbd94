/* backup.c: db backup and db restore. */
#include "ingest/backup.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/ingest_setup.h"

static struct error *backup(struct args *args)
{
	SCOPED(service) service = NULL;
	TRY(service_open(args, &service));
	TRY(backup_write(service->db, service->ingester.store, args->operands.items[0]));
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
		"It is safe beside running workers and servers. Given the same folder again, it copies only the store's new files.",
	.example = "perfledger db backup /backup/perfledger",
	.run = backup,
};

static struct error *restore(struct args *args)
{
	const char *folder = args->operands.items[0];
	SCOPED(service) service = NULL;
	if (!args_flag(args, "store-only")) {
		SCOPED(db) db = NULL;
		TRY(database_open(args, &db));
		TRY(backup_restore_database(db, folder));
	}
	return error_wrap(service_open(args, &service)
				  ?: backup_restore_store(service->db, service->ingester.store, folder),
			  "the database is restored, but not the store (--store-only goes on)");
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
	.options = OPTIONS(
		{ .name = "store-only", .help = "leave the database alone, and copy the files that the store lacks" }),
	.run = restore,
};
