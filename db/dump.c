#include "db/dump.h"

#include "db/client.h"
#include "db/migrate.h"

struct error *dump_write(struct db *db, const char *path)
{
	const char *words[] = { "--format=custom", "--no-owner", "--no-privileges", "--file", path };
	return client_run(db, "pg_dump", (struct strings){ words, COUNT_OF(words) });
}

/* Any command creates the schema, so a new database may have an empty one, newer than the dump's. */
static struct error *drop_empty_schema(struct db *db)
{
	static const char in_use[] =
		"SELECT EXISTS (SELECT FROM run) OR EXISTS (SELECT FROM job) OR EXISTS (SELECT FROM token)"
		" OR EXISTS (SELECT FROM alert) OR EXISTS (SELECT FROM symbol_file) OR (SELECT count(*) FROM suite) > 1";
	static const char drop[] =
		"DROP TABLE schema_migration, suite, metric, machine, run_order, run, machine_change, test, result,"
		" binary_path, symbol, profile, profile_event, profile_binary, symbol_total, profile_unresolved,"
		" profile_detail, code, job, ledger, run_source, run_artifact, job_artifact, symbol_file, symbol_want,"
		" token, token_session, run_digest, analysis_due, step, baseline, alert, alert_notice, lnt_copy CASCADE;"
		"DROP FUNCTION delete_results, delete_profile_parts";
	int64_t used;
	TRY(db_migrate(db, NULL));
	TRY(db_query_i64(db, in_use, DB_NO_ARGS, &used));
	return used ? error_new(ERR_CONFLICT, "the database is in use: restore into a new one") : db_script(db, drop);
}

struct error *dump_restore(struct db *db, const char *path)
{
	const char *words[] = { "--single-transaction", "--no-owner", "--no-privileges", path };
	TRY(drop_empty_schema(db));
	TRY(client_run(db, "pg_restore", (struct strings){ words, COUNT_OF(words) }));
	TRY(db_migrate(db, NULL));
	return db_script(db, "ANALYZE");
}
