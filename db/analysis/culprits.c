/* The functions that caused a step, found by comparing the profiles on either side of it. */
#include "base/json_stream.h"
#include "db/analysis/timeline.h"
#include "db/pg/columns.h"
#include "db/profiles/profiles.h"
#include "db/profiles/stored_evidence.h"

enum { MOST_CULPRITS = 3 };
/* With more steps than this between two runs, loading all of their profiles at once beats loading each test's. */
enum { MOST_LOADED_SINGLY = 8 };

struct profiled_step {
	const struct stored_step *stored;
	int64_t runs[SIDES];
	struct metric_change change;
	struct hotspots *hotspots;
};

static int compare_by_runs(const void *a, const void *b)
{
	const struct profiled_step *x = a, *y = b;
	return COMPARE(x->runs[AFTER], y->runs[AFTER]) ?: COMPARE(x->runs[BEFORE], y->runs[BEFORE]);
}

static const struct profile *profile_of_test(const struct stored_profiles *profiles, const char *test)
{
	const struct stored_profile *stored = test ? stored_profiles_find(profiles, test) : NULL;
	return stored ? stored->profile : NULL;
}

static void add_row(struct db_columns *rows, const struct stored_step *stored, const struct culprit *culprits,
		    size_t count)
{
	AUTO_BUFFER list = { 0 };
	stream_open(&list, NULL, '[');
	for (size_t i = 0; i < count; i++)
		culprit_write(&culprits[i], NULL, &list);
	stream_close(&list, ']');
	db_columns_add_row(rows, DB_ARGS(db_i64(stored->id), db_text(buffer_text(&list))));
}

static void add_culprits(struct db_columns *rows, const struct profiled_step *step)
{
	struct culprit culprits[MOST_CULPRITS];
	size_t count = hotspots_culprits(step->hotspots, step->change.verdict, culprits, MOST_CULPRITS);
	add_row(rows, step->stored, culprits, count);
}

/* What a comparison of the step's two runs knows of the test. */
static struct hotspot_hints hints_of(const struct measures *measures, const struct profiled_step *step)
{
	struct hotspot_hints hints = { 0 };
	if (step->stored->measure < measures->metric_count)
		hints.time = &step->change;
	else
		hints.totals[step->stored->measure - measures->metric_count] = &step->change;
	return hints;
}

/* The steps all lie between the same two runs. For a single step, only its own test's profiles are loaded. */
static struct error *find_in_batch(struct db *db, const struct measures *measures, struct profiled_step *steps,
				   size_t count, struct db_columns *rows)
{
	static const char sql[] = "SELECT (SELECT name FROM test WHERE id = wanted)"
				  " FROM unnest($1) WITH ORDINALITY list(wanted, number)"
				  " ORDER BY number";
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	for (size_t i = 0; i < count; i++)
		db_array_add(&ids, db_i64(steps[i].stored->test_id));
	SCOPED(rows) names = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids)), &names));
	const char *only_test = count == 1 ? rows_text(names, 0, 0) : NULL;
	SCOPED(stored_profiles) before = NULL;
	SCOPED(stored_profiles) after = NULL;
	TRY(profiles_load(db, pooled_runs(steps->runs[BEFORE]), only_test, &before));
	TRY(profiles_load(db, pooled_runs(steps->runs[AFTER]), only_test, &after));

	AUTO_VECTOR VECTOR(struct profiled_test) tests = { 0 };
	for (size_t i = 0; i < count; i++) {
		const char *name = rows_text(names, i, 0);
		struct profiled_test test = { .name = name,
					      .profiles = { profile_of_test(before, name),
							    profile_of_test(after, name) },
					      .hints = hints_of(measures, &steps[i]),
					      .result = &steps[i].hotspots };
		if (test.profiles[BEFORE] && test.profiles[AFTER])
			vector_push(&tests, test);
	}
	struct stored_evidence evidence = stored_evidence_up_to(db, steps->runs[BEFORE]);
	profiled_tests_compare(tests.items, tests.count, &evidence.source);
	for (size_t i = 0; i < count; i++) {
		add_culprits(rows, &steps[i]);
		hotspots_free(TAKE(steps[i].hotspots));
	}
	return evidence.error;
}

/* Then the profiles at a drift's two ends would blame it on the step's function. */
static bool spans_a_step(const struct timeline *timeline, const struct stored_step *drift)
{
	if (drift->step.kind != KIND_DRIFT)
		return false;
	vector_for_each(other, &timeline->steps)
		if (other->test_id == drift->test_id && other->family == drift->family &&
		    other->step.kind == KIND_STEP && !other->is_withdrawn && other->step.at > drift->step.previous &&
		    other->step.at <= drift->step.last)
			return true;
	return false;
}

struct error *timeline_save_culprits(struct db *db, const struct timeline *timeline)
{
	static const char sql[] = "UPDATE step"
				  " SET culprits = found.culprits::json"
				  " FROM unnest($1, $2) found(id, culprits)"
				  " WHERE step.id = found.id";
	AUTO_DB_COLUMNS rows = { 0 };
	AUTO_VECTOR VECTOR(struct profiled_step) steps = { 0 };
	vector_for_each(stored, &timeline->steps) {
		if (stored->culprits == CULPRITS_CLEAR ||
		    (stored->culprits == CULPRITS_FIND && spans_a_step(timeline, stored)))
			add_row(&rows, stored, NULL, 0);
		else if (stored->culprits == CULPRITS_FIND)
			vector_push(
				&steps,
				{ .stored = stored,
				  .change = { .ratio = stored->step.after / stored->step.before,
					      .verdict = stored->step.verdict },
				  .runs = { [BEFORE] = timeline->orders.items[stored->step.previous].profiled_run,
					    [AFTER] = timeline->orders.items[step_end(&stored->step)].profiled_run } });
	}
	vector_sort(&steps, compare_by_runs);
	for (size_t first = 0, end = 0; first < steps.count; first = end) {
		while (end < steps.count && compare_by_runs(&steps.items[first], &steps.items[end]) == 0)
			end++;
		size_t batch = end - first > MOST_LOADED_SINGLY ? end - first : 1;
		for (size_t at = first; at < end; at += batch)
			TRY(find_in_batch(db, timeline->measures, &steps.items[at], batch, &rows));
	}
	return db_exec_columns(db, sql, &rows);
}
