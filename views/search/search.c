#include "views/search/search.h"

#include "base/text.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "views/search/function_search.h"
#include "views/short_order.h"

/* Each gives ids, with a name by which they are found. */
static const char test_names[] = "SELECT id, name FROM test UNION ALL SELECT test_id, old_name FROM test_rename";
static const char series_names[] = "SELECT id, concat(name, ' (' || branch || ')') FROM machine";
static const char machine_names[] = "SELECT id, name FROM machine";
static const char order_names[] = "SELECT id, name FROM run_order";
static const char patch_revisions[] = "SELECT run_id, revision FROM patch WHERE revision IS NOT NULL";

static struct error *add_matching_ids(struct db *db, const char *names, const char *text, struct db_array *ids)
{
	AUTO_SEARCH_WORDS words = search_words_of(text);
	AUTO_BUFFER folded = { 0 };
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, names, DB_NO_ARGS, &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		const char *name = rows_text(rows, row, 1);
		search_fold((struct bytes){ (const uint8_t *)name, strlen(name) + 1 }, &folded);
		if (search_words_fit(&words, 0, (const char *)folded.data))
			db_array_add(ids, db_i64(rows_i64(rows, row, 0)));
	}
	return NULL;
}

/* A query for the matches of one kind, in order. It takes the ids that matched and the suite. */
struct listing {
	const char *count, *part;
};
#define LISTING(sql) BRACED("SELECT count(*) FROM (" sql ") matches", sql " OFFSET $3 LIMIT $4")

static struct error *list_part(struct db *db, const struct listing *listing, const struct db_array *ids,
			       const struct search_query *query, size_t *count, struct rows **out)
{
	int64_t all;
	TRY(db_query_i64(db, listing->count, DB_ARGS(db_array(ids), db_text(query->suite)), &all));
	*count = (size_t)all;
	return db_query(db, listing->part,
			DB_ARGS(db_array(ids), db_text(query->suite), db_i64(query->offset), db_i64(query->limit)),
			out);
}

static struct error *search_by_name(struct db *db, const char *names, const struct listing *listing,
				    const struct search_query *query, struct search_result *out)
{
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	SCOPED(rows) rows = NULL;
	TRY(add_matching_ids(db, names, query->text, &ids));
	TRY(list_part(db, listing, &ids, query, &out->count, &rows));
	out->list = rows_objects(rows);
	return NULL;
}

/* clang-format off */
static const struct listing test_listing = LISTING(
	"SELECT suite.name suite, test.name"
	" FROM test"
	" JOIN suite ON suite.id = suite_id"
	" WHERE test.id = ANY ($1) AND ($2 IS NULL OR suite.name = $2)"
	"  AND EXISTS (SELECT FROM span_test WHERE test_id = test.id"
	"   AND span_id NOT IN (SELECT span_id FROM patch JOIN run ON run.id = run_id))"
	" ORDER BY length(test.name), test.name, suite");

static const struct listing machine_listing = LISTING(
	"SELECT DISTINCT suite.name suite, machine.name"
	" FROM machine"
	" JOIN suite ON suite.id = suite_id"
	" WHERE machine.id = ANY ($1) AND ($2 IS NULL OR suite.name = $2) AND " IS_HISTORY("machine")
	" ORDER BY machine.name, suite");

/* The shortest names come first, since they fit most closely. */
static const struct listing revision_listing = LISTING(
	"SELECT suite.name suite, run_order.name \"order\", machine.name machine, max(run.id) run,"
	"  min(start_time) AS time, branch"
	" FROM run"
	" JOIN run_order ON run_order.id = order_id"
	" JOIN machine ON machine.id = machine_id"
	" JOIN suite ON suite.id = machine.suite_id"
	" WHERE run.id = ANY ($1) AND ($2 IS NULL OR suite.name = $2)"
	" GROUP BY suite.id, run_order.id, machine.id"
	" ORDER BY length(run_order.name), max(min(start_time)) OVER (PARTITION BY run_order.name) DESC,"
	"  run_order.name, machine.name, suite, branch NULLS FIRST, machine.id");
/* clang-format on */

/* The parts of what a run is called. An empty machine and a NULL branch mean any. */
struct run_name {
	const char *machine, *branch, *order;
};

