#include "db/runs/run_writer.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/pg/db.h"
#include "db/profiles/profile_writer.h"
#include "db/profiles/search_list.h"
#include "db/renames/old_names.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "db/runs/order.h"
#include "db/runs/patches.h"
#include "db/runs/results.h"
#include "db/runs/run_dates.h"
#include "db/runs/run_place.h"
#include "db/runs/side_lines.h"
#include "db/runs/spans.h"
#include "db/suites.h"
#include "model/new_metrics.h"

enum { LONGEST_ORDER = 2000 };

struct run_writer {
	struct db *db;
	struct run *run;
	struct run_options options;
	const char *sent_branch, *sent_order; /* The run's own are those under which it is stored. */
	struct suite *suite;
	size_t stored_metrics; /* The suite's others are those that the run adds. */
	struct names metric_warnings;
	struct machine_choice machine;
	struct profile_writer *profiles;
	VECTOR(struct profile_times) times; /* By test, up to the last that has a profile. */
	size_t failed_profiles;
	int64_t span;
	struct test_ids test_ids;
	struct name_map renamed_tests;
	struct run_receipt receipt;
	bool has_samples;
};

struct error *merge_rule_parse(const char *word, enum merge_rule *out)
{
	static const char *const words[] = {
		[MERGE_REJECT] = "reject", [MERGE_REPLACE] = "replace", [MERGE_APPEND] = "append"
	};
	size_t index = *out;
	if (word && !text_find(word, words, COUNT_OF(words), &index))
		return error_new(ERR_INPUT, "merge: must be reject, replace or append, not '%.100s'", word);
	*out = (enum merge_rule)index;
	return NULL;
}

/* Hashes and NaN do not count as results. Until all profiles have been added, each is assumed to have samples. */
static struct run_place place_of(const struct run_writer *writer, bool is_complete)
{
	/* An empty push must replace the last one too, whose verdict would otherwise stand for it. */
	bool has_results =
		writer->run->patch.label || (is_complete ? writer->has_samples : writer->options.has_recordings);
	vector_for_each(test, &writer->run->tests) {
		has_results |= !is_complete && test->lnt_profile.size;
		vector_for_each(value, &test->measurements)
			has_results |= !value->text && isfinite(value->number);
	}
	return (struct run_place){ .run = writer->run,
				   .options = &writer->options,
				   .machine_id = writer->machine.id,
				   .sent_branch = writer->sent_branch,
				   .has_results = has_results };
}

static struct error *enter_series(struct run_writer *writer, const char *branch)
{
	struct run *run = writer->run;
	run->branch = branch;
	run->order = writer->sent_order;
	TRY(machine_choose(writer->db, writer->suite->id, run, writer->options.select_machine, &writer->machine));
	/* A copy keeps the place that it has at its source. */
	return run->machine_id ? NULL : order_respell(writer->db, writer->machine.id, &run->arena, &run->order);
}

static struct error *check_place(struct run_writer *writer, bool is_complete)
{
	const char *side_branch = NULL;
	TRY(enter_series(writer, writer->sent_branch));
	if (!writer->run->machine_id)
		TRY(side_lines_choose_branch(writer->db, writer->machine.id, writer->run, &side_branch));
	if (side_branch)
		TRY(enter_series(writer, side_branch));
	struct run_place place = place_of(writer, is_complete);
	return run_place_check(writer->db, &place);
}

static struct error *open_writer(struct db *db, struct run *run, const char *suite, struct run_writer **out)
{
	SCOPED(run_writer) writer = NEW(struct run_writer);
	*writer = (struct run_writer){ .db = db, .run = run, .profiles = profile_writer_new(db) };
	TRY(suite_load(db, suite, &writer->suite));
	*out = TAKE(writer);
	return NULL;
}

static struct error *conform_to_suite(struct run_writer *writer)
{
	writer->stored_metrics = writer->suite->metrics.count;
	if (writer->options.adds_metrics)
		TRY(suite_extend(writer->suite, writer->run, writer->options.described_metrics,
				 &writer->metric_warnings));
	return suite_conform(writer->suite, writer->run);
}

