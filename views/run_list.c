#include "views/run_list.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "views/short_order.h"

static struct run_summary read_run(const struct rows *rows, size_t row, bool with_fields)
{
	return (struct run_summary){
		.id = rows_i64(rows, row, 0),
		.suite = rows_text(rows, row, 1),
		.machine = rows_text(rows, row, 2),
		.machine_id = rows_i64(rows, row, 3),
		.order = rows_text(rows, row, 4),
		.order_id = rows_i64(rows, row, 5),
		.start_time = rows_double(rows, row, 6),
		.end_time = rows_double(rows, row, 7),
		.tests = rows_i64(rows, row, 8),
		.profiles = rows_i64(rows, row, 9),
		.failed_profiles = rows_i64(rows, row, 10),
		.fields = with_fields ? rows_json(rows, row, 11) : NULL,
		.machine_fields = with_fields ? rows_json(rows, row, 12) : NULL,
		.branch = rows_text(rows, row, 13),
		.patch = { .label = rows_text(rows, row, 14),
			   .revision = rows_text(rows, row, 15),
			   .branch = rows_text(rows, row, 16),
			   .against = rows_text(rows, row, 17) },
	};
}

static struct error *pool_runs(struct db *db, struct run_summary *run)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT pool.* FROM run, " POOL_OF("run") " pool WHERE run.id = $1", DB_ARGS(db_i64(run->id)),
		     &rows));
	if (!rows_count(rows))
		return no_such_run(run->id);
	for (struct items ids = rows_items(rows, 0, 0); ids.left;)
		vector_push(&run->runs, items_i64(&ids));
	run->start_time = rows_double(rows, 0, 1);
	run->end_time = rows_double(rows, 0, 2);
	run->tests = rows_i64(rows, 0, 3);
	run->profiles = rows_i64(rows, 0, 4);
	run->failed_profiles = rows_i64(rows, 0, 5);
	return NULL;
}

struct error *run_list_load(struct db *db, const struct run_list_query *query, struct run_list **out)
{
	static const char sql[] =
		"SELECT r.id, s.name, m.name, machine_id, r.name, order_id, start_time, end_time, tests, profiles,"
		"  failed_profiles, CASE WHEN $7 THEN r.fields END, CASE WHEN $7 THEN r.machine_fields END,"
		"  m.branch, label, revision, patch.branch, against"
		" FROM machine m"
		" JOIN suite s ON s.id = m.suite_id,"
		" LATERAL (SELECT run.*, o.name"
		"  FROM run"
		"  JOIN run_order o ON o.id = order_id"
		"  WHERE machine_id = m.id AND ($1 IS NULL OR run.id = $1) AND ($5 IS NULL OR run.id = ANY($8))"
		"  ORDER BY position DESC, run.id DESC"
		"  LIMIT $6) r"
		" LEFT JOIN patch ON run_id = r.id"
		" WHERE ($2 IS NULL OR m.id = $2) AND ($3 IS NULL OR s.name = $3) AND ($4 IS NULL OR m.name = $4)"
		"  AND " IS_ON_BRANCH("m", "$9") " AND (" IS_HISTORY(
			"m") " OR num_nonnulls($1, $2, $9) > 0)"
			     " ORDER BY s.name, m.name, m.branch NULLS FIRST, m.id, position, r.id";
	const struct order_filter filter = {
		.order = query->order,
		.machine_id = query->machine_id,
		.suite = query->suite,
		.machine = query->machine,
	};
	AUTO_DB_ARRAY at_order = { .type = DB_I64 };
	TRY(order_find_runs(db, &filter, &at_order));
	SCOPED(run_list) list = NEW(struct run_list);
	TRY(db_query(db, sql,
		     DB_ARGS(db_id(query->id), db_id(query->machine_id), db_text(query->suite), db_text(query->machine),
			     db_text(query->order), db_id(query->last), db_bool(query->with_fields),
			     db_array(&at_order), db_text(query->branch)),
		     &list->rows));
	AUTO_ORDER_CACHE orders = { 0 };
	for (size_t row = 0; row < rows_count(list->rows); row++) {
		struct run_summary *run = vector_add(&list->runs);
		*run = read_run(list->rows, row, query->with_fields);
		TRY(order_shorten(db, &orders, run->id, run->order, &run->short_order));
	}
	if (query->id && !list->runs.count)
		return no_such_run(query->id);
	if (query->pooled)
		TRY(pool_runs(db, list->runs.items));
	*out = TAKE(list);
	return NULL;
}

void run_list_free(struct run_list *list)
{
	if (!list)
		return;
	vector_for_each(run, &list->runs) {
		vector_clear(&run->runs);
		json_decref(run->fields);
		json_decref(run->machine_fields);
	}
	vector_clear(&list->runs);
	rows_free(list->rows);
	free(list);
}

static json_t *patch_json(const struct run_summary *run)
{
	const struct patch *patch = &run->patch;
	return json_pack("{so sb so so so}", "label", json_text(patch->label), "replaced",
			 text_ends_with(run->order, REPLACED_PUSH), "revision", json_text(patch->revision), "branch",
			 json_text(patch->branch), "against", json_text(patch->against));
}

static json_t *runs_json(const struct run_summary *run)
{
	json_t *ids = json_array();
	vector_for_each(id, &run->runs)
		json_push(ids, json_integer(*id));
	return ids;
}

json_t *run_summary_json(const struct run_summary *run)
{
	json_t *object = json_object();
	json_put(object, "id", json_integer(run->id));
	json_put(object, "suite", json_text(run->suite));
	json_put(object, "machine", json_text(run->machine));
	json_put(object, "machine_id", json_integer(run->machine_id));
	json_put(object, "branch", json_text(run->branch));
	json_put(object, "order", json_text(run->order));
	json_put(object, "order_id", json_integer(run->order_id));
	json_put(object, "start_time", json_text(clock_format(run->start_time).text));
	json_put(object, "end_time", json_text(clock_format(run->end_time).text));
	json_put(object, "tests", json_integer(run->tests));
	json_put(object, "profiles", json_integer(run->profiles));
	json_put(object, "failed_profiles", json_integer(run->failed_profiles));
	if (run->runs.count)
		json_put(object, "runs", runs_json(run));
	if (run->patch.label)
		json_put(object, "patch", patch_json(run));
	if (run->fields) {
		json_put(object, "fields", json_incref(run->fields));
		json_put(object, "machine_fields", json_incref(run->machine_fields));
	}
	short_order_put(object, "short_order", &run->short_order);
	return object;
}

json_t *run_list_json(const struct run_list *list)
{
	json_t *array = json_array();
	vector_for_each(run, &list->runs)
		json_push(array, run_summary_json(run));
	return array;
}
