#include "db/machine.h"

#include "base/text.h"
#include "db/analysis/analysis.h"
#include "db/locks.h"
#include "db/mutes.h"
#include "db/pg/db.h"
#include "db/regressions.h"
#include "db/runs/order.h"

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
		return error_new(ERR_CONFLICT, "the machine %s has been deleted or renamed meanwhile", run->machine);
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
			    DB_ARGS(db_i64(choice->id), db_i64(run), db_time(time), db_text(change->field),
				    db_json(change->before), db_json(change->after)),
			    NULL));
	return NULL;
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
		return error_new(ERR_CONFLICT, "several machines are called %s: use one of the ids %s", name,
				 rows_text(rows, 0, 2));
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

struct error *machine_rename(struct db *db, int64_t id, const char *name)
{
	static const char sql[] =
		"UPDATE machine m"
		" SET name = $2"
		" WHERE id = $1"
		"  AND NOT EXISTS (SELECT FROM machine WHERE name = $2 AND suite_id = m.suite_id AND id <> $1)";
	SCOPED(transaction) transaction = NULL;
	uint64_t changed;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(db_exec(db, sql, DB_ARGS(db_i64(id), db_text(name)), &changed));
	return changed ? db_commit(TAKE(transaction)) : error_new(ERR_CONFLICT, "a machine is already called %s", name);
}

/* All runs of the machine `id`, which may be 0, and those in `runs`. */
static struct error *move_runs(struct db *db, int64_t id, const struct db_array *runs, int64_t into)
{
	static const char orders[] = "SELECT machine_id, order_id, name, min(order_time), array_agg(run.id)"
				     " FROM run"
				     " JOIN run_order o ON o.id = order_id"
				     " WHERE (machine_id = $1 OR run.id = ANY ($2)) AND machine_id <> $3"
				     " GROUP BY 1, 2, 3"
				     " ORDER BY 1, min(position)";
	static const char move[] = "UPDATE run"
				   " SET machine_id = $2, position = $3"
				   " WHERE id = ANY ($1)";
	/* A step that is confirmed or triaged moves with its runs. */
	static const char move_steps[] = "UPDATE step"
					 " SET machine_id = $2"
					 " WHERE machine_id = $1 AND order_id = $3 AND " STEP_IS_KEPT
					 "  AND NOT EXISTS (SELECT FROM run WHERE machine_id = $1 AND order_id = $3)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, orders, DB_ARGS(db_i64(id), db_array(runs), db_i64(into)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		int64_t from = rows_i64(rows, i, 0), order = rows_i64(rows, i, 1), position;
		AUTO_DB_ARRAY moving = { .type = DB_I64 };
		for (struct items ids = rows_items(rows, i, 4); ids.left;)
			db_array_add(&moving, db_i64(items_i64(&ids)));
		TRY(analysis_queue(db, from, order));
		TRY(order_assign_position(db, into, rows_text(rows, i, 2), rows_double(rows, i, 3), &position));
		TRY(db_exec(db, move, DB_ARGS(db_array(&moving), db_i64(into), db_i64(position)), NULL));
		TRY(db_exec(db, move_steps, DB_ARGS(db_i64(from), db_i64(into), db_i64(order)), NULL));
		TRY(analysis_queue(db, into, order));
	}
	return NULL;
}

struct error *machine_take_runs(struct db *db, int64_t id, const int64_t *runs, size_t count)
{
	AUTO_DB_ARRAY ids = db_array_of_ids(runs, count);
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(move_runs(db, 0, &ids, id));
	return db_commit(TAKE(transaction));
}

struct error *machine_merge(struct db *db, int64_t id, int64_t into)
{
	static const char move_rest[] =
		"WITH history AS (UPDATE machine_change SET machine_id = $2 WHERE machine_id = $1),"
		" pairings AS (UPDATE lnt_machine SET machine_id = $2 WHERE machine_id = $1)"
		" UPDATE step SET machine_id = $2 WHERE machine_id = $1 AND " STEP_IS_KEPT;
	SCOPED(transaction) transaction = NULL;
	int64_t fits;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_moving(db));
	TRY(db_query_i64(db, "SELECT count(*) = 2 AND count(DISTINCT suite_id) = 1 FROM machine WHERE id IN ($1, $2)",
			 DB_ARGS(db_i64(id), db_i64(into)), &fits));
	if (!fits)
		return error_new(ERR_INPUT, "a machine can only be merged into another of its suite");
	TRY(move_runs(db, id, &(struct db_array){ .type = DB_I64 }, into));
	TRY(db_exec(db, move_rest, DB_ARGS(db_i64(id), db_i64(into)), NULL));
	TRY(mutes_follow_merge(db, id, into));
	TRY(db_exec(db, "DELETE FROM machine WHERE id = $1", DB_ARGS(db_i64(id)), NULL));
	return db_commit(TAKE(transaction));
}
