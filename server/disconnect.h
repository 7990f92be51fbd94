/*
 * disconnect.h: notices that a client no longer waits for its reply.
 *
 * A client that has closed its socket looks the same as one that has only finished sending, until we send something:
 * the first then resets the connection. Plain HTTP/1.1 has something harmless to send, the interim reply 100. Over TLS
 * and in HTTP/1.0, a client that has stopped sending counts as gone after two seconds.
 */
#pragma once

#include "base/error.h"

struct disconnect_watch {
	int socket;
	bool can_probe;
	double next_step; /* 0 while the client's side is open. */
	bool has_left;
};

/* For an interrupt_watch, before any of the reply is sent. ERR_TRANSIENT once the client has left. */
MUST_USE struct error *disconnect_check(void *disconnect);
