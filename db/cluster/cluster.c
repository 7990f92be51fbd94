/*
 * cluster.c: two file locks coordinate the processes that use the cluster. One, on the cluster's folder, lets one
 * process at a time start or stop the server. The other, on the data folder, is inherited by every server process: once
 * it is free they have all ended, whatever a pid file says after a crash or a reboot.
 */
#include "db/cluster/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <libpq-fe.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "db/cluster/programs.h"

#define CLUSTER_FOLDER "postgres"
#define POLL_SECONDS 0.01

/* Recovery after a crash may have to replay a gigabyte of log. */
enum { TIMEOUT_SECONDS = 300, LOG_TAIL = 1024, NOBODY = 65534 };

struct cluster {
	char *folder, *conninfo;
	int fd;
};

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

struct error *cluster_open(const char *data_dir, struct cluster **out)
{
	SCOPED(cluster) cluster = NEW(struct cluster);
	cluster->fd = -1;
	cluster->folder = path_join(data_dir, CLUSTER_FOLDER);
	TRY(folder_create(cluster->folder, 0700));
	cluster->fd = open_folder(AT_FDCWD, cluster->folder);
	struct stat status;
	if (cluster->fd < 0 || fstat(cluster->fd, &status) != 0)
		return error_errno("opening %s", cluster->folder);
	if (status.st_uid != geteuid())
		return error_new(ERR_DENIED,
				 "%s belongs to another user (uid %u): run as that user, or name another --data-dir",
				 cluster->folder, (unsigned)status.st_uid);
	if (status.st_mode & 077 && fchmod(cluster->fd, 0700) != 0)
		return error_errno("making %s private", cluster->folder);
	/* Everything is spelled out, so that no PG* variable meant for another server applies. */
	cluster->conninfo = xasprintf("host=/proc/self/fd/%d/data hostaddr='' port=5432 user=perfledger dbname=postgres"
				      " options='' sslmode=disable gssencmode=disable channel_binding=disable"
				      " target_session_attrs=any",
				      cluster->fd);
	*out = TAKE(cluster);
	return NULL;
}

void cluster_free(struct cluster *cluster)
{
	if (!cluster)
		return;
	auto_close(&cluster->fd);
	free(cluster->folder);
	free(cluster->conninfo);
	free(cluster);
}

const char *cluster_conninfo(const struct cluster *cluster)
{
	return cluster->conninfo;
}

int cluster_fd(const struct cluster *cluster)
{
	return cluster->fd;
}

/* The lock lasts until *fd is closed. */
static struct error *lock_folder(const struct cluster *cluster, const char *name, int *fd)
{
	*fd = open_folder(cluster->fd, name);
	while (*fd < 0 || flock(*fd, LOCK_EX) != 0)
		if (errno != EINTR)
			return error_errno("locking %s/%s", cluster->folder, name);
	return NULL;
}

