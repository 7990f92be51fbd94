#include "web-hooks/connections.h"

#include <poll.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { LINGER_SECONDS = 30, LINGER_SILENCE_MS = 2000 };

struct connection {
	TAILQ_ENTRY(connection) link;
	struct connections *all;
	int socket;
	enum connection_phase phase;
	bool pushed_out; /* Then it is in no list and no count. */
};

struct connections {
	pthread_mutex_t lock;
	TAILQ_HEAD(, connection) by_phase[CONNECTION_WORKING + 1]; /* Oldest first. */
	size_t most;
	struct connection_counts counts;
};

struct connections *connections_new(size_t most)
{
	struct connections *all = NEW(struct connections);
	pthread_mutex_init(&all->lock, NULL);
	for (size_t i = 0; i < COUNT_OF(all->by_phase); i++)
		TAILQ_INIT(&all->by_phase[i]);
	all->most = most;
	return all;
}

void connections_free(struct connections *all)
{
	if (all)
		pthread_mutex_destroy(&all->lock);
	free(all);
}

static void enlist(struct connection *connection, enum connection_phase phase)
{
	struct connections *all = connection->all;
	connection->phase = phase;
	TAILQ_INSERT_TAIL(&all->by_phase[phase], connection, link);
	all->counts.open++;
	all->counts.busy += phase != CONNECTION_WAITING;
}

static void delist(struct connection *connection)
{
	struct connections *all = connection->all;
	TAILQ_REMOVE(&all->by_phase[connection->phase], connection, link);
	all->counts.open--;
	all->counts.busy -= connection->phase != CONNECTION_WAITING;
}

static void push_one_out(struct connections *all)
{
	struct connection *victim =
		TAILQ_FIRST(&all->by_phase[CONNECTION_WAITING]) ?: TAILQ_FIRST(&all->by_phase[CONNECTION_TRANSFER]);
	if (!victim)
		return;
	delist(victim);
	victim->pushed_out = true;
	all->counts.pushed_out++;
	/* Its own thread wakes up and closes it. */
	shutdown(victim->socket, SHUT_RDWR);
}

struct connection *connections_add(struct connections *all, int socket)
{
	struct connection *connection = NEW(struct connection);
	connection->all = all;
	connection->socket = socket;
	pthread_mutex_lock(&all->lock);
	if (all->counts.open >= all->most)
		push_one_out(all);
	enlist(connection, CONNECTION_WAITING);
	pthread_mutex_unlock(&all->lock);
	return connection;
}

void connection_enter(struct connection *connection, enum connection_phase phase)
{
	pthread_mutex_lock(&connection->all->lock);
	if (!connection->pushed_out) {
		delist(connection);
		enlist(connection, phase);
	}
	pthread_mutex_unlock(&connection->all->lock);
}

void connection_remove(struct connection *connection)
{
	pthread_mutex_lock(&connection->all->lock);
	if (!connection->pushed_out)
		delist(connection);
	pthread_mutex_unlock(&connection->all->lock);
	free(connection);
}

void connection_linger(const struct connection *connection)
{
	struct pollfd readable = { .fd = connection->socket, .events = POLLIN };
	double deadline = clock_steady() + LINGER_SECONDS;
	char unwanted[64 * 1024];
	while (clock_steady() < deadline && poll(&readable, 1, LINGER_SILENCE_MS) == 1 &&
	       !(readable.revents & POLLHUP) && recv(connection->socket, unwanted, sizeof unwanted, MSG_DONTWAIT) > 0)
		continue;
}

struct connection_counts connections_count(struct connections *all)
{
	pthread_mutex_lock(&all->lock);
	struct connection_counts counts = all->counts;
	pthread_mutex_unlock(&all->lock);
	return counts;
}
