#include "base/process/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { SOCKET, STATUS_FD, PASSED_COUNT };

static pthread_mutex_t fork_server_lock = PTHREAD_MUTEX_INITIALIZER;
static int fork_server = -1;

union passed_files {
	struct cmsghdr header;
	char space[CMSG_SPACE(PASSED_COUNT * sizeof(int))];
};

static void set_limit(int resource, rlim_t most)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource, &(struct rlimit){ MIN(most, limit.rlim_cur), MIN(most, limit.rlim_max) });
}

static void confine(size_t memory UNUSED)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	set_limit(RLIMIT_CORE, 0);
#ifndef __SANITIZE_ADDRESS__ /* Its shadow memory alone is past any limit. */
	set_limit(RLIMIT_DATA, memory);
#endif
}

/*
 * Runs in a process between the fork server and one child, since only a parent can safely kill a process and learn how
 * it ended.
 */
static void watch_child(const struct spawn_request *request, const int files[PASSED_COUNT])
{
	int alive[2];
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = pipe(alive) == 0 ? fork() : -1;
	if (pid < 0)
		return;
	if (pid == 0) {
		close(files[STATUS_FD]);
		confine(request->memory);
		request->run(files[SOCKET], request->main);
		return;
	}
	close(files[SOCKET]);
	close(alive[1]);
	struct pollfd ends[] = { { .fd = alive[0], .events = POLLIN }, { .fd = files[STATUS_FD], .events = POLLIN } };
	TEMP_FAILURE_RETRY(poll(ends, COUNT_OF(ends), -1));
	kill(pid, SIGKILL);
	int status;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid)
		send(files[STATUS_FD], &status, sizeof status, MSG_NOSIGNAL);
}

static bool receive_request(int requests, struct spawn_request *request, int files[PASSED_COUNT])
{
	union passed_files passed = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ request, sizeof *request },
				  .msg_iovlen = 1,
				  .msg_control = &passed,
				  .msg_controllen = sizeof passed };
	if (TEMP_FAILURE_RETRY(recvmsg(requests, &message, 0)) != sizeof *request || message.msg_flags & MSG_CTRUNC)
		return false;
	memcpy(files, CMSG_DATA(&passed.header), PASSED_COUNT * sizeof *files);
	return true;
}

/* Ends when the process that it serves does. */
static void serve_requests(int socket)
{
	/* Standard error stays, for the sanitizers. */
	int requests = STDERR_FILENO + 1;
	dup2(socket, requests);
	closefrom(requests + 1);
	int nothing = open("/dev/null", O_RDWR);
	if (nothing >= 0) {
		dup2(nothing, STDIN_FILENO);
		dup2(nothing, STDOUT_FILENO);
		close(nothing);
	}
	/* These signals go to the whole process group, but children must be able to finish their work. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);

	struct spawn_request request;
	int files[PASSED_COUNT];
	while (receive_request(requests, &request, files)) {
		if (fork() == 0) {
			close(requests);
			watch_child(&request, files);
			return;
		}
		close(files[SOCKET]);
		close(files[STATUS_FD]);
	}
}

static struct error *open_pair(int type, int *ours, int *theirs)
{
	int pair[2];
	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, pair) != 0)
		return error_errno("starting a child process");
	*ours = pair[0];
	*theirs = pair[1];
	return NULL;
}

static struct error *start_fork_server(void)
{
	static pid_t pid;
	struct pollfd hung_up = { .fd = fork_server };
	if (fork_server >= 0 && poll(&hung_up, 1, 0) <= 0)
		return NULL;
	if (fork_server >= 0) {
		/*
		 * It was killed. Forking now that threads run may copy a held lock, but otherwise no child could start.
		 */
		close(fork_server);
		fork_server = -1;
		waitpid(pid, NULL, 0);
	}
	AUTO_CLOSE int theirs = -1;
	TRY(open_pair(SOCK_SEQPACKET, &fork_server, &theirs));
	pid = fork();
	if (pid == 0) {
		serve_requests(theirs);
		_exit(EXIT_SUCCESS);
	}
	if (pid > 0)
		return NULL;
	struct error *err = error_errno("starting a child process");
	close(fork_server);
	fork_server = -1;
	return err;
}

struct error *fork_server_prepare(void)
{
	pthread_mutex_lock(&fork_server_lock);
	struct error *err = start_fork_server();
	pthread_mutex_unlock(&fork_server_lock);
	return err;
}

static struct error *send_request(const struct spawn_request *request, const int files[PASSED_COUNT])
{
	TRY(start_fork_server());
	union passed_files passed = { .space = { 0 } };
	passed.header.cmsg_len = CMSG_LEN(PASSED_COUNT * sizeof *files);
	passed.header.cmsg_level = SOL_SOCKET;
	passed.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&passed.header), files, PASSED_COUNT * sizeof *files);
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)request, sizeof *request },
				  .msg_iovlen = 1,
				  .msg_control = &passed,
				  .msg_controllen = sizeof passed };
	if (TEMP_FAILURE_RETRY(sendmsg(fork_server, &message, MSG_NOSIGNAL)) < 0)
		return error_new(ERR_TRANSIENT, "starting a child process: %m");
	return NULL;
}

struct error *fork_server_spawn(const struct spawn_request *request, int *socket, int *status_fd)
{
	AUTO_CLOSE int their_socket = -1;
	AUTO_CLOSE int their_status_fd = -1;
	TRY(open_pair(SOCK_STREAM, socket, &their_socket));
	TRY(open_pair(SOCK_STREAM, status_fd, &their_status_fd));
	pthread_mutex_lock(&fork_server_lock);
	struct error *err = send_request(request, (int[]){ [SOCKET] = their_socket, [STATUS_FD] = their_status_fd });
	pthread_mutex_unlock(&fork_server_lock);
	return err;
}