/* Another run may have added metrics since the suite was loaded, so their positions are only settled under the lock. */
static struct error *save_new_metrics(struct run_writer *writer)
{
	if (writer->stored_metrics == writer->suite->metrics.count)
		return NULL;
	SCOPED(suite) earlier = TAKE(writer->suite);
	TRY(lock_metrics(writer->db));
	TRY(suite_load(writer->db, earlier->name, &writer->suite));
	TRY(conform_to_suite(writer));
	return suite_save_additions(writer->db, writer->suite, writer->stored_metrics);
}

static void note_metric_warnings(struct run_writer *writer, bool is_stored)
{
	struct arena *arena = &writer->run->arena;
	suite_tell_additions(writer->suite, writer->stored_metrics, is_stored, &writer->metric_warnings);
	suite_tell_unjudged_tests(writer->suite, writer->run, &writer->metric_warnings);
	struct strings *kept = &writer->receipt.metric_warnings;
	kept->items = arena_alloc(arena, writer->metric_warnings.list.count + 1, sizeof *kept->items);
	vector_for_each(warning, &writer->metric_warnings.list)
		kept->items[kept->count++] = arena_text(arena, *warning);
}

struct error *run_writer_begin(struct db *db, struct run *run, const struct run_options *options,
			       struct run_writer **out)
{
	SCOPED(run_writer) writer = NULL;
	/* Queueing a run only checks it, so it need not wait while machines are renamed or merged. */
	if (!options || !options->is_queueing)
		TRY(lock_for_writing(db));
	TRY(open_writer(db, run, run->suite, &writer));
	writer->options = options ? *options : writer->options;
	run->suite = arena_text(&run->arena, writer->suite->name);
	TRY(conform_to_suite(writer));
	run_settle_branch(writer->suite, run);
	if (!run->machine || !*run->machine)
		return error_new(ERR_INPUT,
				 "machine: the run does not name its machine; give it in the report or with --machine");
	if (!run->order || !*run->order)
		return error_new(
			ERR_INPUT, "order: the run has no revision; give it as the report's %s or with --order",
			writer->suite->order_fields.count ? writer->suite->order_fields.items[0] : "order field");
	if (strlen(run->order) > LONGEST_ORDER)
		return error_new(ERR_LIMIT, "order: longer than the limit of %d bytes", LONGEST_ORDER);
	TRY(machine_check_allowed(run->machine, writer->options.machines));
	writer->sent_branch = run->branch;
	writer->sent_order = run->order;
	writer->receipt.warning = run_correct_dates(run, writer->options.arrival);
	TRY(check_place(writer, false));
	*out = TAKE(writer);
	return NULL;
}

struct error *run_check(struct db *db, struct run *run, const struct run_options *options, struct run_receipt *receipt)
{
	SCOPED(run_writer) writer = NULL;
	TRY(run_writer_begin(db, run, options, &writer));
	note_metric_warnings(writer, false);
	*receipt = writer->receipt;
	if (options->job) {
		TRY(lock_machine(db, run->machine));
		TRY(check_place(writer, false));
		struct run_place place = place_of(writer, false);
		TRY(run_place_reserve(db, &place));
	}
	run->branch = writer->sent_branch;
	run->order = writer->sent_order;
	return NULL;
}

