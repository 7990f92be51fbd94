#include "db/cluster/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/names.h"

enum { OLDEST_VERSION = 14, NEWEST_VERSION = 99, FOLDER_FD = 3, EXIT_NOT_STARTED = 127 };

/* Takes over `path`. */
static char *if_executable(char *path)
{
	if (access(path, X_OK) == 0)
		return path;
	free(path);
	return NULL;
}

/* Where the Debian and the Red Hat packages put each version. */
static char *find_packaged(const char *name, int version)
{
	char *path = if_executable(xasprintf("/usr/lib/postgresql/%d/bin/%s", version, name));
	return path ? path : if_executable(xasprintf("/usr/pgsql-%d/bin/%s", version, name));
}

/* Adds the program in each of the folders, which are separated by colons. `folders` may be NULL. */
static void add_from_folders(const char *folders, const char *name, struct names *paths)
{
	AUTO_FREE char *list = xstrdup(folders);
	for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = *folder == '/' ? if_executable(path_join(folder, name)) : NULL;
		if (path)
			names_add(paths, path);
	}
}

/*
 * Lists the copies in PERFLEDGER_PG_BIN, then the packaged ones of that version (for 0 all, newest first), then those
 * on the PATH.
 */
static void list_installed(const char *name, int version, struct names *paths)
{
	add_from_folders(getenv("PERFLEDGER_PG_BIN"), name, paths);
	for (int tried = version ?: NEWEST_VERSION; tried >= (version ?: OLDEST_VERSION); tried--) {
		AUTO_FREE char *path = find_packaged(name, tried);
		if (path)
			names_add(paths, path);
	}
	add_from_folders(getenv("PATH"), name, paths);
}

struct error *program_find(const char *name, int version, char **path)
{
	AUTO_NAMES paths = { 0 };
	list_installed(name, version, &paths);
	if (!paths.list.count)
		return error_new(
			ERR_SYSTEM,
			"cannot find %s of PostgreSQL %d%s: install the postgresql package, name its folder in "
			"PERFLEDGER_PG_BIN, or name a server with --db",
			name, version ?: OLDEST_VERSION, version ? "" : " or later");
	*path = xstrdup(paths.list.items[0]);
	return NULL;
}

struct error *program_run(const char *const *argv, struct buffer *output)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_errno("starting %s", argv[0]);
	AUTO_CLOSE int from_program = ends[0];
	posix_spawn_file_actions_t actions;
	pid_t child;
	posix_spawn_file_actions_init(&actions);
	if (output)
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int failure = posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	errno = failure;
	if (failure)
		return error_errno("starting %s", argv[0]);
	SCOPED(error) unread = output ? file_read_fd(from_program, argv[0], SIZE_MAX, output) : NULL;
	return program_wait(child, path_name(argv[0])) ?: TAKE(unread);
}

/* From "pg_dump (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)". 0 if it does not run, or says something else. */
static int major_version_of(const char *path)
{
	static const char product[] = "(PostgreSQL) ";
	AUTO_BUFFER output = { 0 };
	SCOPED(error) err = program_run((const char *[]){ path, "--version", NULL }, &output);
	const char *number = err ? NULL : strstr(buffer_text(&output), product);
	return number ? (int)strtol(number + strlen(product), NULL, 10) : 0;
}

struct error *program_find_nearest(const char *name, int least_version, char **path, int *version)
{
	AUTO_NAMES paths = { 0 };
	const char *best = NULL;
	int best_version = INT_MAX;
	list_installed(name, least_version, &paths);
	list_installed(name, 0, &paths);
	for (size_t i = 0; i < paths.list.count && best_version != least_version; i++) {
		int found = major_version_of(paths.list.items[i]);
		if (found >= least_version && found < best_version) {
			best = paths.list.items[i];
			best_version = found;
		}
	}
	if (!best)
		return error_new(ERR_SYSTEM,
				 "cannot find %s of PostgreSQL %d or later, and an older one will not do: install "
				 "postgresql-client-%d, name its folder in PERFLEDGER_PG_BIN, or build the container "
				 "image anew",
				 name, least_version, least_version);
	*path = xstrdup(best);
	*version = best_version;
	return NULL;
}

/* A pipe that the server inherited would keep our caller waiting for as long as it runs. */
static bool arrange_descriptors(const struct server_program *program)
{
	int folder = fcntl(program->folder_fd, F_DUPFD, FOLDER_FD + 1);
	int log = fcntl(program->log_fd, F_DUPFD, FOLDER_FD + 1);
	int nothing = open("/dev/null", O_RDONLY);
	if (folder < 0 || log < 0 || nothing < 0)
		return false;
	if (dup2(nothing, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 ||
	    dup2(folder, FOLDER_FD) < 0)
		return false;
	closefrom(FOLDER_FD + 1);
	return true;
}

static bool drop_root_privileges(const struct server_program *program)
{
	return geteuid() != 0 || (setgroups(0, NULL) == 0 && setgid(program->gid) == 0 && setuid(program->uid) == 0);
}

/* Other threads may have held locks at the fork, so this makes system calls only. */
__attribute__((noreturn)) static void exec_server(const struct server_program *program)
{
	/* Our own PG* variables are meant for clients, and the log is read back in English. */
	static const char *const environment[] = { "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL };
	pid_t grandchild = program->detached ? fork() : 0;
	if (grandchild)
		_exit(grandchild < 0 ? EXIT_NOT_STARTED : 0);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (setsid() >= 0 && arrange_descriptors(program) && chdir("/") == 0 && drop_root_privileges(program))
		execve(program->argv[0], (char *const *)program->argv, (char *const *)environment);
	const char *cause = strerrordesc_np(errno);
	UNUSED bool written = write(STDERR_FILENO, cause, strlen(cause)) > 0 && write(STDERR_FILENO, "\n", 1) > 0;
	_exit(EXIT_NOT_STARTED);
}

struct error *program_wait(pid_t child, const char *name)
{
	int status = 0;
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return status ? error_new(ERR_SYSTEM, "%s failed", name) : NULL;
}

struct error *program_run_server(const struct server_program *program)
{
	pid_t child = fork();
	if (child < 0)
		return error_errno("starting %s", program->argv[0]);
	if (child == 0)
		exec_server(program);
	return program_wait(child, program->argv[0]);
}
