/* submit.c: the submit command, which runs on a bot. */
#include "base/clock.h"
#include "base/log.h"
#include "base/net/url.h"
#include "cli/checkout.h"
#include "cli/commands.h"
#include "cli/commands/diff.h"
#include "cli/print/comparison.h"
#include "cli/print/print.h"
#include "cli/remote.h"
#include "cli/sources.h"
#include "db/token.h"
#include "ingest/bundle.h"
#include "model/new_metrics.h"

#define LONGEST_POLL_SECONDS 2.0

static struct error *ask_what_is_missing(struct remote *remote, struct hashes all, struct hashes *missing)
{
	AUTO_JSON question = json_pack("{so}", "hashes", hashes_json(all));
	AUTO_JSON answer = NULL;
	TRY(remote_json(remote, &(struct remote_call){ .path = "files/missing", .json = question }, &answer));
	return error_wrap(hashes_from_json(json_object_get(answer, "missing"), missing), "the server's reply");
}

/* Says nothing if the token may not list the suites, or the server does not know the run's. */
static struct error *tell_new_metrics(struct remote *remote, const struct report *report, struct warning_list *warnings)
{
	AUTO_JSON suites = NULL;
	SCOPED(error) unlisted = remote_json(remote, &(struct remote_call){ .path = "suites" }, &suites);
	SCOPED(suite) suite = suite_new(report->run->suite ?: DEFAULT_SUITE);
	for (size_t i = 0; !unlisted && i < json_array_size(suites); i++) {
		const json_t *listed = json_array_get(suites, i), *metrics = json_object_get(listed, "metrics");
		for (size_t at = 0;
		     text_equal(json_get_text(listed, "name"), suite->name) && at < json_array_size(metrics); at++)
			vector_push(&suite->metrics, { .name = json_get_text(json_array_get(metrics, at), "name") });
	}
	size_t known = suite->metrics.count;
	if (!known)
		return NULL;
	AUTO_NAMES sentences = { 0 };
	TRY(suite_extend(suite, report->run, report->described_metrics, &sentences));
	suite_tell_additions(suite, known, false, &sentences);
	warning_list_add_all(warnings, sentences.list);
	return NULL;
}

static struct error *dry_run(const struct args *args, struct remote *remote, struct pending_run *pending)
{
	AUTO_VECTOR struct hashes all = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	AUTO_WARNING_LIST warnings = { 0 };
	struct error *refusal = error_about(source_collect_files(pending, &warnings), pending->manifest->name);
	manifest_hashes(pending->manifest, &all);
	if (!refusal) {
		TRY(ask_what_is_missing(remote, all, &missing));
		refusal = tell_new_metrics(remote, pending->report_child->report, &warnings);
	}
	source_log_warnings(warnings.texts);
	dry_run_print(args, &(struct dry_run){ .pending = pending,
					       .warnings = warnings.texts,
					       .lacking = &missing,
					       .refusal = refusal });
	return refusal;
}

/* A pack counts as its recordings. */
static size_t count_files(const struct manifest *manifest, struct hashes hashes)
{
	AUTO_NAMES wanted = { 0 };
	AUTO_NAMES packs = { 0 };
	size_t packed = 0;
	vector_for_each(hash, &hashes)
		names_add(&wanted, hash->text);
	vector_for_each(file, &manifest->files) {
		if (file->packed.size && names_find(&wanted, file->hash.text, NULL)) {
			names_add(&packs, file->hash.text);
			packed++;
		}
	}
	return wanted.list.count - packs.list.count + packed;
}

static struct error *send_bundle(struct remote *remote, struct pending_run *pending, struct hashes missing,
				 json_t **job)
{
	AUTO_FREE char *bundle = scratch_new_path(pending->scratch);
	struct secret key;
	TRY(secret_new("", &key));
	TRY(bundle_write(pending, missing, bundle));
	log_progress("uploading %zu files", count_files(pending->manifest, missing));
	const char *path = pending->manifest->labels.try_label ? "uploads/patch" : "uploads";
	return remote_json(remote, &(struct remote_call){ .path = path, .file = bundle, .key = key.text }, job);
}

/* The server refuses the upload if it has pruned a file since it said that it had it. That file is then sent too. */
static struct error *upload(struct remote *remote, struct pending_run *pending, json_t **job)
{
	AUTO_VECTOR struct hashes all = { 0 };
	AUTO_VECTOR struct hashes missing = { 0 };
	manifest_hashes(pending->manifest, &all);
	TRY(ask_what_is_missing(remote, all, &missing));
	for (;;) {
		SCOPED(error) refusal = send_bundle(remote, pending, missing, job);
		if (!refusal)
			break;
		AUTO_VECTOR struct hashes unsent = { 0 };
		size_t sent = missing.count;
		hashes_without(all, missing, &unsent);
		if (error_is(refusal, ERR_CONFLICT))
			TRY(ask_what_is_missing(remote, unsent, &missing));
		if (missing.count == sent || missing.count > all.count)
			return TAKE(refusal);
	}
	log_info("sent %zu of %zu files; the server had the rest", count_files(pending->manifest, missing),
		 count_files(pending->manifest, all));
	return NULL;
}

static struct error *wait_for_job(struct remote *remote, int64_t id, json_t **result)
{
	AUTO_FREE char *path = xasprintf("jobs/%" PRId64, id);
	for (double start = clock_steady();;
	     clock_sleep(MIN(0.005 + (clock_steady() - start) / 20, LONGEST_POLL_SECONDS))) {
		AUTO_JSON job = NULL;
		TRY(remote_json(remote, &(struct remote_call){ .path = path }, &job));
		const char *state = json_get_text(job, "state") ?: "";
		if (text_equal(state, "failed"))
			return error_new(ERR_INPUT, "job %" PRId64 " failed: %s", id,
					 json_get_text(job, "error") ?: "");
		if (text_equal(state, "done")) {
			*result = json_incref(json_object_get(job, "result"));
			return NULL;
		}
		log_progress("job %" PRId64 " is %s", id, state);
	}
}

