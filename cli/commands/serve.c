/* serve.c: the serve command. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "db/pg/database_option.h"
#include "server/server.h"
#include "web-hooks/commits.h"
#include "web-hooks/hooks.h"
#include "web-hooks/lnt/lnt.h"
#include "web-hooks/uploads.h"
#include "web/routes.h"
#include "web/warming.h"

enum { READ_MIB = 512, LEAST_READ_MIB = 64, MOST_READ_MIB = 1 << 20, READ_SECONDS = 30, MOST_READ_SECONDS = 3600 };

static struct error *run(struct args *args)
{
	int64_t count = 2, read_mib = READ_MIB, read_seconds = READ_SECONDS;
	AUTO_CLOSE int stop = -1;
	SCOPED(service) service = NULL;
	SCOPED(scratch) spool = NULL;
	TRY(args_integer(args, "workers", 0, 64, &count));
	TRY(args_integer(args, "read-memory", LEAST_READ_MIB, MIN(MOST_READ_MIB, SIZE_MAX >> 21), &read_mib));
	TRY(args_integer(args, "read-timeout", 1, MOST_READ_SECONDS, &read_seconds));
	TRY(service_open(args, &service));
	TRY(catch_stop_signals(&stop));
	TRY(store_scratch(service->config.store, &spool));

	struct ingest_config *config = &service->config;
	const struct http_routes routes[] = {
		{ hook_routes, config },
		{ upload_routes, config },
		{ commit_routes },
		{ lnt_submit_routes, config },
		{ lnt_machine_routes },
		{ lnt_run_routes },
		{ lnt_graph_routes },
		{ lnt_suite_routes },
		{ web_routes, .for_lost_browsers = &web_missing_page },
		{ 0 },
	};
	SCOPED(server) server = NULL;
	SCOPED(workers) workers = NULL;
	struct server_opts opts = {
		.listen = args_text(args, "listen") ?: "127.0.0.1:8000",
		.routes = routes,
		.database = db_settings_of(service->db),
		.budget = { .memory = (size_t)read_mib << 20, .seconds = (unsigned)read_seconds },
		.spool_folder = scratch_folder(spool),
		.public_read = args_flag(args, "public-read"),
		.public_url = args_text(args, "public-url"),
		.tls_certificate = args_text(args, "tls-cert"),
		.tls_key = args_text(args, "tls-key"),
	};
	TRY(server_start(&opts, &server));
	TRY(service_start_workers(service, (size_t)count, false, &workers));
	log_info("listening on %s/%s", server_url(server),
		 server_reading_needs_token(server) ? " (reading needs a token)" : "");
	AUTO_FREE char *database = database_option(opts.database);
	log_info("to make a token: perfledger token create NAME %s", database);
	warm_comparisons_until(stop);
	log_info("stopping");
	server_stop_accepting(server);
	return NULL;
}

const struct command serve_command = {
	.name = "serve",
	.summary = "serve the pages, the API and the hooks, with workers",
	.details = "Every write needs a token (see token create). On any address but loopback, so does reading, unless "
		   "--public-read is given. /healthz, /readyz and /metrics are for monitoring.",
	.example =
		"perfledger serve\nperfledger serve --listen 0.0.0.0:8000 --allow-source https://ci.example.org/artifacts/",
	.options = OPTIONS(
		{ .name = "listen", .value = "HOST:PORT", .help = "where to listen (default 127.0.0.1:8000)" },
		{ .name = "workers", .value = "N", .help = "workers in this process (default 2)" },
		{ .name = "allow-source",
		  .value = "URL-PREFIX",
		  .repeats = true,
		  .help = "let hooks name URLs under this prefix (none by default)" },
		{ .name = "public-read", .help = "let anybody read without a token" },
		{ .name = "public-url", .value = "URL", .help = "the address for links, behind a proxy" },
		{ .name = "read-memory", .value = "MIB", .help = "the memory that one read may take (default 512)" },
		{ .name = "read-timeout", .value = "SECONDS", .help = "the time that one read may take (default 30)" },
		{ .name = "tls-cert", .value = "FILE", .help = "speak HTTPS with this PEM certificate chain" },
		{ .name = "tls-key", .value = "FILE", .help = "its private key" }, OPTION_DEBUGINFOD, OPTION_LOG_JSON),
	.run = run,
};
