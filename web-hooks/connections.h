/*
 * connections.h: keeps slow and idle clients from starving the others. When too many connections are open, each new
 * one pushes out the one that is least likely to be doing honest work. Any thread may call these.
 */
#pragma once

#include "base/util.h"

/* In the order in which they are pushed out; within a phase, the oldest goes first. */
enum connection_phase {
	CONNECTION_WAITING,  /* Idle, sending its headers, refused, or without a token. */
	CONNECTION_TRANSFER, /* Sending its body or reading its reply, with a token. */
	CONNECTION_WORKING,  /* Waiting for us. Never pushed out. */
};

struct connections;
struct connection;

struct connections *connections_new(size_t most);
/* After every connection has been removed. */
void connections_free(struct connections *all);

/* The socket must stay open until the connection is removed. */
struct connection *connections_add(struct connections *all, int socket);
void connection_enter(struct connection *connection, enum connection_phase phase);
void connection_remove(struct connection *connection);
/*
 * Throws away what a client that we refused is still sending, for a while. Closing at once would reset the
 * connection, and clients that read only after they have written all would never see the reason.
 */
void connection_linger(const struct connection *connection);

struct connection_counts {
	size_t open, busy; /* Busy is any phase but waiting. */
	uint64_t pushed_out;
};

struct connection_counts connections_count(struct connections *all);
