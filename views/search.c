#include "views/search.h"

#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "model/functions/name_query.h"
#include "model/identity.h"
#include "views/function_search.h"
#include "views/short_order.h"

#define SPACES " \t\r\n"

static const struct {
	const char *key, *sql;
} searches[] = {
	{ "tests",
	  "SELECT suite.name suite, test.name FROM test JOIN suite ON suite.id = suite_id"
	  " WHERE (test.name ILIKE ALL ($1) OR test.id IN (SELECT test_id FROM test_rename WHERE old_name ILIKE ALL ($1)))"
	  " AND EXISTS (SELECT FROM span_test WHERE test_id = test.id"
	  " AND span_id NOT IN (SELECT span_id FROM patch JOIN run ON run.id = run_id))"
	  " ORDER BY length(test.name), test.name LIMIT $2" },
	{ "machines", "SELECT DISTINCT suite.name suite, machine.name FROM machine JOIN suite ON suite.id = suite_id"
		      " WHERE concat_ws(' ', machine.name, branch) ILIKE ALL ($1) AND " IS_HISTORY(
			      "machine") " ORDER BY machine.name, suite LIMIT $2" },
	{ "revisions",
	  "SELECT suite.name suite, run_order.name \"order\", machine.name machine, max(run.id) run, min(start_time) AS time, branch"
	  " FROM run_order JOIN run ON order_id = run_order.id JOIN machine ON machine.id = machine_id"
	  " JOIN suite ON suite.id = machine.suite_id WHERE run_order.name ILIKE ALL ($1)"
	  " OR run_order.name ~* '^[0-9a-f]{7,}$' AND starts_with(lower($3), lower(run_order.name))"
	  " OR run.id IN (SELECT run_id FROM patch WHERE revision ILIKE ALL ($1))"
	  " GROUP BY suite.id, run_order.id, machine.id"
	  " ORDER BY length(run_order.name), time DESC, machine.name LIMIT $2" },
};

static void add_pattern(struct db_array *patterns, const char *word)
{
	AUTO_BUFFER pattern = { 0 };
	buffer_add_byte(&pattern, '%');
	for (; *word; word++) {
		if (strchr("%_\\", *word))
			buffer_add_byte(&pattern, '\\');
		buffer_add_byte(&pattern, (uint8_t)*word);
	}
	buffer_add_byte(&pattern, '%');
	db_array_add(patterns, db_text(buffer_text(&pattern)));
}

struct error *search_names(struct db *db, const char *text, json_t **out)
{
	AUTO_FREE char *copy = xstrdup(text);
	AUTO_VECTOR struct strings words = { 0 };
	AUTO_DB_ARRAY patterns = { .type = DB_TEXT };
	for (char *rest = copy, *word; (word = strsep(&rest, SPACES));) {
		if (*word) {
			vector_push(&words, word);
			add_pattern(&patterns, word);
		}
	}
	if (words.count == 0 || words.count > SEARCH_MOST_WORDS)
		return error_new(ERR_INPUT, "a search takes 1 to %d words", SEARCH_MOST_WORDS);
	AUTO_JSON found = json_object();
	for (size_t i = 0; i < COUNT_OF(searches); i++) {
		SCOPED(rows) rows = NULL;
		TRY(db_query(db, searches[i].sql,
			     DB_ARGS(db_array(&patterns), db_i64(SEARCH_MOST), db_text(words.items[0])), &rows));
		SCOPED(order_rows) revisions = NULL;
		if (strcmp(searches[i].key, "revisions") == 0)
			TRY(order_rows_new(db, TAKE(rows), 3, 1, &revisions));
		json_put(found, searches[i].key, revisions ? order_rows_json(revisions) : rows_objects(rows));
	}
	json_t *functions = NULL;
	TRY(search_functions(db, words, &functions));
	json_put(found, "functions", functions);
	*out = TAKE(found);
	return NULL;
}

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

struct error *search_function_tests(struct db *db, struct run_ref run, const char *symbol, json_t **out)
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
