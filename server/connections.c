#include "server/connections.h"

#include <poll.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { LINGER_SECONDS = 30, LINGER_SILENCE_MS = 2000 };
/* Smaller replies are bounded by the count of connections, and never refused. */
enum { LARGE_REPLY_BYTES = 256 * 1024 };

struct connection {
	TAILQ_ENTRY(connection) link;
	struct connections *all;
	int socket;
	enum connection_phase phase;
	size_t reply_bytes;
	double reply_start;
	bool evicted; /* Then it is in no list and no count. */
};

struct connections {
	pthread_mutex_t lock;
	TAILQ_HEAD(, connection) by_phase[CONNECTION_WORKING + 1]; /* Oldest first. */
	struct connections_opts opts;
	size_t reply_bytes;
	struct connection_counts counts;
};

struct connections *connections_new(const struct connections_opts *opts)
{
	struct connections *all = NEW(struct connections);
	pthread_mutex_init(&all->lock, NULL);
	for (size_t i = 0; i < COUNT_OF(all->by_phase); i++)
		TAILQ_INIT(&all->by_phase[i]);
	all->opts = *opts;
	return all;
}

void connections_free(struct connections *all)
{
	if (all)
		pthread_mutex_destroy(&all->lock);
	free(all);
}

static void add_to_phase(struct connection *connection, enum connection_phase phase)
{
	struct connections *all = connection->all;
	connection->phase = phase;
	TAILQ_INSERT_TAIL(&all->by_phase[phase], connection, link);
	all->reply_bytes += connection->reply_bytes;
	all->counts.open++;
	all->counts.busy += phase != CONNECTION_WAITING;
}

static void remove_from_phase(struct connection *connection)
{
	struct connections *all = connection->all;
	TAILQ_REMOVE(&all->by_phase[connection->phase], connection, link);
	all->reply_bytes -= connection->reply_bytes;
	all->counts.open--;
	all->counts.busy -= connection->phase != CONNECTION_WAITING;
}

static void evict(struct connection *victim)
{
	remove_from_phase(victim);
	victim->evicted = true;
	victim->all->counts.evicted++;
	/* Its own thread wakes up and closes it. */
	shutdown(victim->socket, SHUT_RDWR);
}

static void evict_one(struct connections *all)
{
	struct connection *victim = NULL;
	for (enum connection_phase phase = 0; phase < CONNECTION_WORKING && !victim; phase++)
		victim = TAILQ_FIRST(&all->by_phase[phase]);
	if (victim)
		evict(victim);
}

struct connection *connections_add(struct connections *all, int socket)
{
	struct connection *connection = NEW(struct connection);
	connection->all = all;
	connection->socket = socket;
	pthread_mutex_lock(&all->lock);
	if (all->counts.open >= all->opts.most)
		evict_one(all);
	add_to_phase(connection, CONNECTION_WAITING);
	pthread_mutex_unlock(&all->lock);
	return connection;
}

void connection_enter(struct connection *connection, enum connection_phase phase)
{
	pthread_mutex_lock(&connection->all->lock);
	if (!connection->evicted) {
		remove_from_phase(connection);
		add_to_phase(connection, phase);
	}
	pthread_mutex_unlock(&connection->all->lock);
}

void connection_remove(struct connection *connection)
{
	pthread_mutex_lock(&connection->all->lock);
	if (!connection->evicted)
		remove_from_phase(connection);
	pthread_mutex_unlock(&connection->all->lock);
	free(connection);
}

/* A reply that is alone always fits. */
static bool has_room(const struct connections *all, size_t size)
{
	return size == 0 || all->reply_bytes == 0 || (uint64_t)all->reply_bytes + size <= all->opts.reply_bytes;
}

static void make_room(struct connections *all, size_t size)
{
	double overdue = clock_steady() - all->opts.reply_seconds;
	for (enum connection_phase phase = 0; phase < CONNECTION_WORKING; phase++) {
		struct connection *next = TAILQ_FIRST(&all->by_phase[phase]);
		while (next && !has_room(all, size)) {
			struct connection *holder = next;
			next = TAILQ_NEXT(holder, link);
			if (holder->reply_bytes && holder->reply_start < overdue)
				evict(holder);
		}
	}
}

static void set_reply_bytes(struct connection *connection, size_t size)
{
	if (!connection->evicted)
		connection->all->reply_bytes += size - connection->reply_bytes;
	connection->reply_bytes = size;
}

bool connection_hold_reply(struct connection *connection, size_t size)
{
	struct connections *all = connection->all;
	size = size < LARGE_REPLY_BYTES ? 0 : size;
	pthread_mutex_lock(&all->lock);
	make_room(all, size);
	bool fits = has_room(all, size);
	set_reply_bytes(connection, size);
	connection->reply_start = clock_steady();
	pthread_mutex_unlock(&all->lock);
	return fits;
}

void connection_reply_sent(struct connection *connection)
{
	pthread_mutex_lock(&connection->all->lock);
	set_reply_bytes(connection, 0);
	pthread_mutex_unlock(&connection->all->lock);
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
