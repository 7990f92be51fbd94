/*
 * cluster.h: the private PostgreSQL cluster in DATA/postgres.
 *
 * Only its owner can enter that folder, and the server listens only on a socket inside it. Client and server reach it
 * through an open descriptor under /proc/self/fd. So its path may be of any length, and root's server, which must run
 * as another user, needs no permission on the folders above.
 */
#pragma once

#include "base/error.h"

struct cluster;

/* Makes the folder if need be, and refuses one that another user owns. Starts nothing. */
MUST_USE struct error *cluster_open(const char *data_dir, struct cluster **out);
/* Leaves the server running. */
void cluster_free(struct cluster *cluster);
DEFINE_DROP(cluster, cluster_free)

/* The connection string is valid in this process, and in a program that inherits cluster_fd(). */
const char *cluster_conninfo(const struct cluster *cluster);
int cluster_fd(const struct cluster *cluster);

/* Creates and starts it as needed, and returns once it takes connections. Any number of processes may call it. */
MUST_USE struct error *cluster_start(const struct cluster *cluster);
/* Returns once the server has gone. Creates nothing. */
MUST_USE struct error *cluster_stop(const char *data_dir, bool *was_running);
