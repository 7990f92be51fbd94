#include "db/cluster/client.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>

#include "base/file.h"
#include "base/text.h"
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

/* What a client is started with. Both lists end in NULL. */
struct client_command {
	struct strings argv, environment;
	char *conninfo, *password_setting;
};

static void client_command_clear(struct client_command *command)
{
	vector_clear(&command->argv);
	vector_clear(&command->environment);
	free(command->conninfo);
	free(command->password_setting);
}
#define AUTO_COMMAND __attribute__((cleanup(client_command_clear))) struct client_command

static struct client_command command_for(struct db *db, const char *path, struct strings words)
{
	struct client_command command = { 0 };
	AUTO_FREE char *password = NULL;
	command.conninfo = conninfo_without_password(
		db->cluster ? cluster_conninfo(db->cluster) : db->settings.conninfo, &password);
	if (password) {
		command.password_setting = xasprintf("PGPASSWORD=%s", password);
		vector_push(&command.environment, command.password_setting);
	}
	for (char **setting = environ; *setting; setting++)
		if (!password || !text_after(*setting, "PGPASSWORD="))
			vector_push(&command.environment, *setting);
	vector_push(&command.environment, NULL);

	vector_push(&command.argv, path);
	vector_push(&command.argv, "--dbname");
	vector_push(&command.argv, command.conninfo);
	vector_for_each(word, &words)
		vector_push(&command.argv, *word);
	vector_push(&command.argv, NULL);
	return command;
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
	AUTO_COMMAND command = command_for(db, path, words);
	if (db->cluster)
		fcntl(cluster_fd(db->cluster), F_SETFD, 0);
	execve(path, (char *const *)command.argv.items, (char *const *)command.environment.items);
	return error_errno("starting %s", path);
}

/* No code of ours runs in the child, where a lock that another thread held would never be released. */
struct error *client_run(struct db *db, const char *path, struct strings words)
{
	AUTO_COMMAND command = command_for(db, path, words);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	/* Duplicating a descriptor onto itself keeps it open in the client. */
	int failure = db->cluster ? posix_spawn_file_actions_adddup2(&actions, cluster_fd(db->cluster),
								     cluster_fd(db->cluster))
				  : 0;
	pid_t child = 0;
	if (!failure)
		failure = posix_spawn(&child, path, &actions, NULL, (char *const *)command.argv.items,
				      (char *const *)command.environment.items);
	posix_spawn_file_actions_destroy(&actions);
	errno = failure;
	return failure ? error_errno("starting %s", path) : program_wait(child, path_name(path));
}
