#include "base/process/child.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/process/fork_server.h"
#include "base/process/interrupt.h"

#define CHILD_FAILED UINT32_MAX

enum { MOST_UNSENT_BYTES = 64 << 10 };
/* A message that comes this long after the last sending goes at once, so the limit on silence holds for each. */
#define SOON_SECONDS 0.005

struct child {
	int socket;
	int status_fd; /* -1 in the child. */
	struct child_limits limits;
	pthread_mutex_t sending;
	struct buffer unsent;
	double sent_at;
	bool died;
};

struct frame {
	uint64_t type, size;
};

struct error *child_prepare(void)
{
	return fork_server_prepare();
}

void child_pack_error(const struct error *err, struct buffer *out)
{
	buffer_add_byte(out, (uint8_t)error_kind(err));
	buffer_add_text(out, error_text(err));
}

struct error *child_unpack_error(struct bytes packed)
{
	if (!packed.size || packed.data[0] > ERR_SYSTEM)
		return error_new(ERR_SYSTEM, "a child process sent a malformed error");
	return error_new(packed.data[0], "%.*s", (int)MIN(packed.size - 1, 4096), packed.data + 1);
}

static void run_child(int socket, child_main *main)
{
	struct child parent = { .socket = socket, .status_fd = -1, .sending = PTHREAD_MUTEX_INITIALIZER };
	alloc_fail_quietly();
	SCOPED(error) err = main(&parent);
	AUTO_BUFFER outcome = { 0 };
	if (err)
		child_pack_error(err, &outcome);
	child_send(&parent, err ? CHILD_FAILED : CHILD_DONE, buffer_bytes(&outcome));
	buffer_clear(&parent.unsent);
}

struct error *child_start(child_main *main, struct child_limits limits, struct child **out)
{
	SCOPED(child) child = NEW(struct child);
	*child =
		(struct child){ .socket = -1, .status_fd = -1, .limits = limits, .sending = PTHREAD_MUTEX_INITIALIZER };
	TRY(fork_server_spawn(&(struct spawn_request){ .run = run_child, .main = main, .memory = limits.memory },
			      &child->socket, &child->status_fd));
	*out = TAKE(child);
	return NULL;
}

void child_free(struct child *child)
{
	if (!child)
		return;
	/*
	 * After an interrupt, wait for the child to end, so that it writes nothing to a scratch folder once that is
	 * removed.
	 */
	SCOPED(error) interrupted = interrupt_check();
	int status;
	if (interrupted && child->status_fd >= 0 && shutdown(child->status_fd, SHUT_WR) == 0)
		TEMP_FAILURE_RETRY(recv(child->status_fd, &status, sizeof status, MSG_WAITALL));
	auto_close(&child->status_fd);
	auto_close(&child->socket);
	buffer_clear(&child->unsent);
	free(child);
}

bool child_died(const struct child *child)
{
	return child->died;
}

/*
 * Polls in short steps and counts them, so that time in which this process is suspended does not count against the
 * child.
 */
static struct error *await(struct child *other, short event, double *waited)
{
	static const int step_ms = 100;
	struct pollfd wanted = { .fd = other->socket, .events = event };
	bool in_parent = other->status_fd >= 0;
	for (;;) {
		TRY(interrupt_check());
		int ready = poll(&wanted, 1, in_parent ? step_ms : -1);
		if (ready > 0)
			return NULL;
		*waited += ready == 0 ? step_ms / 1000.0 : 0;
		if (*waited > other->limits.silence) {
			other->died = true;
			return error_new(ERR_LIMIT, "reading it took longer than the limit of %g seconds",
					 other->limits.silence);
		}
	}
}

static bool send_all(struct child *other, const void *data, size_t size)
{
	double waited = 0;
	for (size_t done = 0; done < size;) {
		ssize_t sent = send(other->socket, (const char *)data + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
		if (sent < 0 && errno != EAGAIN)
			return false;
		SCOPED(error) err = sent < 0 ? await(other, POLLOUT, &waited) : NULL;
		if (err)
			return false;
		done += (size_t)MAX(sent, 0);
	}
	return true;
}

/* Sends what waits, and then `more`. The caller holds the lock. */
static void send_unsent(struct child *other, struct bytes more)
{
	if (send_all(other, other->unsent.data, other->unsent.size))
		send_all(other, more.data, more.size);
	other->unsent.size = 0;
	other->sent_at = clock_steady();
}

static void send_message(struct child *other, uint32_t type, struct bytes content, bool may_wait)
{
	struct frame frame = { .type = type, .size = content.size };
	pthread_mutex_lock(&other->sending);
	buffer_add(&other->unsent, &frame, sizeof frame);
	if (other->unsent.size + content.size > MOST_UNSENT_BYTES) {
		send_unsent(other, content);
	} else {
		buffer_add(&other->unsent, content.data, content.size);
		if (!may_wait || clock_steady() - other->sent_at > SOON_SECONDS)
			send_unsent(other, (struct bytes){ 0 });
	}
	pthread_mutex_unlock(&other->sending);
}

void child_send(struct child *other, uint32_t type, struct bytes content)
{
	send_message(other, type, content, false);
}

void child_send_soon(struct child *other, uint32_t type, struct bytes content)
{
	send_message(other, type, content, true);
}

void child_flush(struct child *other)
{
	pthread_mutex_lock(&other->sending);
	send_unsent(other, (struct bytes){ 0 });
	pthread_mutex_unlock(&other->sending);
}

static struct error *explain_exit(struct child *child)
{
	int status;
	if (child->status_fd < 0)
		return error_new(ERR_TRANSIENT, "the parent process is gone");
	if (TEMP_FAILURE_RETRY(recv(child->status_fd, &status, sizeof status, MSG_WAITALL)) != sizeof status)
		return error_new(ERR_TRANSIENT, "a child process could not be started, or was killed");
	child->died = true;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY)
		return error_new(ERR_LIMIT, "reading it needs more memory than the limit of %zu MiB",
				 child->limits.memory >> 20);
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		return error_new(ERR_TRANSIENT, "the process that read it was killed, perhaps for lack of memory");
	if (WIFSIGNALED(status))
		return error_new(ERR_INPUT, "the process that read it crashed (%s)", strsignal(WTERMSIG(status)));
	return error_new(ERR_INPUT, "the process that read it ended with status %d", WEXITSTATUS(status));
}

static struct error *receive_all(struct child *other, void *data, size_t size, double *waited)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(other->socket, (char *)data + done, size - done, MSG_DONTWAIT);
		if (got > 0)
			done += (size_t)got;
		else if (got < 0 && errno == EAGAIN)
			TRY(await(other, POLLIN, waited));
		else
			return explain_exit(other);
	}
	return NULL;
}

struct error *child_receive(struct child *other, uint32_t *type, struct buffer *content)
{
	TRY(interrupt_check());
	struct frame frame;
	double waited = 0;
	TRY(receive_all(other, &frame, sizeof frame, &waited));
	if (other->status_fd >= 0 && frame.size > other->limits.memory)
		return error_new(ERR_LIMIT, "a child process sent more than it could hold");
	content->size = 0;
	TRY(receive_all(other, buffer_reserve(content, frame.size), frame.size, &waited));
	content->size = frame.size;
	if (frame.type == CHILD_FAILED)
		return child_unpack_error(buffer_bytes(content));
	*type = (uint32_t)frame.type;
	return NULL;
}
