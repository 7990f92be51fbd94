#include "cli/ingest_setup.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/net/url.h"
#include "cli/database.h"
#include "db/analysis/analysis.h"
#include "db/files/artifacts.h"
#include "db/runs/cleanup.h"
#include "db/runs/order.h"
#include "db/runs/run_dates.h"
#include "ingest/upkeep/compress.h"
#include "ingest/upkeep/reindex.h"
#include "ingest/upkeep/repair.h"
#include "ingest/upkeep/sweep.h"
#include "web-hooks/alerts/alerts.h"

static struct error *read_urls(const struct args *args, const char *option, struct strings *out)
{
	*out = args_list(args, option);
	vector_for_each(url, out) {
		SCOPED(error) err = url_check(*url);
		if (err)
			return error_new(ERR_USAGE, "--%s: %s", option, error_text(err));
	}
	return NULL;
}

struct error *service_open(const struct args *args, struct service **out)
{
	SCOPED(service) service = NEW(struct service);
	AUTO_FREE char *store_namespace = NULL;
	const char *place = NULL;
	if (args_flag(args, "log-json"))
		log_use_json();
	TRY(read_urls(args, "allow-source", &service->config.allowed));
	TRY(read_urls(args, "debuginfod", &service->config.debuginfod));
	TRY(global_setting(args, "store", "PERFLEDGER_STORE", &place));
	TRY(child_prepare());
	TRY(database_open(args, &service->db));
	TRY(store_namespace_load(service->db, &store_namespace));
	const char *data_dir = db_settings_of(service->db)->data_dir;
	AUTO_FREE char *folder = path_join(data_dir, "store");
	AUTO_FREE char *work = path_join(data_dir, "work");
	TRY(store_open(place ?: folder, store_namespace, work, &service->config.store));
	*out = TAKE(service);
	return NULL;
}

void service_free(struct service *service)
{
	if (!service)
		return;
	store_free(service->config.store);
	db_close(service->db);
	free(service);
}

struct error *catch_stop_signals(int *fd)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	signal(SIGPIPE, SIG_IGN);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	*fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return *fd < 0 ? error_errno("catching signals") : NULL;
}

static struct error *analyse(const struct ingest_config *config UNUSED, struct db *db, struct job *job UNUSED)
{
	return analysis_catch_up(db);
}

static struct error *redate(const struct ingest_config *config UNUSED, struct db *db, struct job *job UNUSED)
{
	return runs_redate(db);
}

static struct error *reorder(const struct ingest_config *config UNUSED, struct db *db, struct job *job UNUSED)
{
	size_t moved;
	return orders_sort_all(db, &moved);
}

static const struct job_handler handlers[] = {
	{ .kind = INGEST_JOB, .run = ingest_run_job, .finishes = true },
	{ .kind = PULL_JOB, .run = ingest_run_pull, .finishes = true, .most_waiting = 24 },
	{ .kind = REPAIR_JOB, .run = repair_run_job, .finishes = true },
	{ .kind = REINDEX_JOB, .run = reindex_run_job },
	{ .kind = CLEANUP_JOB, .run = cleanup_run_job, .most_waiting = 1 },
	{ .kind = COMPRESS_JOB, .run = compress_run_job, .most_waiting = 1 },
	{ .kind = REDATE_JOB, .run = redate },
	{ .kind = REORDER_JOB, .run = reorder },
	{ .kind = ANALYSIS_JOB, .run = analyse },
	{ .kind = ALERT_JOB, .run = alert_run_job, .most_waiting = 4 },
	{ 0 },
};

struct error *service_start_workers(const struct service *service, size_t count, bool drain, struct workers **out)
{
	struct workers_opts opts = {
		.config = &service->config,
		.settings = db_settings_of(service->db),
		.handlers = handlers,
		.count = count,
		.drain = drain,
	};
	return workers_start(&opts, out);
}

struct error *service_finish_upgrade(const struct service *service)
{
	TRY(jobs_run_now(&service->config, service->db, handlers, REINDEX_JOB));
	TRY(jobs_run_now(&service->config, service->db, handlers, REDATE_JOB));
	return jobs_run_now(&service->config, service->db, handlers, REORDER_JOB);
}

struct error *service_repair_now(const struct service *service)
{
	TRY(service_finish_upgrade(service));
	return jobs_run_now(&service->config, service->db, handlers, REPAIR_JOB);
}
