#include "server/monitoring.h"

#include <math.h>

#include "base/log.h"
#include "base/process/interrupt.h"
#include "base/version.h"
#include "db/queue.h"
#include "server/exchange.h"
#include "server/lanes.h"
#include "server/prometheus.h"
#include "views/health_queries.h"

/* It does not check the database, since restarting the server would not fix that. */
static struct error *show_alive(struct http_request *request UNUSED, struct http_response *response)
{
	http_reply_json(response, json_pack("{ss}", "status", "ok"));
	return NULL;
}

static struct error *show_ready(struct http_request *request, struct http_response *response)
{
	struct db *db = NULL;
	TRY(lane_take(LANE_HEALTH, &db));
	struct error *err = health_check(db);
	lane_return(LANE_HEALTH, db);
	return err ?: show_alive(request, response);
}

static struct error *write_queue(struct db *db, struct buffer *out)
{
	struct queue_health queue;
	TRY(queue_health(db, &queue));
	prometheus_family(out, "queue_jobs", "gauge", "Jobs that are not done, by state.");
	prometheus_sample(out, "queue_jobs", "state=\"queued\"", (double)queue.queued);
	prometheus_sample(out, "queue_jobs", "state=\"running\"", (double)queue.running);
	prometheus_sample(out, "queue_jobs", "state=\"failed\"", (double)queue.failed);
	prometheus_single(out, "queue_oldest_age_seconds", "gauge", "How long the oldest queued job has waited.",
			  queue.oldest_queued_seconds);
	return NULL;
}

static void write_job_time(const char *kind, const char *quantile, double seconds, struct buffer *out)
{
	AUTO_BUFFER labels = { 0 };
	prometheus_label(&labels, "kind", kind);
	prometheus_label(&labels, "quantile", quantile);
	prometheus_sample(out, "job_duration_seconds", buffer_text(&labels), seconds);
}

static struct error *write_job_times(struct db *db, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct job_times_list kinds = { 0 };
	TRY(health_job_times(db, &arena, &kinds));
	prometheus_family(out, "job_duration_seconds", "summary", "Working time of the latest thousand jobs.");
	vector_for_each(times, &kinds) {
		write_job_time(times->kind, "0.5", times->median, out);
		write_job_time(times->kind, "0.95", times->percentile_95, out);
		write_job_time(times->kind, "1", times->slowest, out);
	}
	return NULL;
}

static void write_by_machine(struct latest_runs runs, enum run_gauge gauge, const char *name, const char *help,
			     struct buffer *out)
{
	prometheus_family(out, name, "gauge", help);
	vector_for_each(run, &runs) {
		if (isnan(run->gauges[gauge]))
			continue;
		AUTO_BUFFER labels = { 0 };
		prometheus_label(&labels, "suite", run->suite);
		prometheus_label(&labels, "machine", run->machine);
		prometheus_sample(out, name, buffer_text(&labels), run->gauges[gauge]);
	}
}

static struct error *write_latest_runs(struct db *db, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct latest_runs runs = { 0 };
	TRY(health_latest_runs(db, &arena, &runs));
	write_by_machine(runs, GAUGE_UNRESOLVED, "unresolved_ratio",
			 "The share of samples without a symbol in the machine's latest run.", out);
	write_by_machine(runs, GAUGE_FAILED_PROFILES, "failed_profiles",
			 "Recordings that could not be read in the machine's latest run.", out);
	write_by_machine(runs, GAUGE_AGE, "run_age_seconds", "Time since the machine's latest run was stored.", out);
	return NULL;
}

static struct error *write_stored(struct http_request *request, struct http_response *response)
{
	struct db *db = request->db;
	struct buffer *out = &response->body;
	return write_queue(db, out) ?: write_job_times(db, out) ?: write_latest_runs(db, out);
}

static void write_lanes(struct buffer *out)
{
	prometheus_family(out, "http_lane_requests", "gauge",
			  "Requests that are being served or wait, by kind of work.");
	for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
		struct turn_counts counts = lane_count(lane);
		AUTO_FREE char *running = xasprintf("lane=\"%s\",state=\"running\"", lane_name(lane));
		AUTO_FREE char *waiting = xasprintf("lane=\"%s\",state=\"waiting\"", lane_name(lane));
		prometheus_sample(out, "http_lane_requests", running, (double)counts.taken);
		prometheus_sample(out, "http_lane_requests", waiting, (double)counts.waiting);
	}
}

/* It goes on answering when the database does not. */
static struct error *show_metrics(struct http_request *request, struct http_response *response)
{
	struct server_state *shared = request->context;
	struct buffer *out = &response->body;
	SCOPED(error) down = lane_read(LANE_METRICS, write_stored, request, response);
	if (down) {
		TRY(interrupt_check());
		log_warning("the metrics lack those of the database: %s", error_text(down));
	}
	response->content_type = PROMETHEUS_CONTENT_TYPE;
	prometheus_single(out, "database_up", "gauge", "Whether the database answered.", !down);
	prometheus_family(out, "build_info", "gauge", "The version.");
	prometheus_sample(out, "build_info", "version=\"" PERFLEDGER_VERSION "\"", 1);

	struct connection_counts connections = connections_count(shared->connections);
	prometheus_single(out, "http_connections", "gauge", "Open connections.", (double)connections.open);
	prometheus_single(out, "http_connections_dropped_total", "counter",
			  "Idle or slow connections that were closed to make room.", (double)connections.evicted);
	write_lanes(out);
	traffic_write(shared->traffic, out);
	return NULL;
}

/* Those that need the database have lanes of their own. */
const struct http_route monitoring_routes[] = {
	{ "GET", "/healthz", show_alive, .scope = SCOPE_NONE, .no_database = true },
	{ "GET", "/readyz", show_ready, .scope = SCOPE_NONE, .no_database = true },
	{ "GET", "/metrics", show_metrics, .scope = SCOPE_READ, .no_database = true },
	{ 0 },
};
