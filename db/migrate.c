#include "db/migrate.h"

#include "base/asset.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "db/files/artifacts.h"
#include "db/locks.h"
#include "db/profiles/symbol_batch.h"

#define LOG_SECONDS 10.0
enum { TRIES = 3 };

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

/* Appends a DROP for each table or function whose name follows `lead` in the migration. */
static void add_drops(const char *migration, const char *lead, const char *kind, struct buffer *sql)
{
	for (const char *at = migration; (at = strstr(at, lead));) {
		at += strlen(lead);
		buffer_printf(sql, "DROP %s IF EXISTS %.*s CASCADE;", kind, (int)strcspn(at, " (;"), at);
	}
}

struct error *db_drop_schema(struct db *db)
{
	AUTO_BUFFER sql = { 0 };
	buffer_add_text(&sql, "DROP TABLE schema_migration;");
	for (const struct asset *migration = migration_assets; migration->name; migration++) {
		add_drops((const char *)migration->start, "\nCREATE TABLE ", "TABLE", &sql);
		add_drops((const char *)migration->start, " RENAME TO ", "TABLE", &sql);
		add_drops((const char *)migration->start, "\nCREATE FUNCTION ", "FUNCTION", &sql);
	}
	return db_script(db, buffer_text(&sql));
}

/* How far this process has come with the conversions below. */
struct progress {
	size_t finished;
	int64_t next_symbol;
	double percent; /* Of the present one. */
};

static struct error *convert_profiles(struct db *db, struct progress *progress)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT coalesce(convert_some_profiles(), 100)", DB_NO_ARGS, &rows));
	progress->percent = rows_double(rows, 0, 0);
	return NULL;
}

static struct error *convert_manifests(struct db *db, struct progress *progress)
{
	return manifests_pack_some(db, &progress->percent);
}

static struct error *identify_symbols(struct db *db, struct progress *progress)
{
	bool done;
	TRY(symbols_identify_some(db, &progress->next_symbol, &done));
	/* The ids are hashes, so they are spread evenly. */
	progress->percent = done ? 100 : 50 + 49 * ((double)progress->next_symbol / (double)INT64_MAX);
	return NULL;
}

/*
 * Work on stored data that is too long for one transaction, in the order of the migrations that need it done. Each call
 * does a part, which is committed. An upgrade that was interrupted goes on from there.
 */
static const struct conversion {
	const char *before, *what;
	struct error *(*convert_some)(struct db *db, struct progress *progress);
} conversions[] = {
	{ .before = "0013_views_on_spans.sql", .what = "converting profiles", .convert_some = convert_profiles },
	{ .before = "0013_views_on_spans.sql", .what = "compressing manifests", .convert_some = convert_manifests },
	{ .before = "0013_views_on_spans.sql", .what = "identifying functions", .convert_some = identify_symbols },
};

/* Goes on until a conversion has more to do, and then sets *unfinished to that one. */
static struct error *convert_for(struct db *db, const struct asset *migration, struct progress *progress,
				 const struct conversion **unfinished)
{
	for (size_t i = progress->finished; i < COUNT_OF(conversions) && !*unfinished; i++) {
		if (!text_equal(conversions[i].before, migration->name))
			continue;
		TRY(error_wrap(conversions[i].convert_some(db, progress), "%s", conversions[i].what));
		if (progress->percent < 100)
			*unfinished = &conversions[i];
		else
			progress->finished = i + 1;
	}
	return NULL;
}

/* One transaction. Several processes take turns at it. */
static struct error *migrate_some(struct db *db, struct progress *progress, struct strings *applied,
				  const struct conversion **unfinished)
{
	static const char create_log[] = "CREATE TABLE IF NOT EXISTS schema_migration"
					 " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())";
	AUTO_VECTOR struct migrations pending = { 0 };
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_schema(db));
	TRY(error_wrap(db_script(db, create_log), "creating the schema"));
	TRY(find_pending(db, &pending));
	vector_for_each(migration, &pending) {
		TRY(convert_for(db, *migration, progress, unfinished));
		if (*unfinished)
			break;
		log_progress("upgrading the database: %s", (*migration)->name);
		TRY(apply(db, *migration));
		if (applied)
			vector_push(applied, (*migration)->name);
	}
	return db_commit(TAKE(transaction));
}

/* A query of somebody else's may deadlock with a migration. */
static struct error *migrate_some_with_retries(struct db *db, struct progress *progress, struct strings *applied,
					       const struct conversion **unfinished)
{
	struct progress before = *progress;
	size_t applied_before = applied ? applied->count : 0;
	for (int tries = 1;; tries++) {
		TRY(interrupt_check());
		SCOPED(error) err = migrate_some(db, progress, applied, unfinished);
		if (!error_is(err, ERR_TRANSIENT) || tries == TRIES)
			return TAKE(err);
		*progress = before;
		*unfinished = NULL;
		if (applied)
			applied->count = applied_before;
	}
}

struct error *db_is_current(struct db *db, bool *out)
{
	AUTO_VECTOR struct migrations pending = { 0 };
	TRY(find_pending(db, &pending));
	*out = !pending.count;
	return NULL;
}

struct error *db_migrate(struct db *db, struct strings *applied)
{
	bool is_current;
	TRY(db_is_current(db, &is_current));
	if (is_current)
		return NULL;
	struct progress progress = { .next_symbol = INT64_MIN };
	double next_line = 0;
	for (;;) {
		const struct conversion *unfinished = NULL;
		TRY(migrate_some_with_retries(db, &progress, applied, &unfinished));
		if (!unfinished)
			break;
		log_progress("upgrading the database: %s, %d%%", unfinished->what, (int)progress.percent);
		/* A service has no terminal. */
		if (clock_steady() >= next_line) {
			log_info("upgrading the database: %s, %d%%; it is safe to interrupt", unfinished->what,
				 (int)progress.percent);
			next_line = clock_steady() + LOG_SECONDS;
		}
	}
	log_progress_end();
	return NULL;
}