static bool waits(const struct args *args)
{
	return args_flag(args, "wait") || args_flag(args, "fail-on-regression") || args_flag(args, "metric");
}

static bool prints_comment(const struct args *args)
{
	return waits(args) && args_flag(args, "markdown") && !args_flag(args, "json") && !args_flag(args, "dry-run");
}

/* It goes by the job's page, since reviewers may know the server by another address than the bot does. */
static void print_link(const json_t *job, int64_t run)
{
	const char *page = json_get_text(job, "page") ?: "";
	AUTO_FREE char *own_part = xasprintf("/jobs/%" PRId64, json_get_integer(job, "job"));
	if (!text_ends_with(page, own_part))
		return;
	AUTO_FREE char *url = xasprintf("%.*s/runs/@%" PRId64, (int)(strlen(page) - strlen(own_part)), page, run);
	comparison_print_link(url);
}

static struct error *print_comparison(struct args *args, struct remote *remote, const json_t *job)
{
	AUTO_JSON result = NULL;
	AUTO_ANSWER answer = { 0 };
	TRY(wait_for_job(remote, json_get_integer(job, "job"), &result));
	AUTO_WARNING_LIST warnings = { 0 };
	warning_list_add_json(&warnings, json_object_get(result, "warnings"));
	struct run_announcement stored = {
		.run = json_get_integer(result, "run"),
		.machine = json_get_text(result, "machine"),
		.branch = json_get_text(result, "branch"),
		.order = json_get_text(result, "order"),
		.tests = (size_t)json_get_integer(result, "tests"),
		.profiles = (size_t)json_get_integer(result, "profiles"),
		.warnings = warnings.texts,
	};
	source_announce(&stored, true);
	AUTO_BUFFER path = { 0 };
	buffer_printf(&path, "runs/@%" PRId64 "/comparison?detail=%s", stored.run,
		      args_flag(args, "json") || stored.tests == 1 ? "full" : "findings");
	struct strings metrics = args_list(args, "metric");
	vector_for_each(metric, &metrics) {
		AUTO_FREE char *escaped = url_escape(*metric);
		buffer_printf(&path, "&metric=%s", escaped);
	}
	TRY(remote_send(remote, &(struct remote_call){ .path = buffer_text(&path) }, &answer));
	TRY(diff_present_reply(args, &answer.body));
	if (prints_comment(args))
		print_link(job, stored.run);
	return NULL;
}

static struct error *submit(struct args *args)
{
	const char *source = args->operands.items[1];
	AUTO_FREE char *name = source_name(source);
	SCOPED(remote) remote = NULL;
	SCOPED(pending_run) pending = NULL;
	AUTO_JSON job = NULL;
	AUTO_WARNING_LIST warnings = { 0 };
	TRY(child_prepare());
	TRY(remote_open(args->operands.items[0], &remote));
	TRY(error_about(source_open(args, source, NULL, NULL, &pending), name));
	TRY(error_about(checkout_link_run(args, (struct commit_target){ .remote = remote }, pending), name));
	if (args_flag(args, "dry-run"))
		return dry_run(args, remote, pending);
	TRY(source_warn_if_failed(pending, error_about(source_collect_files(pending, &warnings), name)
						   ?: upload(remote, pending, &job)));
	pending_run_free(TAKE(pending));
	if (waits(args))
		return print_comparison(args, remote, job);
	/* With --wait, these come with the job's result. */
	warning_list_add_json(&warnings, json_object_get(job, "warnings"));
	source_log_warnings(warnings.texts);
	json_object_set_new(job, "warnings", warnings_json(warnings.texts));
	if (args_flag(args, "json"))
		print_json(job);
	else
		print_line("%s", json_get_text(job, "page") ?: "");
	return NULL;
}

/* A failure gets a comment too, or the last push's verdict would stand for this one. */
static struct error *run(struct args *args)
{
	struct error *err = submit(args);
	if (err && prints_comment(args))
		comparison_print_failure(err);
	return err;
}

const struct command submit_command = {
	.name = "submit",
	.operands = "SERVER SOURCE",
	.least_operands = 2,
	.most_operands = 2,
	.summary = "upload a run from a bot",
	.details =
		"It sends the report, the compressed recordings, and those sampled binaries and symbols that the server "
		"lacks. The token is in PERFLEDGER_TOKEN. No database is needed, and a retry never makes a second run.\n\n"
		"It prints the job's page once the server has the run safely. --fail-on-regression and --metric imply --wait. "
		"--dry-run asks the server only which files and metrics it lacks.\n\n"
		"With --wait and --markdown, standard output is a review comment, even if the run could not be sent. "
		"For --try, a token of the scope try will do.",
	.example =
		"perfledger submit --machine armv7 --order \"$REVISION\" --wait https://perf.example.org build\n"
		"perfledger submit --machine armv7 --try pr-12 --markdown --fail-on-regression https://perf.example.org build",
	.options = OPTIONS(
		OPTIONS_RUN,
		{ .name = "wait", .help = "wait, and print the comparison with the previous run, or a patch's base" },
		OPTION_JUDGED_METRICS, OPTION_FAIL_ON_REGRESSION, OPTION_MARKDOWN, OPTION_JSON),
	.run = run,
};
