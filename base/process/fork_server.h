/* fork_server.h: the processes behind child.h, for child.c alone. */
#pragma once

#include "base/process/child.h"

/* The fork server is a copy of this process, so function pointers are valid there. */
struct spawn_request {
	void (*run)(int socket, child_main *main);
	child_main *main;
	size_t memory;
};

MUST_USE struct error *fork_server_prepare(void);
/*
 * Has a new process call request->run with the other end of *socket. Its wait status, an int, can be read from
 * *status_fd once it has ended. Closing *status_fd kills it.
 */
MUST_USE struct error *fork_server_spawn(const struct spawn_request *request, int *socket, int *status_fd);