/* The order may also be "latest", or more digits of a hash than were stored. */
static struct error *add_runs(struct db *db, struct run_name name, struct db_array *runs)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT run.id"
		" FROM machine"
		" JOIN run ON machine_id = machine.id"
		" WHERE machine.id = ANY ($1) AND " IS_ON_BRANCH("machine", "$2")
		"  AND (order_id = ANY ($3)"
		"   OR order_id IN (SELECT id FROM run_order WHERE starts_with(lower($4), lower(name)) AND name ~* '^[0-9a-f]{7,}$')"
		"   OR lower($4) = 'latest' AND " IS_HISTORY("machine")
		"    AND position = (SELECT max(position) FROM run own WHERE own.machine_id = machine.id))";
	/* clang-format on */
	AUTO_DB_ARRAY machines = { .type = DB_I64 };
	AUTO_DB_ARRAY orders = { .type = DB_I64 };
	SCOPED(rows) rows = NULL;
	TRY(add_matching_ids(db, machine_names, name.machine, &machines));
	TRY(add_matching_ids(db, order_names, name.order, &orders));
	TRY(db_query(db, sql,
		     DB_ARGS(db_array(&machines), db_text(name.branch), db_array(&orders), db_text(name.order)),
		     &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		db_array_add(runs, db_i64(rows_i64(rows, row, 0)));
	return NULL;
}

/* For MACHINE@ORDER, MACHINE@BRANCH/ORDER and @ID, with or without spaces around the @. */
static struct error *add_named_runs(struct db *db, const char *text, struct db_array *runs)
{
	AUTO_FREE char *machine = xstrdup(text);
	char *order = strrchr(machine, '@');
	if (!order)
		return NULL;
	*order++ = '\0';
	order += strspn(order, " ");
	int64_t id;
	if (!*machine && text_to_i64(order, &id)) {
		db_array_add(runs, db_i64(id));
		return NULL;
	}
	TRY(add_runs(db, (struct run_name){ .machine = machine, .order = order }, runs));
	char *slash = strrchr(order, '/');
	if (!slash)
		return NULL;
	*slash = '\0';
	return add_runs(db, (struct run_name){ .machine = machine, .branch = order, .order = slash + 1 }, runs);
}

static struct error *search_revisions(struct db *db, const struct search_query *query, struct search_result *out)
{
	enum { ORDER = 1, RUN = 3 };
	AUTO_DB_ARRAY runs = { .type = DB_I64 };
	SCOPED(rows) rows = NULL;
	SCOPED(order_rows) revisions = NULL;
	TRY(add_runs(db, (struct run_name){ .machine = "", .order = query->text }, &runs));
	TRY(add_matching_ids(db, patch_revisions, query->text, &runs));
	TRY(add_named_runs(db, query->text, &runs));
	TRY(list_part(db, &revision_listing, &runs, query, &out->count, &rows));
	TRY(order_rows_new(db, TAKE(rows), RUN, ORDER, &revisions));
	out->list = order_rows_json(revisions);
	return NULL;
}

static void put_result(json_t *found, const char *kind, struct search_result result)
{
	json_put(found, kind, result.list);
	json_put(json_object_get(found, "counts"), kind, json_u64(result.count));
}

struct error *search_names(struct db *db, const struct search_query *query, json_t **out)
{
	AUTO_SEARCH_WORDS words = search_words_of(query->text);
	if (words.list.count == 0 || words.list.count > SEARCH_MOST_WORDS)
		return error_new(ERR_INPUT, "a search takes 1 to %d words", SEARCH_MOST_WORDS);
	AUTO_JSON found = json_pack("{s{}}", "counts");
	SCOPED(transaction) snapshot = NULL;
	struct search_result result;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(search_by_name(db, test_names, &test_listing, query, &result));
	put_result(found, "tests", result);
	TRY(search_by_name(db, series_names, &machine_listing, query, &result));
	put_result(found, "machines", result);
	TRY(search_revisions(db, query, &result));
	put_result(found, "revisions", result);
	TRY(search_functions(db, query, &words, &result));
	put_result(found, "functions", result);
	*out = TAKE(found);
	return NULL;
}
