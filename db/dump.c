#include "db/dump.h"

#include "base/file.h"
#include "base/log.h"
#include "db/client.h"
#include "db/migrate.h"
#include "db/programs.h"

struct error *dump_write(struct db *db, const char *path)
{
	const char *words[] = { "--format=custom", "--no-owner", "--no-privileges", "--file", path };
	AUTO_FREE char *program = NULL;
	int server, client;
	TRY(server_version(db, &server));
	TRY(program_find_nearest("pg_dump", server, &program, &client));
	/* A backup for a newer server is better than none. */
	if (client != server)
		log_warning(
			"the server is PostgreSQL %d, and the nearest pg_dump is %d, so this backup may need a server "
			"of version %d: install postgresql-client-%d",
			server, client, client, server);
	return client_run(db, program, (struct strings){ words, COUNT_OF(words) });
}

/* The oldest pg_restore that reads the dump, by the version of its format, which follows "PGDMP". */
static struct error *read_least_version(const char *path, int *out)
{
	AUTO_CLOSE int fd = -1;
	uint8_t head[7];
	TRY(file_open_regular(path, &fd, NULL));
	if (read(fd, head, sizeof head) != sizeof head || memcmp(head, "PGDMP", 5) != 0)
		return error_new(ERR_INPUT, "%s is damaged, or is not from pg_dump", path);
	*out = head[6] >= 16 ? 17 : head[6] == 15 ? 16 : 0;
	return NULL;
}

/* Any command creates the schema, so a new database may have an empty one, newer than the dump's. */
static struct error *drop_empty_schema(struct db *db)
{
	static const char in_use[] =
		"SELECT EXISTS (SELECT FROM run) OR EXISTS (SELECT FROM job) OR EXISTS (SELECT FROM token)"
		" OR EXISTS (SELECT FROM alert) OR EXISTS (SELECT FROM symbol_file) OR (SELECT count(*) FROM suite) > 1";
	int64_t used;
	TRY(db_migrate(db, NULL));
	TRY(db_query_i64(db, in_use, DB_NO_ARGS, &used));
	return used ? error_new(ERR_CONFLICT, "the database is in use: restore into a new one") : db_drop_schema(db);
}

struct error *dump_restore(struct db *db, const char *path)
{
	const char *words[] = { "--single-transaction", "--no-owner", "--no-privileges", path };
	AUTO_FREE char *program = NULL;
	int server, least = 0, client;
	TRY(server_version(db, &server));
	TRY(read_least_version(path, &least));
	TRY(program_find_nearest("pg_restore", MAX(server, least), &program, &client));
	TRY(drop_empty_schema(db));
	struct error *err = client_run(db, program, (struct strings){ words, COUNT_OF(words) });
	if (err && least > server)
		return error_wrap(err, "the backup was made for PostgreSQL %d or later, and the server is %d", least,
				  server);
	if (err && client > server)
		return error_wrap(
			err,
			"the server is PostgreSQL %d, and the nearest pg_restore is %d (install postgresql-client-%d)",
			server, client, server);
	TRY(err);
	TRY(db_migrate(db, NULL));
	return db_script(db, "ANALYZE");
}
