#include "ingest/lnt_pull.h"

#include "base/log.h"
#include "base/sha256.h"
#include "base/text.h"
#include "base/url.h"
#include "db/db.h"
#include "db/lnt_copies.h"
#include "db/run_writer.h"
#include "db/runs.h"
#include "ingest/report.h"
#include "ingest/schema.h"

struct copier {
	struct lnt_remote *remote;
	struct db *db;
	struct lnt_pull *pull;
	struct suite *suite;
	char *source;
	json_t *test_ids; /* By name. */
};

static void copier_clear(struct copier *copier)
{
	suite_free(copier->suite);
	free(copier->source);
	json_decref(copier->test_ids);
}

/* A suite that is here already is left alone, since LNT's reply has the direction of some metrics wrong. */
static struct error *copy_suite(struct copier *copier)
{
	AUTO_FREE char *name = url_file_name(copier->remote->api);
	SCOPED(suite) theirs = NULL;
	AUTO_ANSWER answer = { 0 };
	TRY(lnt_remote_get(copier->remote, "schema", &answer));
	TRY(error_wrap(schema_read(buffer_bytes(&answer.body), &theirs), "LNT's schema"));
	SCOPED(error) unknown = suite_load(copier->db, name, &copier->suite);
	if (unknown && !error_is(unknown, ERR_NOT_FOUND))
		return TAKE(unknown);
	vector_for_each(metric, &theirs->metrics) {
		const struct suite_metric *ours = copier->suite ? suite_find_metric(copier->suite, metric->name) : NULL;
		if (ours)
			*metric = *ours;
		else if (text_equal(metric->unit, "seconds"))
			metric->bigger_is_better = false;
	}
	theirs->name = name;
	TRY(suite_save(copier->db, theirs, NULL));
	suite_free(TAKE(copier->suite));
	return suite_load(copier->db, name, &copier->suite);
}

static struct error *load_test_ids(struct copier *copier)
{
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(copier->remote, "tests", &reply));
	size_t index;
	json_t *test;
	json_array_foreach(json_object_get(reply, "tests"), index, test)
		json_put(copier->test_ids, json_get_text(test, "name") ?: "",
			 json_integer(json_get_integer(test, "id")));
	return NULL;
}

static struct error *copy_profiles(struct copier *copier, int64_t remote_run, const struct run *run,
				   struct run_writer *writer)
{
	for (size_t i = 0; i < run->tests.count; i++) {
		const char *test = run->tests.items[i].name;
		if (!json_object_get(copier->test_ids, test))
			TRY(load_test_ids(copier));
		log_progress("%s@%s: looking for profiles, test %zu of %zu", run->machine, run->order, i + 1,
			     run->tests.count);
		SCOPED(profile) profile = NULL;
		SCOPED(error)
		err = lnt_remote_profile(copier->remote, remote_run, json_get_integer(copier->test_ids, test), test,
					 &profile);
		if (error_is(err, ERR_PASSING))
			return TAKE(err);
		if (err)
			log_warning("%s@%s: %s: no profile: %s", run->machine, run->order, test, error_text(err));
		if (profile || err)
			TRY(run_writer_add_profile(writer, test, profile, err ? error_text(err) : NULL));
	}
	return NULL;
}

static struct error *store_copy(struct copier *copier, const struct lnt_copy *copy, struct run *run,
				enum merge_rule merge)
{
	SCOPED(transaction) transaction = NULL;
	SCOPED(run_writer) writer = NULL;
	struct run_receipt receipt;
	TRY(db_begin(copier->db, &transaction));
	TRY(run_writer_begin(copier->db, run, &(struct run_options){ merge, SELECT_UPDATE }, &writer));
	if (!copier->pull->without_profiles)
		TRY(copy_profiles(copier, copy->remote_run, run, writer));
	TRY(run_writer_finish(writer, &receipt));
	TRY(lnt_copy_record(copier->db, copy, receipt.run_id));
	TRY(db_commit(TAKE(transaction)));
	copier->pull->copied++;
	copier->pull->profiles += receipt.profiles;
	return NULL;
}

static struct error *copy_run(struct copier *copier, const json_t *listed, bool shares_order)
{
	AUTO_BUFFER text = { 0 };
	buffer_printf(&text, "%s %s", json_get_text(listed, "start_time") ?: "",
		      json_get_text(listed, "end_time") ?: "");
	struct lnt_copy copy = { copier->source, json_get_integer(listed, "id"), buffer_text(&text) };
	bool current;
	int64_t outdated;
	TRY(lnt_copy_find(copier->db, &copy, &current, &outdated));
	copier->pull->present += current;
	if (current)
		return NULL;

	AUTO_FREE char *path = xasprintf("runs/%" PRId64, copy.remote_run);
	AUTO_ANSWER answer = { 0 };
	SCOPED(report) report = NULL;
	TRY(lnt_remote_get(copier->remote, path, &answer));
	TRY(report_read(buffer_bytes(&answer.body), copier->suite->name, &report));
	report->run->suite = copier->suite->name;
	if (outdated && shares_order)
		TRY(runs_delete(copier->db, &outdated, 1));
	SCOPED(error)
	err = store_copy(copier, &copy, report->run,
			 shares_order ? MERGE_APPEND
			 : outdated   ? MERGE_REPLACE
				      : MERGE_REJECT);
	if (!error_is(err, ERR_CONFLICT))
		return TAKE(err);
	copier->pull->present++;
	return lnt_copy_record(copier->db, &copy, 0);
}

static struct error *copy_machine(struct copier *copier, int64_t id, const char *name)
{
	AUTO_FREE char *path = xasprintf("machines/%" PRId64, id);
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(copier->remote, path, &reply));
	const json_t *runs = json_object_get(reply, "runs");
	size_t index;
	json_t *run;
	json_array_foreach(runs, index, run) {
		size_t at_order = 0;
		for (size_t other = 0; other < json_array_size(runs); other++)
			at_order += json_get_integer(json_array_get(runs, other), "order_id") ==
				    json_get_integer(run, "order_id");
		log_progress("%s: run %zu of %zu", name, index + 1, json_array_size(runs));
		SCOPED(error)
		err = error_wrap(copy_run(copier, run, at_order > 1), "LNT's run %" PRId64,
				 json_get_integer(run, "id"));
		if (error_is(err, ERR_PASSING))
			return TAKE(err);
		if (err)
			log_error("%s", error_text(err));
		copier->pull->failed += err != NULL;
	}
	return NULL;
}

struct error *lnt_pull(struct lnt_remote *remote, struct db *db, struct lnt_pull *pull)
{
	__attribute__((cleanup(copier_clear))) struct copier copier = {
		remote, db, pull, NULL, url_for_message(remote->api), json_object()
	};
	AUTO_JSON reply = NULL;
	TRY(copy_suite(&copier));
	TRY(lnt_remote_json(remote, "machines", &reply));
	size_t index, chosen = 0, place;
	json_t *machine;
	json_array_foreach(json_object_get(reply, "machines"), index, machine) {
		const char *name = json_get_text(machine, "name") ?: "";
		if (pull->machines.count && !text_find(name, pull->machines.items, pull->machines.count, &place))
			continue;
		chosen++;
		TRY(copy_machine(&copier, json_get_integer(machine, "id"), name));
	}
	return chosen < pull->machines.count ? error_new(ERR_NOT_FOUND, "LNT lacks a machine that --machine names")
					     : NULL;
}
