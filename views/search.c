#include "views/search.h"

#include "db/machine.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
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
