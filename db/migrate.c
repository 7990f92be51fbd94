#include "db/migrate.h"

#include "base/asset.h"
#include "base/text.h"
#include "db/locks.h"

extern const struct asset migration_assets[];

struct migrations VECTOR_OF(const struct asset *);

static bool is_listed(const struct rows *names, const char *name)
{
	for (size_t row = 0; names && row < rows_count(names); row++)
		if (text_equal(rows_text(names, row, 0), name))
			return true;
	return false;
}

static struct error *find_pending(struct db *db, struct migrations *pending)
{
	int64_t begun;
	SCOPED(rows) done = NULL;
	TRY(db_query_i64(db, "SELECT to_regclass('schema_migration') IS NOT NULL", DB_NO_ARGS, &begun));
	if (begun)
		TRY(db_query(db, "SELECT name FROM schema_migration", DB_NO_ARGS, &done));
	for (size_t row = 0; done && row < rows_count(done); row++)
		if (!asset_find(migration_assets, rows_text(done, row, 0)))
			return error_new(ERR_SYSTEM,
					 "the database's schema is newer than this program (it has migration %s): "
					 "upgrade perfledger",
					 rows_text(done, row, 0));
	pending->count = 0;
	for (const struct asset *migration = migration_assets; migration->name; migration++)
		if (!is_listed(done, migration->name))
			vector_push(pending, migration);
	return NULL;
}

static struct error *apply(struct db *db, const struct asset *migration)
{
	TRY(error_wrap(db_script(db, (const char *)migration->start), "applying migration %s", migration->name));
	return db_exec(db, "INSERT INTO schema_migration (name) VALUES ($1)", DB_ARGS(db_text(migration->name)), NULL);
}

/* Appends a DROP for each line of the migration that starts with CREATE and that kind. */
static void add_drops(const char *migration, const char *kind, struct buffer *sql)
{
	AUTO_FREE char *start = xasprintf("\nCREATE %s ", kind);
	for (const char *at = migration; (at = strstr(at, start));) {
		at += strlen(start);
		buffer_printf(sql, "DROP %s IF EXISTS %.*s CASCADE;", kind, (int)strcspn(at, " ("), at);
	}
}

struct error *db_drop_schema(struct db *db)
{
	AUTO_BUFFER sql = { 0 };
	buffer_add_text(&sql, "DROP TABLE schema_migration;");
	for (const struct asset *migration = migration_assets; migration->name; migration++) {
		add_drops((const char *)migration->start, "TABLE", &sql);
		add_drops((const char *)migration->start, "FUNCTION", &sql);
	}
	return db_script(db, buffer_text(&sql));
}

struct error *db_migrate(struct db *db, struct strings *applied)
{
	static const char create_log[] = "CREATE TABLE IF NOT EXISTS schema_migration"
					 " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())";
	AUTO_VECTOR struct migrations pending = { 0 };
	TRY(find_pending(db, &pending));
	if (!pending.count)
		return NULL;

	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_schema(db));
	TRY(error_wrap(db_script(db, create_log), "creating the schema"));
	TRY(find_pending(db, &pending));
	vector_for_each(migration, &pending) {
		TRY(apply(db, *migration));
		if (applied)
			vector_push(applied, (*migration)->name);
	}
	return db_commit(TAKE(transaction));
}
