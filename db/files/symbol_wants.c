#include "db/files/symbol_wants.h"

#include <stdio.h>

#include "db/files/artifacts.h"
#include "db/pg/columns.h"

/* Joins each due want with the untried files that could satisfy it. */
/* clang-format off */
#define DUE_WANTS                                                                  \
	" FROM symbol_want want"                                                   \
	" JOIN symbol_file file USING (build_id)"                                  \
	" WHERE file.hash <> ALL (coalesce(want.tried, '{}'))"                     \
	" AND (want.binary_too OR NOT EXISTS ("                                    \
	"  SELECT FROM symbol_file own, LATERAL " RUN_ARTIFACTS("own.hash") " kept" \
	"  WHERE own.build_id = file.build_id AND kept.run_id = want.run_id"       \
	"   AND own.functions >= file.functions AND own.has_lines >= file.has_lines))"
/* clang-format on */

struct error *symbol_wants_update(struct db *db, int64_t run, const struct wants_update *update)
{
	/* A want that remains keeps its ask_at. Otherwise a download and a repair could trigger each other for ever. */
	/* clang-format off */
	static const char sql[] =
		"WITH given AS ("
		"  SELECT " PADDED_ID("id") " AS build_id, min(id) AS recorded, bool_or(whole) AS whole"
		"  FROM unnest($2, $3) AS want(id, whole)"
		"  GROUP BY 1),"
		" offered AS ("
		"  SELECT build_id, array_agg(hash) AS hashes"
		"  FROM symbol_file"
		"  WHERE hash IN " HASHES("$4") " AND hash NOT IN (SELECT hash FROM lost_file)"
		"  GROUP BY 1),"
		" wanted AS (SELECT * FROM given LEFT JOIN offered USING (build_id)),"
		" met AS ("
		"  DELETE FROM symbol_want"
		"  WHERE run_id = $1 AND build_id = ANY ($5) AND build_id NOT IN (SELECT build_id FROM wanted)),"
		" still_wanted AS ("
		"  UPDATE symbol_want old"
		"  SET binary_too = whole, tried = ARRAY(SELECT DISTINCT unnest(old.tried || hashes))"
		"  FROM wanted"
		"  WHERE run_id = $1 AND old.build_id = ANY ($5) AND old.build_id = wanted.build_id)"
		" INSERT INTO symbol_want (run_id, build_id, recorded, binary_too, tried)"
		" SELECT $1, build_id, nullif(recorded, build_id), whole, hashes"
		" FROM wanted"
		" WHERE build_id NOT IN (SELECT build_id FROM symbol_want WHERE run_id = $1)";
	/* clang-format on */
	AUTO_DB_COLUMNS wants = DB_COLUMNS(DB_TEXT, DB_BOOL);
	AUTO_DB_ARRAY tried = db_array_of_hashes(update->tried);
	AUTO_DB_ARRAY resolved_ids = db_array_of_texts(update->resolved_ids);
	vector_for_each(want, &update->wants)
		db_columns_add_row(&wants, DB_ARGS(db_text(want->build_id.text), db_bool(want->binary_too)));
	return db_exec(db, sql,
		       DB_ARGS(db_i64(run), db_column(&wants, 0), db_column(&wants, 1), db_array(&tried),
			       db_array(&resolved_ids)),
		       NULL);
}

struct error *symbol_wants_due(struct db *db, struct strings build_ids, int64_t run, struct id_list *runs)
{
	/* clang-format off */
	static const char sql[] =
		"SELECT want.run_id" DUE_WANTS " AND build_id IN (SELECT " PADDED_ID("id") " FROM unnest($1) AS id)"
		" UNION"
		" SELECT want.run_id" DUE_WANTS " AND want.run_id = $2"
		" ORDER BY 1 DESC";
	/* clang-format on */
	AUTO_DB_ARRAY ids = db_array_of_texts(build_ids);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids), db_i64(run)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(runs, rows_i64(rows, i, 0));
	return NULL;
}

struct error *symbol_wants_waiting_for(struct db *db, struct hashes hashes, struct names *ids)
{
	/* clang-format off */
	static const char sql[] =
		"WITH given(wanted) AS " HASHES("$1")
		" SELECT build_id FROM given JOIN symbol_file ON hash = wanted"
		" UNION"
		" SELECT build_id FROM symbol_want"
		" WHERE run_id IN (SELECT run_id FROM given, LATERAL " RUN_ARTIFACTS("wanted") " kept)";
	/* clang-format on */
	AUTO_DB_ARRAY array = db_array_of_hashes(hashes);
	return query_build_ids(db, sql, DB_ARGS(db_array(&array)), ids);
}

static struct error *find_wanting_tests(struct db *db, int64_t run, struct repair_plan *plan)
{
	static const char sql[] =
		"SELECT DISTINCT test.name, used"
		" FROM profile"
		" JOIN test ON test.id = test_id,"
		" unnest(build_ids) used"
		" WHERE run_id = $1 AND used IS NOT NULL"
		"  AND EXISTS (SELECT FROM unnest(build_ids) due WHERE " PADDED_ID("due") " = ANY ($2))";
	AUTO_DB_ARRAY ids = db_array_of_texts(plan->due_ids.list);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_array(&ids)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		names_add(&plan->tests, rows_text(rows, i, 0));
		names_add(&plan->used_ids, rows_text(rows, i, 1));
	}
	return NULL;
}

struct error *repair_plan_load(struct db *db, int64_t run, struct repair_plan *out)
{
	static const char sql[] = "SELECT build_id, encode(file.hash, 'hex')" DUE_WANTS " AND want.run_id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		names_add(&out->due_ids, rows_text(rows, i, 0));
		sha256_parse(rows_text(rows, i, 1), vector_add(&out->files));
	}
	return out->files.count ? find_wanting_tests(db, run, out) : NULL;
}

void repair_plan_clear(struct repair_plan *plan)
{
	names_clear(&plan->due_ids);
	vector_clear(&plan->files);
	names_clear(&plan->tests);
	names_clear(&plan->used_ids);
}

struct error *symbol_wants_claim(struct db *db, struct symbol_wants *out)
{
	static const char sql[] = "WITH chosen AS ("
				  "  SELECT build_id FROM symbol_want"
				  "  WHERE ask_at <= now()"
				  "  ORDER BY ask_at"
				  "  LIMIT 16),"
				  " due AS ("
				  "  SELECT run_id, build_id FROM symbol_want"
				  "  WHERE build_id IN (SELECT * FROM chosen) AND ask_at <= now()"
				  "  FOR UPDATE SKIP LOCKED),"
				  " asked AS ("
				  "  UPDATE symbol_want want"
				  "  SET ask_at = CASE WHEN run.stored_at > now() - interval '30 days'"
				  "   THEN now() + greatest(now() - run.stored_at, interval '10 minutes') END"
				  "  FROM due"
				  "  JOIN run ON run.id = due.run_id"
				  "  WHERE (want.run_id, want.build_id) = (due.run_id, due.build_id)"
				  "  RETURNING coalesce(recorded, want.build_id) AS recorded, binary_too)"
				  " SELECT recorded, bool_or(binary_too)"
				  " FROM asked"
				  " GROUP BY 1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct symbol_want *want = vector_add(out);
		snprintf(want->build_id.text, sizeof want->build_id.text, "%s", rows_text(rows, i, 0));
		want->binary_too = rows_bool(rows, i, 1);
	}
	return NULL;
}
