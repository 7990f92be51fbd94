/* fork_server.h: the processes behind child.h, for child.c alone. */
#pragma once

#include "base/process/child.h"

/* What the nursery is asked for. It is a copy of this program, so it has the same functions at the same addresses. */
struct spawn_request {
	void (*run)(int socket, child_main *main);
	child_main *main;
	size_t memory;
};

MUST_USE struct error *fork_server_prepare(void);
/*
 * Has a new process call birth->run with the other end of *socket. Its wait status, an int, can be read from *lifeline
 * once it has ended. Closing *lifeline kills it.
 */
MUST_USE struct error *fork_server_spawn(const struct spawn_request *request, int *socket, int *status_fd);
