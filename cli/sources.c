#include "cli/sources.h"

#include "base/log.h"
#include "base/net/url.h"
#include "cli/print/print.h"
#include "formats/report/date.h"
#include "model/branch.h"
#include "model/commit.h"

enum { DOWNLOAD_TRIES = 4, MOST_FAILURES_NAMED = 100 };

static struct error *read_commit_time(const char *text, double *out)
{
	double time;
	*out = date_parse_or_seconds(text, &time) ? commit_time_or_none(time) : 0;
	return *out ? NULL
		    : error_new(
			      ERR_USAGE,
			      "--commit-time: '%.100s' is neither a date such as 2026-01-31T02:00:00Z nor seconds since 1970",
			      text);
}

struct error *source_labels(const struct args *args, struct run_labels *labels, double *threshold)
{
	*labels = (struct run_labels){
		.suite = args_text(args, "suite"),
		.machine = args_text(args, "machine"),
		.order = args_text(args, "order"),
		.branch = args_text(args, "branch"),
		.try_label = args_text(args, "try"),
		.against = args_text(args, "against"),
		.merge = args_text(args, "merge"),
		.select_machine = args_text(args, "select-machine") ?: "update",
	};
	const char *commit_time = args_text(args, "commit-time");
	if (commit_time)
		TRY(read_commit_time(commit_time, &labels->commit_time));
	SCOPED(error) err = run_labels_check(labels);
	*threshold = DEFAULT_THRESHOLD;
	return err ? error_new(ERR_USAGE, "--%s", error_text(err)) : args_real(args, "threshold", 0, 100, threshold);
}

char *source_name(const char *source)
{
	return url_is_http(source) ? url_for_message(source) : xstrdup(source);
}

struct error *source_open(const struct args *args, const char *source, const struct store *store, struct db *db,
			  struct pending_run **out)
{
	SCOPED(pending_run) pending = NULL;
	AUTO_FREE char *name = source_name(source);
	struct run_labels labels;
	double threshold;
	TRY(source_labels(args, &labels, &threshold));
	TRY(pending_run_new(store, db, manifest_new(name, &labels), &pending));
	pending->manifest->threshold = threshold;
	TRY(search_from_args(args, NULL, &pending->search));
	if (url_is_http(source)) {
		pending->search.this_machine = pending->search.follow_links = false;
		TRY(pending_run_add_urls(pending, (struct strings){ &source, 1 }, NULL, DOWNLOAD_TRIES));
	} else {
		TRY(pending_run_add_path(pending, source));
	}
	*out = TAKE(pending);
	return NULL;
}

struct outcomes {
	struct warning_list *warnings;
	size_t profiles, failures;
	bool has_samples;
	char *first_failure;
};

static struct error *note_outcome(void *context, const char *test, bool has_samples, const char *error)
{
	struct outcomes *outcomes = context;
	outcomes->profiles += !error;
	outcomes->has_samples |= has_samples;
	if (!error || ++outcomes->failures > MOST_FAILURES_NAMED)
		return NULL;
	warning_list_add(outcomes->warnings, "%s: no profile: %s", test, error);
	outcomes->first_failure = outcomes->first_failure ?: xstrdup(error);
	return NULL;
}

struct error *source_collect_files(struct pending_run *pending, struct warning_list *warnings)
{
	struct outcomes outcomes = { .warnings = warnings };
	struct error *err = pending_run_read(pending);
	warning_list_add_all(warnings, pending->manifest->warnings);
	err = err
		      ?: pending_run_find_files(pending,
						(struct summary_sink){ .take = note_outcome, .context = &outcomes });
	AUTO_FREE char *first_failure = outcomes.first_failure;
	TRY(err);
	if (outcomes.failures > MOST_FAILURES_NAMED)
		warning_list_add(warnings, "and %zu more tests have no profile",
				 outcomes.failures - MOST_FAILURES_NAMED);
	if (!outcomes.profiles && !manifest_count(pending->manifest, ROLE_REPORT))
		return error_new(ERR_INPUT, "%s", first_failure);
	pending->manifest->has_no_samples = !outcomes.has_samples && manifest_has_recordings(pending->manifest);
	return pending_run_hash(pending);
}

void source_log_warnings(struct strings warnings)
{
	vector_for_each(warning, &warnings)
		log_warning("%s", *warning);
}

struct error *source_warn_if_failed(const struct pending_run *pending, struct error *err)
{
	vector_for_each(warning, &pending->manifest->warnings)
		if (err && !strstr(error_text(err), *warning))
			log_warning("%s", *warning);
	return err;
}

void source_announce(const struct run_announcement *stored, bool quiet)
{
	source_log_warnings(stored->warnings);
	AUTO_FREE char *name = run_name(stored->machine ?: "", stored->branch, stored->order ?: "");
	AUTO_FREE char *line =
		xasprintf("run %" PRId64 ": %s, %zu test%s, %zu profile%s", stored->run, name, stored->tests,
			  plural(stored->tests), stored->profiles, plural(stored->profiles));
	if (quiet)
		log_info("%s", line);
	else
		print_line("%s", line);
}
