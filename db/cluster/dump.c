#include "db/cluster/dump.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/process/scratch.h"
#include "db/cluster/client.h"
#include "db/cluster/programs.h"
#include "db/migrate.h"

struct error *dump_write(struct db *db, const char *path)
{
	/* Much is compressed already. The default level takes three times as long, for a tenth fewer bytes. */
	const char *words[] = { "--format=custom", "--compress=1", "--no-owner", "--no-privileges", "--file", path };
	AUTO_FREE char *program = NULL;
	int server, client;
	TRY(server_version(db, &server));
	TRY(program_find_nearest("pg_dump", server, &program, &client));
	return client_run(db, program, (struct strings){ .items = words, .count = COUNT_OF(words) });
}

/* The oldest pg_restore that reads the dump, by the version of its format, which follows "PGDMP". */
static struct error *read_least_version(const char *path, int *out)
{
	enum { MINOR_VERSION_AT = 6 };
	AUTO_BUFFER head = { 0 };
	TRY(file_read_head(path, MINOR_VERSION_AT + 1, &head));
	if (head.size <= MINOR_VERSION_AT || memcmp(head.data, "PGDMP", 5) != 0)
		return error_new(ERR_INPUT, "%s is damaged, or is not from pg_dump", path);
	*out = head.data[MINOR_VERSION_AT] >= 16 ? 17 : head.data[MINOR_VERSION_AT] == 15 ? 16 : 0;
	return NULL;
}

/* Any command creates the schema, so a new database may have an empty one, newer than the dump's. */
static struct error *drop_empty_schema(struct db *db)
{
	static const char in_use[] = "SELECT EXISTS (SELECT FROM run)"
				     "  OR EXISTS (SELECT FROM job)"
				     "  OR EXISTS (SELECT FROM token)"
				     "  OR EXISTS (SELECT FROM alert)"
				     "  OR EXISTS (SELECT FROM symbol_file)"
				     "  OR (SELECT count(*) FROM suite) > 1";
	int64_t used;
	TRY(db_migrate(db, NULL));
	TRY(db_query_i64(db, in_use, DB_NO_ARGS, &used));
	return used ? error_new(
			      ERR_CONFLICT,
			      "the database is in use: restore into a new one, or finish an interrupted restore with --store-only")
		    : db_drop_schema(db);
}

/* Turns the setting into a comment, if it is near the start of the script. */
static struct error *comment_out_setting(const char *script, const char *setting)
{
	char head[4096] = "";
	AUTO_CLOSE int fd = open(script, O_RDWR | O_CLOEXEC);
	if (fd < 0 || read(fd, head, sizeof head - 1) < 0)
		return error_errno("%s", script);
	const char *line = strstr(head, setting);
	return !line || pwrite(fd, "--", 2, line - head) == 2 ? NULL : error_errno("%s", script);
}

/* From version 17, pg_restore begins with a setting that older servers refuse, and has no option to leave it out. */
static struct error *restore_through_script(struct db *db, const char *pg_restore, int version, const char *dump)
{
	SCOPED(scratch) scratch = NULL;
	AUTO_FREE char *psql = NULL;
	AUTO_FREE char *work = path_join(db_settings_of(db)->data_dir, "work");
	TRY(program_find_nearest("psql", version, &psql, &version));
	TRY(scratch_create(work, &scratch));
	AUTO_FREE char *script = scratch_new_path(scratch);
	const char *unpack[] = { pg_restore, "--no-owner", "--no-privileges", "--file", script, dump, NULL };
	const char *load[] = {
		"--no-psqlrc", "--quiet", "--output=/dev/null", "--set=ON_ERROR_STOP=1", "--single-transaction",
		"--file",      script
	};
	TRY(program_run(unpack, NULL));
	TRY(comment_out_setting(script, "SET transaction_timeout"));
	return client_run(db, psql, (struct strings){ .items = load, .count = COUNT_OF(load) });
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
	if (client == server)
		return client_run(db, program, (struct strings){ .items = words, .count = COUNT_OF(words) });
	return restore_through_script(db, program, client, path);
}
