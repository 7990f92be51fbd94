#include "db/lease.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "db/queue.h"

enum { RENEWALS_PER_LEASE = 4 };

struct lease {
	const struct db_settings *settings;
	int64_t job, attempt;
	int ended_fd;
	pthread_t thread;
};

/* The connection for renewals, and how many leases have used it and not yet ended. */
static struct {
	pthread_mutex_t lock;
	struct db *db;
	size_t users;
} shared = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct error *renew(const struct lease *lease, struct db **db)
{
	static const char sql[] = "UPDATE job"
				  " SET lease_until = now() + $3 * interval '1 second'"
				  " WHERE id IN ("
				  "  SELECT id FROM job"
				  "  WHERE id = $1 AND attempts = $2 AND state = 'running'"
				  "  FOR NO KEY UPDATE SKIP LOCKED)";
	if (!*db)
		TRY(db_connect(lease->settings, db));
	return db_exec(*db, sql, DB_ARGS(db_i64(lease->job), db_i64(lease->attempt), db_double(JOB_LEASE_SECONDS)),
		       NULL);
}

/* A failure needs no handling: if it lasts, the job goes to another worker, and job_finish() says so. */
static void *renew_until_ended(void *argument)
{
	const struct lease *lease = argument;
	bool is_user = false;
	struct pollfd ended = { .fd = lease->ended_fd, .events = POLLIN };
	while (poll(&ended, 1, JOB_LEASE_SECONDS * 1000 / RENEWALS_PER_LEASE) <= 0) {
		pthread_mutex_lock(&shared.lock);
		shared.users += !is_user;
		is_user = true;
		error_free(renew(lease, &shared.db));
		pthread_mutex_unlock(&shared.lock);
	}
	if (is_user) {
		pthread_mutex_lock(&shared.lock);
		assert(shared.users > 0);
		if (--shared.users == 0)
			db_close(TAKE(shared.db));
		pthread_mutex_unlock(&shared.lock);
	}
	return NULL;
}

struct error *lease_start(const struct db_settings *settings, int64_t job, int64_t attempt, struct lease **out)
{
	AUTO_FREE struct lease *lease = NEW(struct lease);
	*lease = (struct lease){
		.settings = settings, .job = job, .attempt = attempt, .ended_fd = eventfd(0, EFD_CLOEXEC)
	};
	errno = lease->ended_fd < 0 ? errno : pthread_create(&lease->thread, NULL, renew_until_ended, lease);
	if (errno) {
		struct error *err = error_errno("starting a lease");
		auto_close(&lease->ended_fd);
		return err;
	}
	*out = TAKE(lease);
	return NULL;
}

void lease_end(struct lease *lease)
{
	if (!lease)
		return;
	eventfd_write(lease->ended_fd, 1);
	pthread_join(lease->thread, NULL);
	close(lease->ended_fd);
	free(lease);
}
