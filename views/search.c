#include "views/search.h"

#include "db/pg/db.h"
#include "model/identity.h"
#include "views/short_order.h"

#define SPACES " \t\r\n"

/* The first event's totals of the symbols in the CTE `wanted`, within the runs in the CTE `chosen`. */
#define HOT_PLACES                                                                                         \
	" FROM chosen JOIN profile ON profile.run_id = chosen.id,"                                         \
	" LATERAL (SELECT * FROM symbol_total WHERE profile_id = profile.id AND event = 0 OFFSET 0) total" \
	" JOIN wanted ON wanted.id = total.symbol_id,"                                                     \
	" LATERAL (SELECT * FROM profile_event WHERE profile_id = profile.id AND position = 0 OFFSET 0) whole"
#define SHARE \
	"coalesce(total.period / nullif(whole.period, 0), total.samples::numeric / nullif(whole.samples, 0))::float8"

static const struct {
	const char *key, *sql;
} searches[] = {
	{ "tests", "SELECT suite.name suite, test.name FROM test JOIN suite ON suite.id = suite_id"
		   " WHERE test.name ILIKE ALL ($1) ORDER BY length(test.name), test.name LIMIT $2" },
	{ "machines", "SELECT DISTINCT suite.name suite, machine.name FROM machine JOIN suite ON suite.id = suite_id"
		      " WHERE machine.name ILIKE ALL ($1) ORDER BY machine.name, suite LIMIT $2" },
	{ "revisions",
	  "SELECT suite.name suite, run_order.name \"order\", machine.name machine, run.id run, start_time AS time"
	  " FROM run_order JOIN run ON order_id = run_order.id JOIN machine ON machine.id = machine_id"
	  " JOIN suite ON suite.id = machine.suite_id WHERE run_order.name ILIKE ALL ($1)"
	  " ORDER BY length(run_order.name), start_time DESC, machine.name LIMIT $2" },
	{ "functions",
	  "WITH wanted AS MATERIALIZED (SELECT * FROM symbol WHERE name ILIKE ALL ($1)),"
	  " chosen AS MATERIALIZED (SELECT latest.id, machine.name machine FROM machine, LATERAL (SELECT id FROM run"
	  "  WHERE machine_id = machine.id AND profiles > 0 ORDER BY position DESC, id DESC LIMIT 1) latest"
	  "  WHERE EXISTS (SELECT FROM wanted)),"
	  " hot AS MATERIALIZED (SELECT symbol_id, path_id, run_id, test_id, " SHARE " AS share" HOT_PLACES "),"
	  /* A short word matches millions of totals, so only those of the names that will be shown are sorted. */
	  " peak AS (SELECT symbol_id, max(share) AS share FROM hot GROUP BY symbol_id),"
	  " top AS (SELECT name, array_agg(id) ids FROM peak JOIN wanted ON id = symbol_id"
	  "  GROUP BY name ORDER BY max(share) DESC NULLS LAST, name LIMIT $2),"
	  " shown AS MATERIALIZED (SELECT (SELECT name FROM symbol WHERE id = symbol_id) AS name, hot.* FROM hot"
	  "  WHERE symbol_id IN (SELECT unnest(ids) FROM top)),"
	  " best AS (SELECT DISTINCT ON (name) shown.*, machine FROM shown JOIN chosen ON chosen.id = run_id"
	  "  ORDER BY name, share DESC NULLS LAST, run_id DESC),"
	  " counted AS (SELECT name, count(DISTINCT test_id) tests FROM shown GROUP BY name)"
	  " SELECT name, (SELECT path FROM binary_path WHERE id = path_id) \"binary\", machine, run_id run,"
	  "  (SELECT name FROM test WHERE id = test_id) test, share, tests"
	  " FROM best JOIN counted USING (name)"
	  " ORDER BY share DESC NULLS LAST, name LIMIT $2" },
};

static void add_pattern(struct db_array *patterns, const char *word, size_t length)
{
	AUTO_BUFFER pattern = { 0 };
	buffer_add_byte(&pattern, '%');
	for (size_t i = 0; i < length; i++) {
		if (strchr("%_\\", word[i]))
			buffer_add_byte(&pattern, '\\');
		buffer_add_byte(&pattern, (uint8_t)word[i]);
	}
	buffer_add_byte(&pattern, '%');
	db_array_add(patterns, db_text(buffer_text(&pattern)));
}

struct error *search_names(struct db *db, const char *words, json_t **out)
{
	AUTO_DB_ARRAY patterns = { .type = DB_TEXT };
	for (words += strspn(words, SPACES); *words; words += strspn(words, SPACES)) {
		size_t length = strcspn(words, SPACES);
		add_pattern(&patterns, words, length);
		words += length;
	}
	if (patterns.count == 0 || patterns.count > SEARCH_MOST_WORDS)
		return error_new(ERR_INPUT, "a search takes 1 to %d words", SEARCH_MOST_WORDS);

	AUTO_JSON found = json_object();
	for (size_t i = 0; i < COUNT_OF(searches); i++) {
		SCOPED(rows) rows = NULL;
		TRY(db_query(db, searches[i].sql, DB_ARGS(db_array(&patterns), db_i64(SEARCH_MOST)), &rows));
		json_t *list = NULL;
		if (strcmp(searches[i].key, "revisions") == 0)
			TRY(short_order_rows(db, rows, 3, 1, &list));
		json_put(found, searches[i].key, list ?: rows_objects(rows));
	}
	*out = TAKE(found);
	return NULL;
}

/* A name starts with its identity, which drops only endings. */
static struct error *find_namesakes(struct db *db, const char *symbol, struct db_array *ids)
{
	AUTO_BUFFER wanted = { 0 };
	SCOPED(rows) rows = NULL;
	symbol_identity(symbol, &wanted);
	TRY(db_query(db, "SELECT id, name FROM symbol WHERE name = $1 OR starts_with(name, $2)",
		     DB_ARGS(db_text(symbol), db_text(buffer_text(&wanted))), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		AUTO_BUFFER identity = { 0 };
		symbol_identity(rows_text(rows, row, 1), &identity);
		if (strcmp(buffer_text(&identity), buffer_text(&wanted)) == 0)
			db_array_add(ids, db_i64(rows_i64(rows, row, 0)));
	}
	return NULL;
}

struct error *search_function_tests(struct db *db, int64_t run, const char *symbol, json_t **out)
{
	static const char sql[] =
		"WITH wanted AS MATERIALIZED (SELECT * FROM symbol WHERE id = ANY($1)), chosen AS (SELECT $2 id)"
		" SELECT (SELECT name FROM test WHERE id = test_id) test,"
		"  (SELECT path FROM binary_path WHERE id = path_id) \"binary\", whole.name AS event,"
		"  sum(total.period)::float8 period, sum(" SHARE ") AS share" HOT_PLACES
		" GROUP BY test_id, path_id, whole.name ORDER BY share DESC NULLS LAST, test";
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	SCOPED(rows) rows = NULL;
	TRY(find_namesakes(db, symbol, &ids));
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids), db_i64(run)), &rows));
	*out = rows_objects(rows);
	for (size_t row = 0; row < rows_count(rows); row++) {
		const char *unit = event_unit(rows_text(rows, row, 2));
		if (unit)
			json_put(json_array_get(*out, row), "unit", json_text(unit));
	}
	return NULL;
}
