#include "server/disconnect.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"

/* Most replies are ready sooner, and then need no probe. */
enum { PROBE_SECONDS = 1, UNPROBED_SECONDS = 2 };

static bool send_probe(int socket)
{
	static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
	if (send(socket, interim, sizeof interim - 1, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof interim - 1)
		return true;
	/* If only part of the probe was sent, no valid reply can follow. */
	shutdown(socket, SHUT_RDWR);
	return false;
}

static bool is_gone(struct disconnect_watch *disconnect)
{
	struct pollfd client = { .fd = disconnect->socket, .events = POLLRDHUP };
	if (poll(&client, 1, 0) <= 0)
		return false;
	if (client.revents & (POLLHUP | POLLERR))
		return true;
	double now = clock_steady();
	if (now < disconnect->next_step)
		return false;
	bool was_closed = disconnect->next_step > 0;
	disconnect->next_step = now + (disconnect->can_probe ? PROBE_SECONDS : UNPROBED_SECONDS);
	return was_closed && !(disconnect->can_probe && send_probe(disconnect->socket));
}

struct error *disconnect_check(void *context)
{
	struct disconnect_watch *disconnect = context;
	disconnect->has_left = disconnect->has_left || is_gone(disconnect);
	return disconnect->has_left
		       ? error_new(ERR_TRANSIENT, "cancelled, since the client closed its side of the connection")
		       : NULL;
}
