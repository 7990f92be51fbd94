#include "db/renames/old_names.h"

#include "base/text.h"
#include "db/pg/db.h"

enum { MOST_LISTED = 5 };

const char *name_map_apply(const struct name_map *map, const char *name)
{
	size_t number;
	if (!name || !map->present.count)
		return name;
	/* As the database spells it. */
	AUTO_FREE char *spelled = text_as_utf8(name);
	return names_find(&map->old, spelled, &number) ? map->present.items[number] : name;
}

/* The first entry for an old name counts. */
static void name_map_add(struct name_map *map, const char *old, const char *present)
{
	if (names_add(&map->old, old) == map->present.count)
		vector_push(&map->present, arena_text(&map->old.arena, present));
}

void name_map_clear(struct name_map *map)
{
	names_clear(&map->old);
	vector_clear(&map->present);
}

struct error *old_names_since_run(struct db *db, int64_t run, struct name_map *out)
{
	static const char sql[] = "SELECT old_name, test.name"
				  " FROM run"
				  " JOIN machine ON machine.id = machine_id"
				  " JOIN test_rename ON renamed_at > stored_at"
				  " JOIN test ON test.id = test_id AND test.suite_id = machine.suite_id"
				  " WHERE run.id = $1"
				  " ORDER BY renamed_at";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		name_map_add(out, rows_text(rows, row, 0), rows_text(rows, row, 1));
	return NULL;
}

struct error *old_name_release(struct db *db, int64_t suite_id, const char *name)
{
	static const char sql[] = "UPDATE test_rename"
				  " SET forwards = false"
				  " FROM test"
				  " WHERE test.id = test_id AND suite_id = $1 AND old_name = $2 AND forwards";
	return db_exec(db, sql, DB_ARGS(db_i64(suite_id), db_text(name)), NULL);
}

/* Clauses between semicolons, of which only the first few are spelled out. */
struct clauses {
	struct buffer text;
	size_t count;
};

static void clauses_clear(struct clauses *clauses)
{
	buffer_clear(&clauses->text);
}

/* Where to write the next clause, or NULL if there are enough. */
static struct buffer *next_clause(struct clauses *clauses)
{
	if (++clauses->count > MOST_LISTED)
		return NULL;
	buffer_add_text(&clauses->text, clauses->count > 1 ? "; " : "");
	return &clauses->text;
}

/* Once the name has a main line again, its sender has been told. */
static struct error *check_machine(struct db *db, int64_t suite_id, const struct run *run, struct clauses *told)
{
	static const char sql[] =
		"SELECT new_name"
		" FROM machine_rename"
		" WHERE suite_id = $1 AND old_name = $2"
		"  AND NOT EXISTS (SELECT FROM machine WHERE suite_id = $1 AND name = $2 AND branch IS NULL)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite_id), db_text(run->machine)), &rows));
	struct buffer *clause = rows_count(rows) ? next_clause(told) : NULL;
	if (clause)
		buffer_printf(clause,
			      "the machine %s was renamed to %s, so this run is not in its history until"
			      " `perfledger rename machine` is run again",
			      run->machine, rows_text(rows, 0, 0));
	return NULL;
}

static struct error *forward_tests(struct db *db, int64_t suite_id, const struct run *run, struct name_map *out,
				   struct clauses *told)
{
	/* Sorted, so that two runs that release the same names cannot deadlock. */
	static const char sql[] = "SELECT old_name, name"
				  " FROM test_rename"
				  " JOIN test ON id = test_id"
				  " WHERE suite_id = $1 AND forwards"
				  " ORDER BY old_name";
	SCOPED(rows) rows = NULL;
	AUTO_NAMES taken = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite_id)), &rows));
	for (size_t i = 0; rows_count(rows) && i < run->tests.count; i++) {
		AUTO_FREE char *spelled = text_as_utf8(run->tests.items[i].name);
		names_add(&taken, spelled);
	}
	for (size_t row = 0; row < rows_count(rows); row++) {
		const char *old = rows_text(rows, row, 0), *present = rows_text(rows, row, 1);
		if (!names_find(&taken, old, NULL))
			continue;
		bool has_both = names_find(&taken, present, NULL);
		if (!has_both) {
			names_add(&taken, present);
			name_map_add(out, old, present);
		} else if (!run->patch.label) {
			TRY(old_name_release(db, suite_id, old));
		}
		struct buffer *clause = next_clause(told);
		if (clause)
			buffer_printf(clause, "the test %s was renamed to %s, %s", old, present,
				      has_both ? "but this run has both, so they are kept apart"
					       : "and is stored under that name");
	}
	return NULL;
}

struct error *old_names_in_run(struct db *db, int64_t suite_id, struct run *run, struct name_map *out,
			       const char **warning)
{
	__attribute__((cleanup(clauses_clear))) struct clauses told = { 0 };
	TRY(check_machine(db, suite_id, run, &told));
	TRY(forward_tests(db, suite_id, run, out, &told));
	if (told.count > MOST_LISTED)
		buffer_printf(&told.text, "; and %zu more renamed tests", told.count - MOST_LISTED);
	*warning = told.count ? arena_text(&run->arena, buffer_text(&told.text)) : NULL;
	return NULL;
}