struct error *run_writer_reopen(struct db *db, struct run *run, struct run_writer **out)
{
	static const char sql[] = "SELECT suite.name, machine_id, order_id, span_id"
				  " FROM run"
				  " JOIN machine ON machine.id = machine_id"
				  " JOIN suite ON suite.id = suite_id"
				  " WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(lock_for_writing(db));
	TRY(db_query(db, sql, DB_ARGS(db_i64(run->id)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, run->id);
	TRY(open_writer(db, run, rows_text(rows, 0, 0), out));
	(*out)->receipt = (struct run_receipt){ .run_id = run->id,
						.machine_id = rows_i64(rows, 0, 1),
						.order_id = rows_i64(rows, 0, 2) };
	(*out)->span = rows_i64(rows, 0, 3);
	return NULL;
}

struct error *run_writer_add_profile(struct run_writer *writer, const char *test, const struct profile *profile,
				     const char *error)
{
	struct test_result *result = run_test(writer->run, test);
	size_t index = (size_t)(result - writer->run->tests.items);
	assert(index < writer->run->tests.count);
	writer->failed_profiles += error != NULL;
	if (profile) {
		writer->receipt.profiles++;
		writer->has_samples |= profile_has_cost(profile);
		while (writer->times.count <= index)
			vector_add(&writer->times);
		writer->times.items[index] = profile_times_of(profile);
	}
	return profile_writer_add(writer->profiles, index, profile, error);
}

const char *run_writer_stored_name(const struct run_writer *writer, const char *test)
{
	return name_map_apply(&writer->renamed_tests, test);
}

static struct error *find_tests(struct run_writer *writer)
{
	AUTO_VECTOR struct strings names = { 0 };
	vector_for_each(test, &writer->run->tests)
		vector_push(&names, run_writer_stored_name(writer, test->name));
	struct span_tests tests = { .suite_id = writer->suite->id, .span = writer->span, .names = names };
	TRY(lock_span(writer->db, writer->span));
	return span_add_tests(writer->db, &tests, &writer->test_ids, &writer->receipt.added_tests);
}

/* Gives the new run's position, and removes the runs that it replaces. */
static struct error *make_room(struct run_writer *writer, double order_time, int64_t *position,
			       struct removed_runs *removed)
{
	struct run *run = writer->run;
	struct run_receipt *receipt = &writer->receipt;
	enum merge_rule merge = writer->options.merge;
	if (run->patch.label) {
		TRY(patch_make_room(writer->db, writer->suite->id, receipt->machine_id, run, merge == MERGE_APPEND,
				    position));
		return order_find_or_add(writer->db, writer->suite->id, run->order, &receipt->order_id);
	}
	AUTO_FREE char *warning = NULL;
	TRY(order_place(writer->db, receipt->machine_id, run->order, order_time, position, &warning));
	receipt->order_warning = receipt->order_warning ?: arena_text(&run->arena, warning);
	return merge == MERGE_REPLACE ? runs_remove_at(writer->db, receipt->machine_id, receipt->order_id, removed)
				      : NULL;
}

static struct error *insert_run(struct run_writer *writer)
{
	static const char sql[] =
		"INSERT INTO run (id, machine_id, order_id, span_id, position, tests, profiles, failed_profiles,"
		"  start_time, end_time, order_time, stored_at, fields, machine_fields)"
		" VALUES (coalesce($1, nextval('run_id_seq')), $2, $3, $4, $5, $6, $7, $8,"
		"  $9, $10, least($11, $12), clock_timestamp(), $13, $14)"
		" RETURNING id";
	struct run *run = writer->run;
	struct run_receipt *receipt = &writer->receipt;
	int64_t position;
	struct removed_runs removed = { 0 };
	if (date_is_ahead(run->commit_time, clock_now())) {
		receipt->order_warning =
			arena_printf(&run->arena, "the commit's time, %s, is in the future, so it does not count",
				     clock_format(run->commit_time).text);
		run->commit_time = 0;
	}
	double order_time = run->commit_time ?: run->start_time;
	TRY(span_choose(writer->db, receipt->machine_id, &writer->span));
	TRY(make_room(writer, order_time, &position, &removed));
	receipt->replaced = removed.last_id;
	TRY(db_query_i64(writer->db, sql,
			 DB_ARGS(db_id(removed.last_id), db_i64(receipt->machine_id), db_i64(receipt->order_id),
				 db_i64(writer->span), db_i64(position), db_i64((int64_t)run->tests.count),
				 db_i64((int64_t)receipt->profiles), db_i64((int64_t)writer->failed_profiles),
				 db_time(run->start_time), db_time(run->end_time), db_time(order_time),
				 db_time(run->commit_time ? 0 : removed.order_time), db_json(run->fields),
				 db_json(writer->machine.fields)),
			 &receipt->run_id));
	/* A run that replaces or joins others may be the first to tell their commit's time. */
	bool has_moved, may_move = run->commit_time && !run->patch.label && writer->options.merge != MERGE_REJECT;
	return may_move ? orders_sort_series(writer->db, receipt->machine_id, &has_moved) : NULL;
}

static struct error *insert_results(struct run_writer *writer)
{
	struct run_results results = { .suite = writer->suite,
				       .run = writer->run,
				       .run_id = writer->receipt.run_id,
				       .test_ids = writer->test_ids.items,
				       .times = writer->times.items,
				       .time_count = writer->times.count };
	return results_write(writer->db, &results);
}

static struct error *write_profiles(struct run_writer *writer, int64_t new_run_of)
{
	struct profile_target target = { .run = writer->receipt.run_id,
					 .span = writer->span,
					 .new_run_of = new_run_of,
					 .test_ids = writer->test_ids.items };
	return profile_writer_finish(writer->profiles, &target);
}

static struct error *add_run(struct run_writer *writer)
{
	struct run *run = writer->run;
	struct run_receipt *receipt = &writer->receipt;
	TRY(lock_machine(writer->db, run->machine));
	TRY(check_place(writer, true));
	TRY(save_new_metrics(writer));
	note_metric_warnings(writer, true);
	TRY(old_names_in_run(writer->db, writer->suite->id, run, &writer->renamed_tests, &receipt->rename_warning));
	if (!text_equal(run->branch, writer->sent_branch))
		receipt->order_warning = arena_printf(
			&run->arena,
			"the commit %s is on a side line of a merge, so the run is stored on the branch %s", run->order,
			run->branch);
	receipt->added_machine = !writer->machine.id;
	TRY(machine_save(writer->db, writer->suite->id, run->machine, run->branch, &writer->machine));
	receipt->machine_id = writer->machine.id;
	TRY(order_find_or_add(writer->db, writer->suite->id, run->order, &receipt->order_id));
	TRY(insert_run(writer));
	if (run->patch.label)
		TRY(patch_save(writer->db, receipt->run_id, run));
	TRY(machine_save_changes(writer->db, &writer->machine, receipt->run_id, run->start_time));
	TRY(find_tests(writer));
	TRY(insert_results(writer));
	return write_profiles(writer, receipt->machine_id);
}

static struct error *replace_profiles(struct run_writer *writer)
{
	static const char count[] =
		"UPDATE run"
		" SET (profiles, failed_profiles) = (SELECT count(origin), count(error) FROM profile WHERE run_id = $1)"
		" WHERE id = $1";
	struct db *db = writer->db;
	int64_t run = writer->receipt.run_id;
	TRY(db_exec(db, "SELECT FROM run WHERE id = $1 FOR NO KEY UPDATE", DB_ARGS(db_i64(run)), NULL));
	TRY(find_tests(writer));
	TRY(run_remove_profiles(db, run, writer->test_ids.items, writer->test_ids.count));
	TRY(write_profiles(writer, 0));
	TRY(db_exec(db, count, DB_ARGS(db_i64(run)), NULL));
	/* Both are made again from the rows, since they cover the run's other tests too. */
	TRY(db_exec(db, "DELETE FROM packed_results WHERE run_id = $1", DB_ARGS(db_i64(run)), NULL));
	TRY(search_list_forget(db, run));
	return cleanup_queue(db, CLEANUP_ROWS);
}

struct error *run_writer_finish(struct run_writer *writer, struct run_receipt *receipt)
{
	TRY(writer->receipt.run_id ? replace_profiles(writer) : add_run(writer));
	TRY(analysis_queue(writer->db, writer->receipt.machine_id, writer->receipt.order_id));
	writer->run->id = writer->receipt.run_id;
	if (receipt)
		*receipt = writer->receipt;
	return NULL;
}

void run_writer_free(struct run_writer *writer)
{
	if (!writer)
		return;
	suite_free(writer->suite);
	names_clear(&writer->metric_warnings);
	machine_choice_clear(&writer->machine);
	profile_writer_free(writer->profiles);
	vector_clear(&writer->times);
	vector_clear(&writer->test_ids);
	name_map_clear(&writer->renamed_tests);
	free(writer);
}
