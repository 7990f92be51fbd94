#include "views/comparison.h"

#include "base/process/parallel.h"
#include "base/text.h"
#include "db/analysis/metric_matrix.h"
#include "db/pg/db.h"
#include "db/profiles.h"

enum { HISTORY_RUNS = 17 };

/* Everything that one comparison loads. */
struct material {
	json_t *heading;
	struct measures *measures;
	struct metric_matrix *matrix;
	struct rows *names;
	struct stored_profiles *profiles[SIDES];
	VECTOR(struct compared_test) tests;
	struct compared_runs runs;
};

static void material_clear(struct material *material)
{
	json_decref(material->heading);
	metric_matrix_free(material->matrix);
	measures_free(material->measures);
	rows_free(material->names);
	stored_profiles_free(material->profiles[BEFORE]);
	stored_profiles_free(material->profiles[AFTER]);
	vector_clear(&material->tests);
}

static struct error *describe_run(struct db *db, int64_t id, json_t **out)
{
	static const char sql[] =
		"SELECT run.id, suite.name suite, machine.name machine, run_order.name \"order\","
		" machine_fields FROM run"
		" JOIN machine ON machine.id = machine_id JOIN run_order ON run_order.id = order_id"
		" JOIN (SELECT id, name FROM suite) suite ON suite.id = machine.suite_id WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no run %" PRId64, id);
	*out = rows_object(rows, 0);
	return NULL;
}

static json_t *field_as_text(json_t *value)
{
	if (!value || json_is_null(value) || json_is_string(value))
		return value ? json_incref(value) : json_null();
	AUTO_BUFFER text = { 0 };
	json_write(value, &text);
	return json_text(buffer_text(&text));
}

static json_t *machine_differences(const json_t *before_fields, const json_t *after_fields)
{
	json_t *differences = json_array(), *value;
	AUTO_JSON all = json_object();
	json_object_update(all, (json_t *)before_fields);
	json_object_update(all, (json_t *)after_fields);
	const char *field;
	json_object_foreach(all, field, value) {
		AUTO_JSON before = field_as_text(json_object_get(before_fields, field));
		AUTO_JSON after = field_as_text(json_object_get(after_fields, field));
		if (before_fields && !json_equal(before, after))
			json_push(differences, json_pack("{sssOsO}", "field", field, "before", before, "after", after));
	}
	return differences;
}

static struct error *load_heading(struct db *db, const struct comparison_query *query, json_t **out)
{
	AUTO_JSON before = NULL;
	AUTO_JSON after = NULL;
	TRY(describe_run(db, query->after, &after));
	if (query->before)
		TRY(describe_run(db, query->before, &before));
	if (before && !text_equal(json_get_text(before, "suite"), json_get_text(after, "suite")))
		return error_new(ERR_INPUT, "the runs belong to different suites, %s and %s",
				 json_get_text(before, "suite"), json_get_text(after, "suite"));
	json_t *differences = machine_differences(json_object_get(before, "machine_fields"),
						  json_object_get(after, "machine_fields"));
	json_object_del(before, "machine_fields");
	json_object_del(after, "machine_fields");
	*out = json_pack("{sO?sOso}", "before", before, "after", after, "machine_differences", differences);
	return NULL;
}

/* The runs that lead up to the later one and, where those are few, some that follow it. */
static struct error *load_matrix(struct db *db, const struct comparison_query *query, int64_t test_id,
				 struct material *material)
{
	static const char sql[] =
		"SELECT id FROM (SELECT near.* FROM run at, LATERAL ("
		"  (SELECT id, position, 0 later FROM run WHERE machine_id = at.machine_id"
		"   AND (position, id) <= (at.position, at.id) ORDER BY position DESC, id DESC LIMIT $2) UNION ALL"
		"  (SELECT id, position, 1 FROM run WHERE machine_id = at.machine_id"
		"   AND (position, id) > (at.position, at.id) ORDER BY position, id LIMIT $2)) near"
		" WHERE at.id = $1 ORDER BY later, near.position, near.id LIMIT $2) chosen ORDER BY position, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(query->after), db_i64(HISTORY_RUNS)), &rows));
	struct compared_runs *runs = &material->runs;
	struct matrix_run columns[HISTORY_RUNS + 1];
	runs->history = runs->columns = rows_count(rows);
	runs->column[BEFORE] = NO_COLUMN;
	for (size_t i = 0; i < runs->history; i++) {
		columns[i] = (struct matrix_run){ rows_i64(rows, i, 0), i };
		if (columns[i].id == query->after)
			runs->column[AFTER] = i;
		if (columns[i].id == query->before)
			runs->column[BEFORE] = i;
	}
	if (query->before && runs->column[BEFORE] == NO_COLUMN) {
		runs->column[BEFORE] = runs->columns++;
		columns[runs->history] = (struct matrix_run){ query->before, runs->history };
	}
	TRY(metric_matrix_fetch(db, material->measures, columns, runs->columns, test_id, &material->matrix));
	TRY(metric_matrix_narrow(material->matrix, material->measures, runs->column, query->spark_metric));
	runs->metrics = material->measures->list.items;
	runs->metric_count = material->measures->metric_count;
	return NULL;
}

