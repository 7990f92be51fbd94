#include "db/run_writer.h"

#include <math.h>

#include "base/text.h"
#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/order.h"
#include "db/pg/db.h"
#include "db/profile_writer.h"
#include "db/run_dates.h"
#include "db/run_place.h"
#include "db/suites.h"

enum { LONGEST_ORDER = 2000 };

struct run_writer {
	struct db *db;
	struct run *run;
	struct run_options options;
	struct suite *suite;
	struct machine_choice machine;
	struct profile_writer *profiles;
	VECTOR(int64_t) test_ids;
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

/* A hash says nothing of how a test did, and neither does a NaN. Until all profiles are in, any may have samples. */
static struct run_place place_of(const struct run_writer *writer, bool is_complete)
{
	bool has_results = is_complete ? writer->has_samples : writer->options.has_recordings;
	vector_for_each(test, &writer->run->tests) {
		has_results |= !is_complete && test->lnt_profile.size;
		vector_for_each(value, &test->measurements)
			has_results |= !value->text && isfinite(value->number);
	}
	return (struct run_place){ .run = writer->run,
				   .options = &writer->options,
				   .machine_id = writer->machine.id,
				   .has_results = has_results };
}

static struct error *check_place(struct run_writer *writer, bool is_complete)
{
	TRY(machine_choose(writer->db, writer->suite->id, writer->run, writer->options.select_machine,
			   &writer->machine));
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

struct error *run_writer_begin(struct db *db, struct run *run, const struct run_options *options,
			       struct run_writer **out)
{
	SCOPED(run_writer) writer = NULL;
	/* A run that is only being accepted writes no names, and need not wait for a deletion. */
	if (!options || !options->is_queueing)
		TRY(lock_for_writing(db));
	TRY(open_writer(db, run, run->suite, &writer));
	writer->options = options ? *options : writer->options;
	run->suite = arena_text(&run->arena, writer->suite->name);
	TRY(suite_conform(writer->suite, run));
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
	TRY(check_place(writer, false));
	writer->receipt.warning = run_settle_dates(run, writer->options.arrival);
	*out = TAKE(writer);
	return NULL;
}

struct error *run_check(struct db *db, struct run *run, const struct run_options *options, struct run_receipt *receipt)
{
	SCOPED(run_writer) writer = NULL;
	TRY(run_writer_begin(db, run, options, &writer));
	*receipt = writer->receipt;
	if (!options->job)
		return NULL;
	TRY(lock_machine(db, run->machine));
	TRY(check_place(writer, false));
	struct run_place place = place_of(writer, false);
	return run_place_reserve(db, &place);
}

struct error *run_writer_reopen(struct db *db, struct run *run, struct run_writer **out)
{
	static const char sql[] =
		"SELECT suite.name, machine_id, order_id FROM run JOIN machine ON machine.id = machine_id"
		" JOIN suite ON suite.id = suite_id WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(lock_for_writing(db));
	TRY(db_query(db, sql, DB_ARGS(db_i64(run->id)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, run->id);
	TRY(open_writer(db, run, rows_text(rows, 0, 0), out));
	(*out)->receipt = (struct run_receipt){ run->id, rows_i64(rows, 0, 1), rows_i64(rows, 0, 2) };
	return NULL;
}

struct error *run_writer_add_profile(struct run_writer *writer, const char *test, const struct profile *profile,
				     const char *error)
{
	struct test_result *result = run_test(writer->run, test);
	writer->receipt.profiles += profile != NULL;
	writer->has_samples |= profile && profile_has_cost(profile);
	return profile_writer_add(writer->profiles, (size_t)(result - writer->run->tests.items), profile, error);
}

/* Sorted, so that runs with new names in common cannot deadlock. */
static struct error *find_tests(struct run_writer *writer)
{
	static const char find[] = "SELECT (SELECT id FROM test WHERE test.name = given.name AND suite_id = $1)"
				   " FROM unnest($2) WITH ORDINALITY given(name, n) ORDER BY n";
	static const char add[] =
		"INSERT INTO test (suite_id, name) SELECT $1, unnest($2) ORDER BY 2 ON CONFLICT DO NOTHING";
	struct strings names = writer->run->test_names.list;
	AUTO_DB_ARRAY all = db_array_of_texts(names);
	for (;;) {
		AUTO_DB_ARRAY lacking = { .type = DB_TEXT };
		SCOPED(rows) rows = NULL;
		uint64_t added;
		TRY(db_query(writer->db, find, DB_ARGS(db_i64(writer->suite->id), db_array(&all)), &rows));
		writer->test_ids.count = 0;
		for (size_t i = 0; i < names.count; i++) {
			vector_push(&writer->test_ids, rows_i64(rows, i, 0));
			if (rows_is_null(rows, i, 0))
				db_array_add(&lacking, db_text(names.items[i]));
		}
		if (!lacking.count)
			return NULL;
		TRY(db_exec(writer->db, add, DB_ARGS(db_i64(writer->suite->id), db_array(&lacking)), &added));
		writer->receipt.added_tests += added;
	}
}

static struct error *find_order(struct run_writer *writer)
{
	static const char add[] =
		"INSERT INTO run_order (suite_id, name) SELECT $1, $2"
		" WHERE NOT EXISTS (SELECT FROM run_order WHERE suite_id = $1 AND name = $2) ON CONFLICT DO NOTHING";
	struct db_args order = DB_ARGS(db_i64(writer->suite->id), db_text(writer->run->order));
	TRY(db_exec(writer->db, add, order, NULL));
	return db_query_i64(writer->db, "SELECT id FROM run_order WHERE suite_id = $1 AND name = $2", order,
			    &writer->receipt.order_id);
}

static struct error *insert_run(struct run_writer *writer)
{
	static const char drop[] =
		"WITH gone AS (DELETE FROM run WHERE machine_id = $1 AND order_id = $2 RETURNING id, order_time)"
		" SELECT max(id), min(order_time) FROM gone";
	static const char insert[] =
		"INSERT INTO run VALUES (coalesce($1, nextval('run_id_seq')), $2, $3, $4, $5, 0, 0, $6, $7,"
		" least($6, $8), clock_timestamp(), $9, $10) RETURNING id";
	struct run *run = writer->run;
	struct run_receipt *receipt = &writer->receipt;
	int64_t position;
	TRY(order_place(writer->db, receipt->machine_id, run->order, run->start_time, &position));
	SCOPED(rows) gone = NULL;
	if (writer->options.merge == MERGE_REPLACE)
		TRY(db_query(writer->db, drop, DB_ARGS(db_i64(receipt->machine_id), db_i64(receipt->order_id)), &gone));
	int64_t old_id = gone ? rows_i64(gone, 0, 0) : 0;
	receipt->replaced = old_id;
	return db_query_i64(writer->db, insert,
			    DB_ARGS(db_id(old_id), db_i64(receipt->machine_id), db_i64(receipt->order_id),
				    db_i64(position), db_i64((int64_t)run->tests.count), db_time(run->start_time),
				    db_time(run->end_time), db_time(gone ? rows_double(gone, 0, 1) : 0),
				    db_json(run->fields), db_json(writer->machine.fields)),
			    &receipt->run_id);
}

static int compare_measurements(const void *left, const void *right, void *positions)
{
	const struct measurement *a = left, *b = right;
	return COMPARE(((int16_t *)positions)[a->metric], ((int16_t *)positions)[b->metric])
		       ?: COMPARE(a->sample, b->sample);
}

static struct error *insert_results(struct run_writer *writer)
{
	struct run *run = writer->run;
	AUTO_VECTOR VECTOR(int16_t) positions = { 0 };
	vector_for_each(name, &run->metric_names.list) {
		const struct suite_metric *metric = suite_find_metric(writer->suite, *name);
		vector_push(&positions, (int16_t)(metric ? metric - writer->suite->metrics.items : -1));
	}
	AUTO_BUFFER rows = { 0 };
	vector_for_each(test, &run->tests) {
		AUTO_DB_ARRAY metrics = { .type = DB_I16 };
		AUTO_DB_ARRAY samples = { .type = DB_I32 };
		AUTO_DB_ARRAY numbers = { .type = DB_DOUBLE };
		AUTO_DB_ARRAY hashes = { .type = DB_TEXT };
		bool has_hash = false;
		if (test->measurements.count)
			qsort_r(test->measurements.items, test->measurements.count, sizeof(struct measurement),
				compare_measurements, positions.items);
		vector_for_each(value, &test->measurements) {
			db_array_add(&metrics, db_i16(positions.items[value->metric]));
			db_array_add(&samples, db_i32((int32_t)value->sample));
			db_array_add(&numbers, db_double(value->number));
			db_array_add(&hashes, db_text(value->text));
			has_hash |= value->text != NULL;
		}
		if (!has_hash)
			db_array_reset(&hashes);
		db_copy_row(&rows,
			    DB_ARGS(db_i64(writer->receipt.run_id),
				    db_i32((int32_t)writer->test_ids.items[test - run->tests.items]),
				    db_array(&metrics), db_array(&samples), db_array(&numbers), db_array(&hashes)));
	}
	return rows.size ? db_copy(writer->db, "COPY result FROM STDIN (FORMAT binary)", &rows) : NULL;
}

static struct error *add_run(struct run_writer *writer)
{
	struct run *run = writer->run;
	TRY(lock_machine(writer->db, run->machine));
	TRY(check_place(writer, true));
	writer->receipt.added_machine = !writer->machine.id;
	TRY(machine_save(writer->db, writer->suite->id, run->machine, &writer->machine));
	writer->receipt.machine_id = writer->machine.id;
	TRY(find_order(writer));
	TRY(find_tests(writer));
	TRY(insert_run(writer));
	TRY(machine_save_changes(writer->db, &writer->machine, writer->receipt.run_id, run->start_time));
	return insert_results(writer);
}

struct error *run_writer_finish(struct run_writer *writer, struct run_receipt *receipt)
{
	bool reopened = writer->receipt.run_id;
	TRY(reopened ? find_tests(writer) : add_run(writer));
	int64_t id = writer->receipt.run_id;
	TRY(profile_writer_finish(writer->profiles, id, writer->test_ids.items));
	if (reopened)
		TRY(db_exec(writer->db, "DELETE FROM run_digest WHERE run_id = $1", DB_ARGS(db_i64(id)), NULL));
	TRY(analysis_queue(writer->db, writer->receipt.machine_id, writer->receipt.order_id));
	writer->run->id = id;
	if (receipt)
		*receipt = writer->receipt;
	return NULL;
}

void run_writer_free(struct run_writer *writer)
{
	if (!writer)
		return;
	suite_free(writer->suite);
	machine_choice_clear(&writer->machine);
	profile_writer_free(writer->profiles);
	vector_clear(&writer->test_ids);
	free(writer);
}
