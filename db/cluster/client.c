#include "db/cluster/client.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "db/cluster/cluster.h"
#include "db/cluster/programs.h"
#include "db/pg/connection.h"
#include "db/pg/conninfo.h"

struct error *server_version(struct db *db, int *out)
{
	TRY(connection_ready(db));
	*out = PQserverVersion(db->conn) / 10000;
	return NULL;
}

static struct error *exec_client(struct db *db, const char *path, struct strings words)
{
	AUTO_FREE char *password = NULL;
	AUTO_FREE char *conninfo = conninfo_without_password(
		db->cluster ? cluster_conninfo(db->cluster) : db->settings.conninfo, &password);
	if (password)
		setenv("PGPASSWORD", password, true);
	if (db->cluster)
		fcntl(cluster_fd(db->cluster), F_SETFD, 0);

	AUTO_VECTOR struct strings argv = { 0 };
	vector_push(&argv, path);
	vector_push(&argv, "--dbname");
	vector_push(&argv, conninfo);
	vector_for_each(word, &words)
		vector_push(&argv, *word);
	vector_push(&argv, NULL);
	execv(path, (char *const *)argv.items);
	return error_errno("starting %s", path);
}

struct error *client_exec_psql(struct db *db, struct strings words)
{
	AUTO_FREE char *path = NULL;
	int version;
	TRY(server_version(db, &version));
	/* Any version will do. */
	SCOPED(error) none_matches = program_find("psql", version, &path);
	if (none_matches)
		TRY(program_find("psql", 0, &path));
	connection_drop(db);
	return exec_client(db, path, words);
}

struct error *client_run(struct db *db, const char *path, struct strings words)
{
	pid_t child = fork();
	if (child < 0)
		return error_errno("starting %s", path);
	if (child == 0) {
		log_error("%s", error_text(exec_client(db, path, words)));
		_exit(EXIT_FAILURE);
	}
	return program_wait(child, path_name(path));
}