/* The number that a file of the data folder starts with, or 0. */
static int read_number(const struct cluster *cluster, const char *name)
{
	char text[16] = "";
	AUTO_CLOSE int fd = openat(cluster->fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	return fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? (int)strtol(text, NULL, 10) : 0;
}

/* A server that was started by hand holds no lock. It is recognised by its working folder, which is the data folder. */
static bool is_started_by_hand(const struct cluster *cluster, int data)
{
	AUTO_FREE char *working_folder = xasprintf("/proc/%d/cwd", read_number(cluster, "data/postmaster.pid"));
	struct stat of_data, of_process;
	return fstat(data, &of_data) == 0 && stat(working_folder, &of_process) == 0 &&
	       of_data.st_dev == of_process.st_dev && of_data.st_ino == of_process.st_ino;
}

static bool is_running(const struct cluster *cluster)
{
	AUTO_CLOSE int data = open_folder(cluster->fd, "data");
	return data >= 0 && (flock(data, LOCK_EX | LOCK_NB) != 0 || is_started_by_hand(cluster, data));
}

/* An error that quotes the log's last error, or else its last line. */
static struct error *logged_failure(const struct cluster *cluster, const char *what)
{
	char tail[LOG_TAIL + 1] = "";
	AUTO_CLOSE int log = openat(cluster->fd, "log", O_RDONLY | O_CLOEXEC);
	ssize_t size = log < 0 ? 0 : pread(log, tail, LOG_TAIL, MAX(lseek(log, 0, SEEK_END) - LOG_TAIL, 0));
	const char *last = "", *last_error = NULL;
	for (char *rest = tail, *line; size > 0 && (line = strsep(&rest, "\n"));) {
		last = *line ? line : last;
		if (strstr(line, "FATAL:") || strstr(line, "PANIC:") || strstr(line, "error:"))
			last_error = line;
	}
	return error_new(ERR_TRANSIENT, "%s: %s (see %s/log)", what, last_error ? last_error : last, cluster->folder);
}

/* Runs as the owner of the folder. */
static struct error *run_in(const struct cluster *cluster, int folder, const char *const *argv, bool detached)
{
	AUTO_CLOSE int log = openat(cluster->fd, "log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	struct stat status;
	if (log < 0 || fstat(folder, &status) != 0)
		return error_errno("opening %s/log", cluster->folder);
	struct server_program program = {
		.argv = argv,
		.folder_fd = folder,
		.log_fd = log,
		.uid = status.st_uid,
		.gid = status.st_gid,
		.detached = detached,
	};
	SCOPED(error) err = program_run_server(&program);
	return err ? logged_failure(cluster, error_text(err)) : NULL;
}

/* PostgreSQL refuses to run as root. */
static bool chown_to_ordinary_user(int folder)
{
	struct passwd space, *user = NULL;
	char texts[4096];
	getpwnam_r("postgres", &space, texts, sizeof texts, &user);
	return fchown(folder, user ? user->pw_uid : NOBODY, user ? user->pw_gid : NOBODY) == 0;
}

/* Removes what an interrupted creation left. The lock waits for its initdb, which may still be running. */
static struct error *remove_unfinished(const struct cluster *cluster)
{
	if (faccessat(cluster->fd, "unfinished", F_OK, 0) != 0)
		return NULL;
	AUTO_CLOSE int lock = -1;
	TRY(lock_folder(cluster, "unfinished", &lock));
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/unfinished", cluster->fd);
	return folder_remove(path);
}

static struct error *create(const struct cluster *cluster)
{
	AUTO_FREE char *initdb = NULL;
	TRY(program_find("initdb", 0, &initdb));
	TRY(remove_unfinished(cluster));
	log_progress("creating the database in %s", cluster->folder);
	if (mkdirat(cluster->fd, "unfinished", 0700) != 0)
		return error_errno("creating a folder in %s", cluster->folder);
	AUTO_CLOSE int data = -1;
	TRY(lock_folder(cluster, "unfinished", &data));
	if (geteuid() == 0 && !chown_to_ordinary_user(data))
		return error_errno("handing %s to an ordinary user, since PostgreSQL does not run as root",
				   cluster->folder);
	/* clang-format off */
	const char *const argv[] = {
		initdb, "--pgdata", SERVER_FOLDER, "--username=perfledger", "--encoding=UTF8", "--locale=C",
		"--auth-local=trust", "--auth-host=reject", "--no-instructions", NULL,
	};
	/* clang-format on */
	TRY(run_in(cluster, data, argv, false));
	if (renameat(cluster->fd, "unfinished", cluster->fd, "data") != 0 || fsync(cluster->fd) != 0)
		return error_errno("finishing %s/data", cluster->folder);
	return NULL;
}

static struct error *launch(const struct cluster *cluster)
{
	AUTO_FREE char *postgres = NULL;
	TRY(program_find("postgres", read_number(cluster, "data/PG_VERSION"), &postgres));
	AUTO_CLOSE int data = -1;
	TRY(lock_folder(cluster, "data", &data));
	/* After a reboot, the pid in these files may be another process's, and PostgreSQL would refuse to start. */
	unlinkat(data, "postmaster.pid", 0);
	unlinkat(data, ".s.PGSQL.5432.lock", 0);
	/* clang-format off */
	const char *const argv[] = {
		postgres, "-D", SERVER_FOLDER, "-k", SERVER_FOLDER, "--port=5432", "--listen_addresses=",
		"--unix_socket_permissions=0700", "--cluster_name=perfledger", "--log_checkpoints=off",
		"--log_parameter_max_length=0", "--max_connections=200", "--random_page_cost=1.1", NULL,
	};
	/* clang-format on */
	return run_in(cluster, data, argv, true);
}

static struct error *start(const struct cluster *cluster)
{
	AUTO_CLOSE int lock = -1;
	TRY(lock_folder(cluster, ".", &lock));
	if (faccessat(cluster->fd, "data", F_OK, 0) != 0)
		TRY(create(cluster));
	bool launched = false;
	for (double end = clock_steady() + TIMEOUT_SECONDS; PQping(cluster->conninfo) != PQPING_OK;) {
		if (!is_running(cluster)) {
			if (launched)
				return logged_failure(cluster, "PostgreSQL stopped");
			TRY(launch(cluster));
			launched = true;
		} else if (clock_steady() > end) {
			return logged_failure(cluster, "PostgreSQL takes no connections");
		}
		log_progress("starting the database");
		clock_sleep(POLL_SECONDS);
	}
	return NULL;
}

struct error *cluster_start(const struct cluster *cluster)
{
	struct error *err = start(cluster);
	log_progress_end();
	return error_wrap(err, "starting the private database");
}

struct error *cluster_stop(const char *data_dir, bool *was_running)
{
	*was_running = false;
	AUTO_FREE char *folder = path_join(data_dir, CLUSTER_FOLDER);
	if (!file_is_folder(folder))
		return NULL;
	SCOPED(cluster) cluster = NULL;
	AUTO_CLOSE int lock = -1;
	TRY(cluster_open(data_dir, &cluster));
	TRY(lock_folder(cluster, ".", &lock));
	bool signalled = false;
	for (double end = clock_steady() + TIMEOUT_SECONDS; is_running(cluster); clock_sleep(POLL_SECONDS)) {
		*was_running = true;
		pid_t server = read_number(cluster, "data/postmaster.pid");
		/* SIGINT is the fast shutdown: it rolls back what is open and ends cleanly. */
		if (!signalled && server > 1)
			signalled = kill(server, SIGINT) == 0;
		if (clock_steady() > end)
			return logged_failure(cluster, "the private database does not stop");
	}
	return NULL;
}
