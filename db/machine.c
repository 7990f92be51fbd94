#include "db/machine.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/locks.h"

struct error *select_machine_parse(const char *word, enum select_machine *out)
{
	static const char *const words[] = {
		[SELECT_MATCH] = "match", [SELECT_UPDATE] = "update", [SELECT_SPLIT] = "split"
	};
	size_t index = *out;
	if (word && !text_find(word, words, COUNT_OF(words), &index))
		return error_new(ERR_INPUT, "select_machine: must be match, update or split, not '%.100s'", word);
	*out = (enum select_machine)index;
	return NULL;
}

static void field_changes_clear(struct field_changes *changes)
{
	vector_for_each(change, changes)
		json_decref(change->before);
	vector_clear(changes);
}

#define AUTO_FIELD_CHANGES __attribute__((cleanup(field_changes_clear))) struct field_changes

/* The fields that both have, with different values. */
static struct field_changes changed_fields(const json_t *stored, const json_t *given)
{
	struct field_changes changes = { 0 };
	const char *field;
	json_t *value;
	json_object_foreach((json_t *)given, field, value) {
		json_t *before = json_object_get(stored, field);
		if (before && !json_is_null(before) && !json_is_null(value) && !json_equal(before, value))
			vector_push(&changes, { .field = field, .before = json_incref(before), .after = value });
	}
	return changes;
}

bool machine_fields_agree(const json_t *a, const json_t *b)
{
	AUTO_FIELD_CHANGES changes = changed_fields(a, b);
	return !changes.count;
}

static struct error *mismatch(const char *machine, const struct field_change *change)
{
	AUTO_BUFFER before = { 0 };
	AUTO_BUFFER after = { 0 };
	json_write(change->before, &before);
	json_write(change->after, &after);
	return error_new(
		ERR_CONFLICT,
		"the field %s of the machine %s changed from %.200s to %.200s; select_machine update accepts that",
		change->field, machine, buffer_text(&before), buffer_text(&after));
}

static struct error *gone_meanwhile(const char *machine)
{
	return error_new(ERR_CONFLICT, "the machine %s has been deleted or renamed meanwhile", machine);
}

/* Of rows of a machine's id and fields, the first that agrees with the given fields, or else row 0. */
static size_t first_agreeing(const struct rows *machines, const json_t *given)
{
	for (size_t row = 0; row < rows_count(machines); row++) {
		AUTO_JSON fields = rows_json(machines, row, 1);
		if (machine_fields_agree(fields, given))
			return row;
	}
	return 0;
}

static struct error *choose_on_branch(struct db *db, int64_t suite_id, const struct run *run, const char *branch,
				      enum select_machine rule, struct machine_choice *out)
{
	static const char sql[] =
		"SELECT id, fields"
		" FROM machine"
		" WHERE suite_id = $1 AND name = $2 AND branch IS NOT DISTINCT FROM $4 AND ($3 IS NULL OR id = $3)"
		" ORDER BY id DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(suite_id), db_text(run->machine), db_id(run->machine_id), db_text(branch)),
		     &rows));
	if (run->machine_id && !rows_count(rows))
		return gone_meanwhile(run->machine);
	size_t row = first_agreeing(rows, run->machine_fields);
	AUTO_JSON stored = rows_count(rows) ? rows_json(rows, row, 1) : NULL;
	if (rule == SELECT_MATCH)
		TRY(machine_check_fields(run, stored));
	bool is_new = !stored || (rule == SELECT_SPLIT && !machine_fields_agree(stored, run->machine_fields));
	machine_choice_clear(out);
	out->id = is_new ? 0 : rows_i64(rows, row, 0);
	out->fields = is_new ? json_object() : TAKE(stored);
	out->changes = changed_fields(out->fields, run->machine_fields);
	const char *field;
	json_t *value;
	json_object_foreach(run->machine_fields, field, value)
		if (!json_is_null(value))
			json_put(out->fields, field, json_incref(value));
	return NULL;
}

struct error *machine_choose(struct db *db, int64_t suite_id, const struct run *run, enum select_machine rule,
			     struct machine_choice *out)
{
	TRY(choose_on_branch(db, suite_id, run, run->branch, rule, out));
	if (!run->patch.label)
		return NULL;
	/* A patch takes the fields that it leaves out from its base's series, and never from another patch. */
	int64_t patches = out->id;
	TRY(choose_on_branch(db, suite_id, run, run->patch.branch, SELECT_UPDATE, out));
	out->id = patches;
	field_changes_clear(&out->changes);
	return NULL;
}

struct error *machine_check_fields(const struct run *run, const json_t *fields)
{
	AUTO_FIELD_CHANGES changes = changed_fields(fields, run->machine_fields);
	return changes.count ? mismatch(run->machine, &changes.items[0]) : NULL;
}

void machine_choice_clear(struct machine_choice *choice)
{
	json_decref(choice->fields);
	field_changes_clear(&choice->changes);
	*choice = (struct machine_choice){ 0 };
}

struct error *machine_save(struct db *db, int64_t suite_id, const char *name, const char *branch,
			   struct machine_choice *choice)
{
	if (choice->id)
		return db_exec(db, "UPDATE machine SET fields = $2 WHERE id = $1",
			       DB_ARGS(db_i64(choice->id), db_json(choice->fields)), NULL);
	return db_query_i64(
		db, "INSERT INTO machine (suite_id, name, branch, fields) VALUES ($1, $2, $3, $4) RETURNING id",
		DB_ARGS(db_i64(suite_id), db_text(name), db_text(branch), db_json(choice->fields)), &choice->id);
}

