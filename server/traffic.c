#include "server/traffic.h"

#include <pthread.h>

#include "server/prometheus.h"

static const double bucket_seconds[] = { 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60 };

/* Labelled by the route's pattern and never by what a client sent, so that there are only so many. */
struct route_stats {
	const struct http_route *route;
	unsigned status;
	uint64_t count, within[COUNT_OF(bucket_seconds)];
	double seconds;
};

struct traffic {
	pthread_mutex_t lock;
	VECTOR(struct route_stats) stats;
};

struct traffic *traffic_new(void)
{
	struct traffic *traffic = NEW(struct traffic);
	pthread_mutex_init(&traffic->lock, NULL);
	return traffic;
}

void traffic_free(struct traffic *traffic)
{
	if (!traffic)
		return;
	pthread_mutex_destroy(&traffic->lock);
	vector_clear(&traffic->stats);
	free(traffic);
}

static struct route_stats *stats_of(struct traffic *traffic, const struct http_route *route, unsigned status)
{
	vector_for_each(stats, &traffic->stats)
		if (stats->route == route && stats->status == status)
			return stats;
	struct route_stats *stats = vector_add(&traffic->stats);
	*stats = (struct route_stats){ .route = route, .status = status };
	return stats;
}

void traffic_count(struct traffic *traffic, const struct http_route *route, unsigned status, double seconds)
{
	pthread_mutex_lock(&traffic->lock);
	struct route_stats *stats = stats_of(traffic, route, status);
	stats->count++;
	stats->seconds += seconds;
	for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++)
		stats->within[i] += seconds <= bucket_seconds[i];
	pthread_mutex_unlock(&traffic->lock);
}

static const char *labels_of(struct arena *arena, const struct route_stats *stats)
{
	const struct http_route *route = stats->route;
	return arena_printf(arena, "method=\"%s\",route=\"%s\",status=\"%u\"", route ? route->method : "any",
			    route ? route->path : "none", stats->status);
}

static void write_histogram(const struct route_stats *stats, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	const char *labels = labels_of(&arena, stats);
	for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++)
		prometheus_sample(out, "http_request_duration_seconds_bucket",
				  arena_printf(&arena, "%s,le=\"%g\"", labels, bucket_seconds[i]),
				  (double)stats->within[i]);
	prometheus_sample(out, "http_request_duration_seconds_bucket", arena_printf(&arena, "%s,le=\"+Inf\"", labels),
			  (double)stats->count);
	prometheus_sample(out, "http_request_duration_seconds_sum", labels, stats->seconds);
	prometheus_sample(out, "http_request_duration_seconds_count", labels, (double)stats->count);
}

void traffic_write(struct traffic *traffic, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	pthread_mutex_lock(&traffic->lock);
	prometheus_family(out, "http_requests_total", "counter", "Requests that have ended.");
	vector_for_each(stats, &traffic->stats)
		prometheus_sample(out, "http_requests_total", labels_of(&arena, stats), (double)stats->count);
	prometheus_family(out, "http_request_duration_seconds", "histogram",
			  "Time from a request's headers to its reply.");
	vector_for_each(stats, &traffic->stats)
		write_histogram(stats, out);
	pthread_mutex_unlock(&traffic->lock);
}