static struct matrix_cell cell_of(const struct material *material, const struct matrix_test *test, enum side side)
{
	size_t column = material->runs.column[side];
	return column == NO_COLUMN ? (struct matrix_cell){ 0 } : test->cells[column];
}

static struct error *load_tests(struct db *db, struct material *material)
{
	AUTO_DB_ARRAY ids = { .type = DB_I32 };
	vector_for_each(test, &material->matrix->tests)
		db_array_add(&ids, db_i32((int32_t)test->id));
	TRY(db_query(db, "SELECT id, name FROM test WHERE id IN (SELECT unnest($1))", DB_ARGS(db_array(&ids)),
		     &material->names));

	for (size_t row = 0; row < rows_count(material->names); row++) {
		const struct matrix_test *found =
			metric_matrix_find(material->matrix, rows_i64(material->names, row, 0));
		struct compared_test *test = vector_add(&material->tests);
		*test = (struct compared_test){ .name = rows_text(material->names, row, 1), .points = found->points };
		for (enum side side = BEFORE; side < SIDES; side++) {
			test->present[side] = cell_of(material, found, side).present;
			test->failed[side] = cell_of(material, found, side).failed;
			const struct stored_profiles *profiles = material->profiles[side];
			const struct stored_profile *stored =
				profiles ? stored_profiles_find(profiles, test->name) : NULL;
			test->profiles[side] = stored ? stored->profile : NULL;
			test->profile_errors[side] = stored ? stored->error : NULL;
		}
	}
	material->runs.tests = material->tests.items;
	material->runs.test_count = material->tests.count;
	return NULL;
}

static struct error *fill_matrix(void *matrix)
{
	return metric_matrix_fill(matrix);
}

static struct error *load_profiles(struct db *db, const struct comparison_query *query, struct material *material)
{
	if (query->before)
		TRY(profiles_load(db, query->before, query->test, &material->profiles[BEFORE]));
	return profiles_load(db, query->after, query->test, &material->profiles[AFTER]);
}

static struct error *load_material(struct db *db, const struct comparison_query *query, struct material *material)
{
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(load_heading(db, query, &material->heading));
	TRY(measures_load(db, json_get_text(json_object_get(material->heading, "after"), "suite"),
			  &material->measures));

	int64_t test_id = 0;
	if (query->test)
		TRY(db_query_i64(db, "SELECT id FROM test WHERE name = $1 AND suite_id = $2",
				 DB_ARGS(db_text(query->test), db_i64(material->measures->suite->id)), &test_id));
	if (!query->test || test_id) {
		TRY(load_matrix(db, query, test_id, material));
		struct side_work filling = { fill_matrix, material->matrix };
		side_work_start(&filling);
		TRY(side_work_finish(&filling, load_profiles(db, query, material)));
		TRY(load_tests(db, material));
	}
	if (query->test && !material->tests.count)
		return error_new(ERR_NOT_FOUND, "neither run has the test %s", query->test);
	return NULL;
}

struct error *comparison_write(struct db *db, const struct comparison_query *query, struct buffer *out)
{
	__attribute__((cleanup(material_clear))) struct material material = { 0 };
	TRY(load_material(db, query, &material));
	size_t spark_metric = 0;
	for (size_t i = 0; i < material.runs.metric_count; i++)
		if (text_equal(material.runs.metrics[i].name, query->spark_metric))
			spark_metric = i;
	SCOPED(run_change) change = runs_compare(&material.runs);
	run_change_write(change, material.heading, query->detail, spark_metric, out);
	return NULL;
}

struct error *comparison_load(struct db *db, const struct comparison_query *query, json_t **out)
{
	AUTO_BUFFER text = { 0 };
	TRY(comparison_write(db, query, &text));
	return json_parse(buffer_bytes(&text), out);
}

struct error *comparison_previous_run(struct db *db, int64_t after, int64_t *before)
{
	static const char sql[] = "SELECT earlier.id FROM run at JOIN LATERAL (SELECT id FROM run"
				  " WHERE machine_id = at.machine_id AND position < at.position"
				  " ORDER BY position DESC, id DESC LIMIT 1) earlier ON true WHERE at.id = $1";
	return db_query_i64(db, sql, DB_ARGS(db_i64(after)), before);
}
