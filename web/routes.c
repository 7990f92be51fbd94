#include "web/routes.h"

#include "web/handlers.h"

#define READ(route, handler) BRACED(.method = "GET", .path = "/api/v1" route, .handle = handler, .scope = SCOPE_READ)
/* The sender of a patch run may read here too, but only about patch runs. */
#define PATCH_READ(route, handler) \
	BRACED(.method = "GET", .path = "/api/v1" route, .handle = handler, .scope = SCOPE_READ, .for_patches = true)
#define CHANGE(route, handler) \
	BRACED(.method = "POST", .path = "/api/v1" route, .handle = handler, .scope = SCOPE_SUBMIT)
#define ADMIN(route, handler) BRACED(.method = "POST", .path = "/api/v1" route, .handle = handler, .scope = SCOPE_ADMIN)
/* The pages and their files need no token: they hold no results, and they include the sign-in form. */
#define PUBLIC(route, handler) \
	BRACED(.method = "GET", .path = route, .handle = handler, .scope = SCOPE_NONE, .no_database = true)

const struct http_route web_routes[] = {
	READ("/overview", get_overview),
	READ("/daily", get_daily),
	READ("/search", get_search),
	READ("/suites", get_suites),
	READ("/baselines", get_baselines),
	READ("/machines", get_machines),
	READ("/machines/{id}/trend", get_trend),
	READ("/noise", get_noise),
	READ("/runs", get_runs),
	READ("/runs/{run}/summary", get_run_summary),
	READ("/runs/{run}/table", get_run_table),
	PATCH_READ("/runs/{run}/comparison", get_comparison),
	READ("/runs/{run}/stacks", get_stacks),
	READ("/runs/{run}/annotation", get_annotation),
	READ("/runs/{run}/packed-profile", get_packed_profile),
	READ("/runs/{run}/function", get_function),
	READ("/runs/{run}/function-tests", get_function_tests),
	READ("/runs/{run}/top", get_top),
	/* After the longer paths, whose ends it would take for a part of a name with slashes. */
	READ("/runs/{run}", get_run),
	READ("/history", get_history),
	READ("/history/series", get_history_series),
	READ("/history/symbols", get_symbol_history),
	READ("/regressions", get_regressions),
	READ("/regressions/by-revision", get_regressions_by_revision),
	CHANGE("/regressions/triage", post_triage),
	READ("/commits", get_commits),
	READ("/mutes", get_mutes),
	CHANGE("/mutes", post_mute),
	CHANGE("/mutes/remove", post_unmute),
	ADMIN("/rename/test", post_rename_test),
	ADMIN("/rename/machine", post_rename_machine),
	READ("/queue", get_queue),
	READ("/jobs", get_jobs),
	PATCH_READ("/jobs/{id}", get_job),
	CHANGE("/jobs/{id}/retry", post_retry),

	PUBLIC("/api/v1/openapi.json", get_openapi),
	PUBLIC("/assets/{version}/{name*}", get_asset),
	/* assets/main.js picks the page from the address. */
	PUBLIC("/", get_page),
	PUBLIC("/runs", get_page),
	PUBLIC("/runs/{run*}", get_page),
	PUBLIC("/patches", get_page),
	PUBLIC("/top", get_page),
	PUBLIC("/hotspots", get_page),
	PUBLIC("/function", get_page),
	PUBLIC("/noise", get_page),
	PUBLIC("/history", get_page),
	PUBLIC("/regressions", get_page),
	PUBLIC("/daily", get_page),
	PUBLIC("/jobs", get_page),
	PUBLIC("/jobs/{id}", get_page),
	PUBLIC("/search", get_page),
	PUBLIC("/sign-in", get_page),
	{ 0 },
};

const struct http_route web_missing_page = PUBLIC("/{address*}", get_missing_page);