struct error *machine_save_changes(struct db *db, const struct machine_choice *choice, int64_t run, double time)
{
	static const char sql[] = "INSERT INTO machine_change (machine_id, run_id, time, field, before, after)"
				  " VALUES ($1, $2, $3, $4, $5, $6)";
	vector_for_each(change, &choice->changes)
		TRY(db_exec(db, sql,
			    DB_ARGS(db_i64(choice->id), db_id(run), db_time(time), db_text(change->field),
				    db_json(change->before), db_json(change->after)),
			    NULL));
	return NULL;
}

struct error *machine_replace_fields(struct db *db, int64_t id, const char *name, json_t *fields)
{
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(lock_machine(db, name));
	TRY(db_query(db, "SELECT fields FROM machine WHERE id = $1 AND name = $2", DB_ARGS(db_i64(id), db_text(name)),
		     &rows));
	if (!rows_count(rows))
		return gone_meanwhile(name);
	AUTO_JSON stored = rows_json(rows, 0, 0);
	AUTO_FIELD_CHANGES changes = changed_fields(stored, fields);
	struct machine_choice choice = { .id = id, .fields = fields, .changes = changes };
	TRY(machine_save(db, 0, name, NULL, &choice));
	TRY(machine_save_changes(db, &choice, 0, clock_now()));
	return db_commit(TAKE(transaction));
}

static struct error *several_namesakes(const char *name, const char *ids)
{
	return error_new(ERR_CONFLICT, "several machines are called %s: use one of the ids %s", name, ids);
}

struct error *machine_find(struct db *db, const char *suite, const char *name, const char *branch, int64_t *id)
{
	static const char sql[] =
		"SELECT min(m.id), count(*), string_agg(m.id::text, ', ' ORDER BY m.id)"
		" FROM machine m"
		" JOIN suite s ON s.id = suite_id"
		" WHERE ($1 IS NULL OR s.name = $1) AND (m.name = $2 OR m.id::text = $2)"
		"  AND " IS_ON_BRANCH("m", "$3") " GROUP BY m.name = $2, branch IS NULL, branch = '" PATCH_BRANCH "'"
						 " ORDER BY coalesce(branch = '" PATCH_BRANCH
						 "', false), m.name = $2 DESC, branch IS NULL DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(suite), db_text(name), db_text(branch)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no machine %s%s%s", name, branch ? " with a branch " : "",
				 branch ?: "");
	if (rows_i64(rows, 0, 1) > 1)
		return several_namesakes(name, rows_text(rows, 0, 2));
	*id = rows_i64(rows, 0, 0);
	return NULL;
}

struct error *machine_find_sibling(struct db *db, int64_t run, const char *branch, int64_t *id)
{
	static const char sql[] = "SELECT other.id, other.fields, run.machine_fields"
				  " FROM run"
				  " JOIN machine own ON own.id = machine_id"
				  " JOIN machine other ON other.suite_id = own.suite_id AND other.name = own.name"
				  " WHERE run.id = $1 AND other.branch IS NOT DISTINCT FROM $2"
				  "  AND EXISTS (SELECT FROM run WHERE machine_id = other.id)"
				  " ORDER BY other.id DESC";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_text(branch)), &rows));
	AUTO_JSON fields = rows_count(rows) ? rows_json(rows, 0, 2) : NULL;
	*id = fields ? rows_i64(rows, first_agreeing(rows, fields), 0) : 0;
	return NULL;
}

struct error *machine_find_whole(struct db *db, const char *suite, const char *name, int64_t *id)
{
	enum { ID, SUITE, MAIN_LINES, MAIN_LINE_IDS, IS_BY_NAME };
	static const char sql[] =
		"SELECT coalesce(min(m.id) FILTER (WHERE branch IS NULL), min(m.id)), s.name,"
		"  count(*) FILTER (WHERE branch IS NULL),"
		"  string_agg(m.id::text, ', ' ORDER BY m.id) FILTER (WHERE branch IS NULL), m.name = $2"
		" FROM machine m"
		" JOIN suite s ON s.id = suite_id"
		" WHERE coalesce(s.name = $1, true) AND (m.name = $2 OR m.id::text = $2)"
		" GROUP BY s.name, m.name"
		" ORDER BY m.name = $2 DESC, s.name";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(suite), db_text(name)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "there is no machine %s%s%s", name, suite ? " in the suite " : "",
				 suite ?: "");
	if (rows_count(rows) > 1 && rows_bool(rows, 1, IS_BY_NAME)) {
		AUTO_BUFFER choices = { 0 };
		for (size_t row = 0; row < rows_count(rows) && rows_bool(rows, row, IS_BY_NAME); row++)
			buffer_printf(&choices, "%s%s (id %" PRId64 ")", row ? ", " : "", rows_text(rows, row, SUITE),
				      rows_i64(rows, row, ID));
		return error_new(ERR_CONFLICT, "several suites have a machine %s: choose one of %s", name,
				 buffer_text(&choices));
	}
	if (rows_i64(rows, 0, MAIN_LINES) > 1)
		return several_namesakes(name, rows_text(rows, 0, MAIN_LINE_IDS));
	*id = rows_i64(rows, 0, ID);
	return NULL;
}

struct error *machine_series(struct db *db, int64_t id, struct rows **out)
{
	static const char sql[] =
		"SELECT other.id, suite.id, suite.name, other.name, other.branch"
		" FROM machine own"
		" JOIN suite ON suite.id = own.suite_id"
		" JOIN machine other ON other.suite_id = own.suite_id AND other.name = own.name"
		" WHERE own.id = $1 AND (other.id = $1 OR NOT EXISTS ("
		"  SELECT FROM machine WHERE suite_id = own.suite_id AND name = own.name AND branch IS NULL AND id <> $1))"
		" ORDER BY other.branch NULLS LAST, other.id";
	return db_query(db, sql, DB_ARGS(db_i64(id)), out);
}
