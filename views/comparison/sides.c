#include "views/comparison/sides.h"

#include "base/text.h"
#include "db/pg/db.h"
#include "db/runs/order.h"
#include "db/runs/runs.h"

enum { MOST_NOTES = 4 };

static struct error *load_side(struct db *db, struct run_ref run, struct arena *arena, struct comparison_side *side,
			       json_t **machine_fields)
{
	static const char sql[] = "SELECT suite.name, machine.name, run_order.name, run.machine_fields, machine.branch,"
				  "  (SELECT revision FROM patch WHERE run_id = run.id)"
				  " FROM run"
				  " JOIN machine ON machine.id = machine_id"
				  " JOIN run_order ON run_order.id = order_id"
				  " JOIN suite ON suite.id = machine.suite_id"
				  " WHERE run.id = $1";
	int64_t id = run.id;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return no_such_run(id);
	AUTO_ORDER_CACHE orders = { 0 };
	struct short_order short_order;
	TRY(order_shorten(db, &orders, id, rows_text(rows, 0, 2), &short_order));
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(run_ids_add(db, run, &ids));
	*side = (struct comparison_side){
		.id = id,
		.runs = { .items = arena_copy(arena, ids.items, ids.count * sizeof *ids.items), .count = ids.count },
		.revision = arena_text(arena, rows_text(rows, 0, 5)),
		.branch = arena_text(arena, rows_text(rows, 0, 4)),
		.suite = arena_text(arena, rows_text(rows, 0, 0)),
		.machine = arena_text(arena, rows_text(rows, 0, 1)),
		.order = arena_text(arena, rows_text(rows, 0, 2)),
		.short_order = *short_order.text ? arena_text(arena, short_order.text) : NULL,
	};
	*machine_fields = rows_json(rows, 0, 3);
	return NULL;
}

/* A machine's field may hold any JSON value. NULL if it is unset or null. */
static const char *field_text(const json_t *fields, const char *field, struct arena *arena)
{
	const json_t *value = json_object_get(fields, field);
	if (!value || json_is_null(value) || json_is_string(value))
		return arena_text(arena, json_string_value(value));
	AUTO_BUFFER text = { 0 };
	json_write(value, &text);
	return arena_text(arena, buffer_text(&text));
}

static void add_machine_differences(struct comparison *comparison, json_t *before_fields, json_t *after_fields)
{
	struct arena *arena = &comparison->arena;
	AUTO_JSON all = json_object();
	json_object_update(all, before_fields);
	json_object_update(all, after_fields);
	const char *field;
	json_t *value;
	json_object_foreach(all, field, value) {
		const char *before = field_text(before_fields, field, arena);
		const char *after = field_text(after_fields, field, arena);
		if (!text_equal(before, after))
			vector_push(&comparison->machine_differences,
				    { .field = arena_text(arena, field), .before = before, .after = after });
	}
}

struct error *comparison_load_sides(struct db *db, const struct comparison_query *query, struct comparison *comparison)
{
	AUTO_JSON before_fields = NULL;
	AUTO_JSON after_fields = NULL;
	TRY(load_side(db, query->after, &comparison->arena, &comparison->after, &after_fields));
	if (!query->before.id)
		return NULL;
	TRY(load_side(db, query->before, &comparison->arena, &comparison->before, &before_fields));
	if (!text_equal(comparison->before.suite, comparison->after.suite))
		return error_new(ERR_INPUT, "the runs belong to different suites, %s and %s", comparison->before.suite,
				 comparison->after.suite);
	add_machine_differences(comparison, before_fields, after_fields);
	return NULL;
}

/* Whether its verdict may come from any commit since an order that is older than the earlier side. A fix cannot. */
static bool reaches_back(const struct test_comparison *test)
{
	return test->earlier.id && (test->verdict == VERDICT_REGRESSED ||
				    (test->verdict == VERDICT_IMPROVED && test->status != TEST_FIXED));
}

static const char *oldest_order_of_verdicts(const struct compared_runs *runs, const struct comparison *comparison)
{
	size_t oldest = runs->columns;
	vector_for_each(test, &comparison->tests)
		for (size_t column = 0; reaches_back(test) && column < oldest; column++)
			if (runs->orders[column].id == test->earlier.id)
				oldest = column;
	return oldest < runs->columns ? runs->orders[oldest].order : NULL;
}

struct error *comparison_add_commits(struct db *db, const struct suite *suite, const struct compared_runs *runs,
				     const struct base_remarks *base, struct comparison *comparison)
{
	const char *older = oldest_order_of_verdicts(runs, comparison), *from = older ?: base->from;
	/* A patch's own commits are not known, and would hide those that are. */
	const char *to = older && runs->is_patch && !base->gap ? base->from : base->to;
	return text_equal(from, to) ? NULL
				    : commit_range_load(db, suite, from, to, &comparison->arena, &comparison->commits);
}

static void add_note(struct comparison *comparison, const char *note)
{
	if (note)
		*arena_list_add(&comparison->notes) = note;
}

void comparison_add_notes(const struct compared_runs *runs, const struct base_remarks *base,
			  struct comparison *comparison)
{
	struct arena *arena = &comparison->arena;
	arena_list_init(&comparison->notes, arena, MOST_NOTES);
	add_note(comparison, base->choice);
	add_note(comparison, base->gap);
	if (runs->sitting == SITTING_IN_TURN)
		add_note(comparison,
			 "The two were measured in turn, so their own samples show the noise where they are many.");
	size_t count = 0;
	for (const struct compared_test *test = runs->tests; test < runs->tests + runs->test_count; test++)
		count += (!runs->only_test || test == runs->only_test) &&
			 compared_test_column(runs, test) != runs->column[BEFORE];
	if (count)
		add_note(
			comparison,
			count == 1
				? "One test has no usable value in the earlier run, and is compared with its last before that."
				: arena_printf(
					  arena,
					  "%zu tests have no usable value in the earlier run, and are compared with their last before that.",
					  count));
}
