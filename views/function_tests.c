#include "views/function_tests.h"

#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "model/functions/name_query.h"
#include "model/identity.h"

/* The ids of the function's symbols, in any run. */
static struct error *find_symbols(struct db *db, const char *name, struct db_array *ids)
{
	static const char sql[] =
		"SELECT id, name, source_file FROM symbol WHERE name = $1 OR name = $2 OR identity = $2";
	AUTO_NAME_QUERY query = name_query_of(name);
	AUTO_BUFFER identity = { 0 };
	symbol_identity(query.name, &identity);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(query.name), db_text(buffer_text(&identity))), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		struct profile_symbol symbol = { .name = rows_text(rows, row, 1),
						 .source_file = rows_text(rows, row, 2) };
		if (name_query_fit(&query, &symbol) >= NAME_OF_FUNCTION)
			db_array_add(ids, db_i64(rows_i64(rows, row, 0)));
	}
	return NULL;
}

struct error *function_tests_load(struct db *db, struct run_ref run, const char *symbol, json_t **out)
{
	/* It starts from the run, since a function that every test calls has rows in every span. */
	static const char sql[] =
		"WITH wanted AS MATERIALIZED (SELECT unnest($1) id),"
		" found AS MATERIALIZED ("
		"  SELECT run.id run, item.* FROM run, LATERAL (SELECT * FROM span_symbol WHERE span_id = run.span_id OFFSET 0) item"
		"  WHERE run.id = ANY ($2) AND (symbol_id IN (SELECT id FROM wanted)) IS TRUE),"
		" cost AS ("
		"  SELECT run, found.test_id, ('0' || split_part(binaries, ',', slot))::integer AS binary_position,"
		"   split_part(samples, ',', slot)::numeric AS samples,"
		"   split_part(coalesce(periods, samples), ',', slot)::numeric * coalesce(period_per_sample, 1) AS period,"
		"   max(run) OVER (PARTITION BY found.test_id) last_run"
		"  FROM found, LATERAL (SELECT * FROM symbol_total WHERE run_id = run AND test_id = found.test_id OFFSET 0) total"
		"  WHERE total.block_id = found.block_id AND event = 0 AND (slots >> slot - 1) & 1 <> 0)"
		" SELECT (SELECT name FROM test WHERE id = cost.test_id) AS test, path AS \"binary\", whole.name AS event,"
		"  sum(cost.period)::float8 AS period,"
		"  sum(coalesce(cost.period / nullif(whole.period, 0), cost.samples / nullif(whole.samples, 0))::float8) AS share"
		" FROM cost,"
		" LATERAL (SELECT binaries[binary_position + 1] FROM profile WHERE run_id = run AND test_id = cost.test_id OFFSET 0) p(path),"
		" LATERAL (SELECT * FROM profile_event WHERE run_id = run AND test_id = cost.test_id AND position = 0 OFFSET 0) whole"
		" WHERE run = last_run"
		" GROUP BY cost.test_id, path, whole.name"
		" ORDER BY share DESC NULLS LAST, test";
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(run_ids_add(db, run, &ids));
	AUTO_DB_ARRAY runs = db_array_of_ids(ids.items, ids.count);
	AUTO_DB_ARRAY symbols = { .type = DB_I64 };
	TRY(find_symbols(db, symbol, &symbols));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&symbols), db_array(&runs)), &rows));
	*out = rows_objects(rows);
	for (size_t row = 0; row < rows_count(rows); row++) {
		const char *unit = event_unit(rows_text(rows, row, 2));
		if (unit)
			json_put(json_array_get(*out, row), "unit", json_text(unit));
	}
	return NULL;
}
