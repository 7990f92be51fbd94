#include "server/listener.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"

/* The host of HOST, HOST:PORT or [IPV6]:PORT, without brackets. The caller frees it. */
static char *authority_host(const char *authority)
{
	if (authority[0] == '[')
		return xstrndup(authority + 1, strcspn(authority + 1, "]"));
	return xstrndup(authority, strcspn(authority, ":"));
}

bool authority_is_plain(const char *authority)
{
	for (const char *at = authority; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(".-_:[]", *at))
			return false;
	return *authority;
}

static bool numeric_host_is_loopback(const char *host)
{
	struct in_addr v4;
	struct in6_addr v6;
	if (inet_pton(AF_INET, host, &v4) == 1)
		return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

bool authority_is_loopback(const char *authority)
{
	AUTO_FREE char *host = authority_host(authority);
	const char *last_dot = strrchr(host, '.');
	return strcasecmp(last_dot ? last_dot + 1 : host, "localhost") == 0 || numeric_host_is_loopback(host);
}

static struct error *bind_to(const struct addrinfo *address_info, const char *address, int *out)
{
	AUTO_CLOSE int fd = socket(address_info->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	/* Without this, a restarted server would wait a minute for its own port. */
	const int yes = 1;
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
	    bind(fd, address_info->ai_addr, address_info->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)
		return error_errno("listening on %s", address);
	*out = take_fd(&fd);
	return NULL;
}

static void describe(int fd, const char *given_host, struct listener *out)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof bound;
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	if (getsockname(fd, (struct sockaddr *)&bound, &size) == 0)
		getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
			    NI_NUMERICHOST | NI_NUMERICSERV);
	const char *shown = *given_host ? given_host : host;
	*out = (struct listener){
		.socket = fd,
		.loopback = numeric_host_is_loopback(host),
		.authority = xasprintf(strchr(shown, ':') ? "[%s]:%s" : "%s:%s", shown, port),
	};
}

struct error *listener_open(const char *address, struct listener *out)
{
	const char *colon = strrchr(address, ':');
	const char *port = colon ? colon + 1 : address;
	int64_t number;
	if (!text_to_i64(port, &number) || number < 0 || number > UINT16_MAX ||
	    (address[0] != '[' && strchr(address, ':') != colon))
		return error_new(ERR_USAGE, "--listen: '%s' is not HOST:PORT or [IPV6]:PORT", address);

	AUTO_FREE char *host = colon ? authority_host(address) : xstrdup("127.0.0.1");
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV };
	struct addrinfo *all_info;
	int status = getaddrinfo(*host ? host : NULL, port, &hints, &all_info);
	if (status != 0)
		return error_new(ERR_NOT_FOUND, "listening on %s: %s", address, gai_strerror(status));

	assert(all_info); /* getaddrinfo() gives at least one. */

	/* A name with both kinds of address gets the IPv4 one, which every client can reach. */
	const struct addrinfo *address_info = all_info;
	while (address_info && address_info->ai_family != AF_INET)
		address_info = address_info->ai_next;
	int fd = -1;
	struct error *err = bind_to(address_info ?: all_info, address, &fd);
	freeaddrinfo(all_info);
	if (!err)
		describe(fd, host, out);
	return err;
}
