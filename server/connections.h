/*
 * connections.h: keeps slow and idle clients from starving the others. When too many connections are open, each new
 * one evicts the one that is least likely to be doing useful work. Any thread may call these.
 */
#pragma once

#include "base/util.h"

/* In the order in which they are evicted; within a phase, the oldest goes first. */
enum connection_phase {
	CONNECTION_WAITING,  /* Idle, sending its headers, refused, or without a token. */
	CONNECTION_READING,  /* Taking the reply to a read, with a token. */
	CONNECTION_TRANSFER, /* Sending a write or taking its reply, with a token. */
	CONNECTION_WORKING,  /* Waiting for us. Never evicted. */
};

struct connections;
struct connection;

struct connections_opts {
	size_t most;
	size_t reply_bytes;   /* For all large replies that are being sent. */
	double reply_seconds; /* A client that is slower than this to take one is evicted when the memory is needed. */
};

struct connections *connections_new(const struct connections_opts *opts);
/* After every connection has been removed. */
void connections_free(struct connections *all);

/* The socket must stay open until the connection is removed. */
struct connection *connections_add(struct connections *all, int socket);
void connection_enter(struct connection *connection, enum connection_phase phase);
void connection_remove(struct connection *connection);
/*
 * Counts a reply until connection_reply_sent(). False if there is no room for it: it is counted all the same, since the
 * reply to a write is sent regardless.
 */
bool connection_hold_reply(struct connection *connection, size_t size);
void connection_reply_sent(struct connection *connection);
/*
 * Throws away what a client that we refused is still sending, for a while. Closing at once would reset the
 * connection, and clients that read only after they have written all would never see the reason.
 */
void connection_linger(const struct connection *connection);

struct connection_counts {
	size_t open, busy; /* Busy is any phase but waiting. */
	uint64_t evicted;
};

struct connection_counts connections_count(struct connections *all);
