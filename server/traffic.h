/* traffic.h: counts and times the responses, by route. Any thread may call these. */
#pragma once

#include "server/http.h"

struct traffic;

struct traffic *traffic_new(void);
void traffic_free(struct traffic *traffic);
/* `route` is NULL for a request that matched none. */
void traffic_count(struct traffic *traffic, const struct http_route *route, unsigned status, double seconds);
/* Appends Prometheus's text. */
void traffic_write(struct traffic *traffic, struct buffer *out);
