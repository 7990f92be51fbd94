/* handlers.h: what routes.c mounts, and how the handlers read the parameters that they share. */
#pragma once

#include "db/profiles/profiles.h"
#include "model/functions/function_choice.h"
#include "model/run.h"
#include "server/http.h"

/* pages.c */
http_handler get_page, get_missing_page, get_asset, get_openapi;
/* api_runs.c */
http_handler get_runs, get_run, get_run_summary, get_run_table, get_noise;
/* api_comparison.c */
http_handler get_comparison;
/* api_profiles.c */
http_handler get_stacks, get_function, get_packed_profile, get_function_tests, get_top;
/* api_annotation.c */
http_handler get_annotation;
/* api_history.c */
http_handler get_history, get_history_series, get_symbol_history;
/* api_regressions.c */
http_handler get_regressions, get_regressions_by_revision, get_commits, post_triage;
/* api_mutes.c */
http_handler get_mutes, post_mute, post_unmute;
/* api_renames.c */
http_handler post_rename_test, post_rename_machine;
/* api_overview.c */
http_handler get_overview, get_trend, get_daily, get_search, get_suites, get_machines, get_baselines;
/* api_jobs.c */
http_handler get_jobs, get_job, post_retry, get_queue;

/* A query value, or NULL if it is absent or empty, as a form sends a field that was left blank. */
const char *query_text(const struct http_request *request, const char *name);
/* Every such value of a name that may repeat. The caller clears the vector. */
struct strings query_texts(const struct http_request *request, const char *name);
/* The index of the value among `words`, which end with NULL. Absent is 0. ERR_INPUT names the field and the words. */
MUST_USE struct error *query_word(const struct http_request *request, const char *name, const char *const *words,
				  size_t *index);
/* The same for true or false. Absent is false. */
MUST_USE struct error *query_flag(const struct http_request *request, const char *name, bool *out);

/* The run that the path names or, if that has - in its place, ?run=. Proxies leave a query alone. */
MUST_USE struct error *requested_run(const struct http_request *request, struct run_ref *run);
/* The same, and the run to compare it with: ?before=, ?baseline= or the previous one. Its id is 0 without one. */
MUST_USE struct error *requested_pair(const struct http_request *request, struct run_ref *before,
				      struct run_ref *after);
/*
 * Their profiles of ?test=. *before stays NULL with ?alone=true, if there is no earlier run, or if that has no profile
 * of the test. It is set even if the later one fails to load.
 */
MUST_USE struct error *requested_profiles(const struct http_request *request, enum profile_parts parts,
					  struct profile **before, struct profile **after);
/* The function that ?symbol=, ?binary= and ?event= name in them. */
struct function_request requested_function(const struct http_request *request, const struct profile *before,
					   const struct profile *after);
