#include "ingest/pending_run_sources.h"

#include "base/file.h"
#include "base/net/http_client.h"
#include "base/net/url.h"
#include "db/suites.h"
#include "ingest/sources/file_names.h"
#include "ingest/sources/scan.h"
#include "model/new_metrics.h"

static struct scan scan_into(struct pending_run *pending)
{
	pending->needs_tests = true;
	return (struct scan){ .manifest = pending->manifest,
			      .folders = &pending->search.folders,
			      .scratch = pending->scratch };
}

struct error *pending_run_add_path(struct pending_run *pending, const char *path)
{
	struct scan scan = scan_into(pending);
	bool is_archive = false;
	if (file_is_folder(path))
		return scan_folder(&scan, path);
	TRY(scan_is_archive(path, &is_archive));
	return is_archive ? scan_archive(&scan, path) : scan_file(&scan, path);
}

/* Tests and binaries are known by their files' names, so the URL's name is kept unless it is taken or unusable. */
static char *download_path(const char *folder, const char *url, size_t number)
{
	AUTO_FREE char *name = url_file_name(url);
	AUTO_FREE char *path = path_join(folder, name);
	bool usable = !strchr(name, '/') && strlen(name) < 200 && access(path, F_OK) != 0;
	return usable ? TAKE(path) : xasprintf("%s/download-%zu", folder, number);
}

struct error *pending_run_add_urls(struct pending_run *pending, struct strings urls, const struct strings *allowed,
				   unsigned tries)
{
	SCOPED(http_client) client = http_client_new();
	AUTO_FREE char *folder = scratch_new_path(pending->scratch);
	struct scan scan = scan_into(pending);
	TRY(folder_create(folder, 0700));
	for (size_t i = 0; i < urls.count; i++) {
		AUTO_FREE char *path = download_path(folder, urls.items[i], i + 1);
		AUTO_ANSWER answer = { 0 };
		struct http_call call = { .url = urls.items[i],
					  .save_path = path,
					  .limit = MOST_ARCHIVE_BYTES,
					  .follow = true,
					  .allowed = allowed };
		TRY(http_send_with_retries(client, &call, tries, &answer));
		if (urls.count == 1)
			return pending_run_add_path(pending, path);
		bool is_archive = false;
		TRY(error_wrap(scan_is_archive(path, &is_archive), "%s", path_name(path)));
		if (is_archive && !is_package_name(path)) {
			TRY(error_wrap(scan_archive(&scan, path), "%s", path_name(path)));
			unlink(path);
		}
	}
	return scan_folder(&scan, folder);
}

/* The error is all that a submitter sees of a run that is refused, so it lists the files that were not read. */
static struct error *refuse_as_empty(const struct manifest *manifest)
{
	enum { MOST_QUOTED = 5 };
	AUTO_BUFFER causes = { 0 };
	for (size_t i = 0; i < MIN(manifest->warnings.count, (size_t)MOST_QUOTED); i++)
		buffer_printf(&causes, "; %s", manifest->warnings.items[i]);
	if (manifest->warnings.count > MOST_QUOTED)
		buffer_add_text(&causes, "; and more");
	return error_new(
		ERR_INPUT,
		"it holds no report, lit results, harness's output or recording (*.perf_data, *.perf.data or *.data)%s",
		buffer_text(&causes));
}

static bool reports_are_logs(const struct manifest *manifest)
{
	vector_for_each(file, &manifest->files)
		if (file->role == ROLE_REPORT && !is_log_name(file->name))
			return false;
	return true;
}

static bool has_other_than_stray_metrics(const struct report *report)
{
	vector_for_each(metric, &report->run->metric_names.list)
		if (known_metric(*metric) || !names_find(&report->stray_metrics, *metric, NULL))
			return true;
	return false;
}

/*
 * A line of text whose metric the suite lacks becomes a warning if it is not to add that: `total.time 12` in a log or
 * from an LNT client, `vm.swappiness 60` in a file beside the results, and `compiler.name gcc` anywhere. That takes a
 * second reading, since only the first tells the suite. If an LNT client sends none of the suite's metrics, it is the
 * wrong suite, and the run is refused.
 */
static struct error *read_without_unknown_metrics(struct pending_run *pending)
{
	SCOPED(suite) suite = NULL;
	AUTO_VECTOR struct strings unknown = { 0 };
	const struct run *run = pending->report_child->report->run;
	if (!pending->db || !run->metric_names.list.count)
		return NULL;
	TRY(suite_load(pending->db, run->suite, &suite));
	if (!pending->report_child->report->has_metric_text)
		return NULL;
	bool are_logs = reports_are_logs(pending->manifest);
	AUTO_NAMES doubtful = { 0 };
	run_find_text_metrics(run, &doubtful);
	if (has_other_than_stray_metrics(pending->report_child->report))
		vector_for_each(metric, &pending->report_child->report->stray_metrics.list)
			names_add(&doubtful, *metric);
	vector_for_each(metric, &run->metric_names.list) {
		bool is_doubtful = !known_metric(*metric) && (are_logs || names_find(&doubtful, *metric, NULL));
		if (!suite_find_metric(suite, *metric) && (pending->refuses_new_metrics || is_doubtful))
			vector_push(&unknown, *metric);
	}
	if (!unknown.count || (unknown.count == run->metric_names.list.count && pending->refuses_new_metrics))
		return NULL;
	SCOPED(report_child) first = TAKE(pending->report_child);
	return report_child_start(pending->manifest, unknown, &pending->report_child);
}

struct error *pending_run_read(struct pending_run *pending)
{
	struct manifest *manifest = pending->manifest;
	if (pending->report_child)
		return NULL;
	TRY(report_child_start(manifest, (struct strings){ 0 }, &pending->report_child));
	TRY(read_without_unknown_metrics(pending));
	const struct report *report = pending->report_child->report;
	if (pending->needs_tests)
		scan_assign_tests(report, manifest);
	manifest_warn_of_unused(manifest);
	vector_for_each(warning, &report->warnings)
		manifest_warn(manifest, "%s", *warning);
	bool has_results = report->warnings.count ? report->run->tests.count : manifest_count(manifest, ROLE_REPORT);
	return has_results || manifest_has_recordings(manifest) ? NULL : refuse_as_empty(manifest);
}
