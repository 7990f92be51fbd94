#include "db/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/file.h"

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

static char *find_in(const char *folders, const char *name)
{
	AUTO_FREE char *list = xstrdup(folders);
	char *path = NULL;
	for (char *rest = list, *folder; !path && (folder = strsep(&rest, ":"));)
		if (*folder == '/')
			path = if_executable(path_join(folder, name));
	return path;
}

struct error *program_find(const char *name, int version, char **path)
{
	char *found = find_in(getenv("PERFLEDGER_PG_BIN"), name);
	int oldest = version ? version : OLDEST_VERSION;
	for (int tried = version ? version : NEWEST_VERSION; !found && tried >= oldest; tried--)
		found = find_packaged(name, tried);
	if (!found)
		found = find_in(getenv("PATH"), name);
	if (!found)
		return error_new(
			ERR_SYSTEM,
			"cannot find %s of PostgreSQL %d%s: install the postgresql package, name its folder in "
			"PERFLEDGER_PG_BIN, or name a server with --db",
			name, oldest, version ? "" : " or later");
	*path = found;
	return NULL;
}

/* A pipe that the server inherited would keep our caller waiting for as long as it runs. */
static bool arrange_descriptors(const struct server_program *program)
{
	int folder = fcntl(program->folder_fd, F_DUPFD, FOLDER_FD + 1);
	int log = fcntl(program->log_fd, F_DUPFD, FOLDER_FD + 1);
	if (dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
	    dup2(log, STDERR_FILENO) < 0 || dup2(folder, FOLDER_FD) < 0)
		return false;
	closefrom(FOLDER_FD + 1);
	return true;
}

static bool leave_root(const struct server_program *program)
{
	return geteuid() != 0 || (setgroups(0, NULL) == 0 && setgid(program->gid) == 0 && setuid(program->uid) == 0);
}

/* Other threads may have held locks at the fork, so this makes system calls only. */
__attribute__((noreturn)) static void become(const struct server_program *program)
{
	/* Our own PG* variables are meant for clients, and the log is read back in English. */
	static const char *const environment[] = { "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL };
	pid_t grandchild = program->detached ? fork() : 0;
	if (grandchild)
		_exit(grandchild < 0 ? EXIT_NOT_STARTED : 0);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (setsid() >= 0 && arrange_descriptors(program) && chdir("/") == 0 && leave_root(program))
		execve(program->argv[0], (char *const *)program->argv, (char *const *)environment);
	const char *cause = strerrordesc_np(errno);
	UNUSED bool said = write(STDERR_FILENO, cause, strlen(cause)) > 0 && write(STDERR_FILENO, "\n", 1) > 0;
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
		become(program);
	return program_wait(child, program->argv[0]);
}
