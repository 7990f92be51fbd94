/*
 * ingest_setup.h: the store, the ingest_config and the workers, as the command line and the environment describe them.
 */
#pragma once

#include "cli/command.h"
#include "ingest/worker.h"

#define OPTION_DEBUGINFOD                                             \
	BRACED(.name = "debuginfod", .value = "URL", .repeats = true, \
	       .help = "ask this server for missing symbols (none by default)")
#define OPTION_LOG_JSON BRACED(.name = "log-json", .help = "write the log as JSON lines")

/* What a command that ingests works with. */
struct service {
	struct db *db;
	struct ingest_config config;
};

/* Call it before starting threads: it starts the fork server for limited children. */
MUST_USE struct error *service_open(const struct args *args, struct service **out);
void service_free(struct service *service);
DEFINE_DROP(service, service_free)

/* Blocks SIGTERM and SIGINT in this thread and those that it starts. *fd becomes readable when one comes. */
MUST_USE struct error *catch_stop_signals(int *fd);

/* `count` threads with every job handler, each with its own connection. */
MUST_USE struct error *service_start_workers(const struct service *service, size_t count, bool drain,
					     struct workers **out);
/* Does, on this thread, the jobs that a migration has queued because they need the store. */
MUST_USE struct error *service_finish_upgrade(const struct service *service);
/* The same, and then resolves again the runs that new symbols have made due. */
MUST_USE struct error *service_repair_now(const struct service *service);
