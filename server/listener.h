/* listener.h: the listening socket, and host names as they appear in addresses. */
#pragma once

#include "base/error.h"

struct listener {
	int socket;
	bool loopback;
	char *authority; /* HOST:PORT with the real port, for a client on this machine. */
};

/* `address` is HOST:PORT, [IPV6]:PORT, :PORT for every interface, or PORT for loopback. Port 0 picks a free one. */
MUST_USE struct error *listener_open(const char *address, struct listener *out);

/* Has only the characters of a host and port, so that it is safe in a link. */
bool authority_is_plain(const char *authority);
/* Names this machine whatever DNS says: localhost, a name under it, or a loopback address. */
bool authority_is_loopback(const char *authority);
