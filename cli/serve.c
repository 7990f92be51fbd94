/* serve.c: the serve command. */
#include <poll.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/ingest_setup.h"
#include "web-hooks/hooks.h"
#include "web-hooks/lnt.h"
#include "web-hooks/server.h"
#include "web-hooks/uploads.h"
#include "web/routes.h"

enum { CONNECTIONS = 16 };

static struct error *run(struct args *args)
{
	int64_t count = 2;
	AUTO_CLOSE int stop = -1;
	SCOPED(service) service = NULL;
	SCOPED(scratch) spool = NULL;
	TRY(args_integer(args, "workers", 0, 64, &count));
	TRY(service_open(args, &service));
	TRY(catch_stop_signals(&stop));
	TRY(store_scratch(service->ingester.store, &spool));

	struct ingester *ingester = &service->ingester;
	const struct http_routes routes[] = {
		{ hook_routes, ingester },
		{ upload_routes, ingester },
		{ lnt_submit_routes, ingester },
		{ lnt_machine_routes },
		{ lnt_run_routes },
		{ lnt_suite_routes },
		{ web_routes },
		{ 0 },
	};
	SCOPED(db_pool) pool = db_pool_new(db_settings_of(service->db), CONNECTIONS);
	SCOPED(server) server = NULL;
	SCOPED(workers) workers = NULL;
	struct server_opts opts = { args_text(args, "listen") ?: "127.0.0.1:8000",
				    routes,
				    pool,
				    scratch_folder(spool),
				    args_flag(args, "public-read"),
				    args_text(args, "public-url"),
				    args_text(args, "tls-cert"),
				    args_text(args, "tls-key") };
	TRY(server_start(&opts, &server));
	TRY(service_start_workers(service, (size_t)count, false, &workers));
	log_info("listening on %s/%s", server_url(server),
		 server_reading_needs_token(server) ? " (reading needs a token)" : "");
	while (poll(&(struct pollfd){ stop, POLLIN }, 1, -1) <= 0)
		continue;
	log_info("stopping");
	server_close_door(server);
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
		{ .name = "tls-cert", .value = "FILE", .help = "speak HTTPS with this PEM certificate chain" },
		{ .name = "tls-key", .value = "FILE", .help = "its private key" }, OPTION_DEBUGINFOD, OPTION_LOG_JSON),
	.run = run,
};
