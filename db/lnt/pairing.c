#include "db/lnt/pairing.h"

#include "db/locks.h"
#include "db/machine.h"
#include "db/pg/columns.h"
#include "db/renames/machine_rename.h"

void lnt_namesakes_clear(struct lnt_namesakes *namesakes)
{
	vector_for_each(machine, &namesakes->machines) {
		json_decref(machine->fields);
		vector_clear(&machine->runs);
	}
	vector_clear(&namesakes->machines);
	arena_clear(&namesakes->arena);
}

bool lnt_fields_match_namesake(const struct lnt_namesakes *namesakes, const struct lnt_remote_machine *machine,
			       const json_t *fields)
{
	if (machine_fields_agree(fields, machine->fields))
		return false;
	vector_for_each(other, &namesakes->machines)
		if ((!other->local_id || other->local_id != machine->local_id) &&
		    machine_fields_agree(fields, other->fields))
			return true;
	return false;
}

struct error *lnt_pairing_keep_only(struct db *db, const char *source, const int64_t *listed, size_t count)
{
	static const char sql[] = "DELETE FROM lnt_machine"
				  " WHERE source = $1 AND remote_machine <> ALL ($2)";
	AUTO_DB_ARRAY ids = db_array_of_ids(listed, count);
	return db_exec(db, sql, DB_ARGS(db_text(source), db_array(&ids)), NULL);
}

static struct error *begin_pairing(struct db *db, const struct lnt_namesakes *namesakes, struct transaction **out)
{
	SCOPED(transaction) transaction = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(lock_machine(db, namesakes->name));
	*out = TAKE(transaction);
	return NULL;
}

/* A pairing under another name is ignored, since LNT may have given the id to a new machine. The runs then decide. */
static struct error *load_pairing(struct db *db, struct lnt_namesakes *namesakes, struct lnt_remote_machine *machine)
{
	static const char sql[] = "SELECT id, name"
				  " FROM lnt_machine"
				  " JOIN machine ON id = machine_id"
				  " WHERE source = $1 AND remote_machine = $2 AND remote_name = $3";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(namesakes->source), db_i64(machine->id), db_text(namesakes->name)),
		     &rows));
	if (rows_count(rows)) {
		machine->local_id = rows_i64(rows, 0, 0);
		machine->local_name = arena_text(&namesakes->arena, rows_text(rows, 0, 1));
	}
	return NULL;
}

/* The machine here follows a renaming in LNT, unless it has been given a name of its own or the new one is taken. */
static struct error *save_pairing(struct db *db, struct lnt_namesakes *namesakes, struct lnt_remote_machine *machine,
				  int64_t local_id)
{
	static const char has_remote_name[] = "SELECT name = remote_name AND name <> $3"
					      " FROM lnt_machine"
					      " JOIN machine ON id = machine_id"
					      " WHERE source = $1 AND remote_machine = $2 AND machine_id = $4";
	static const char save[] = "INSERT INTO lnt_machine (source, remote_machine, remote_name, machine_id)"
				   " VALUES ($1, $2, $3, $4)"
				   " ON CONFLICT (source, remote_machine) DO UPDATE"
				   " SET remote_name = $3, machine_id = $4"
				   " RETURNING (SELECT name FROM machine WHERE id = $4)";
	struct db_args pairing =
		DB_ARGS(db_text(namesakes->source), db_i64(machine->id), db_text(namesakes->name), db_i64(local_id));
	int64_t follows;
	TRY(db_query_i64(db, has_remote_name, pairing, &follows));
	if (follows)
		TRY(machine_rename_if_free(db, local_id, namesakes->name));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, save, pairing, &rows));
	machine->local_id = local_id;
	machine->local_name = arena_text(&namesakes->arena, rows_text(rows, 0, 0));
	return NULL;
}

/* A machine here that one of LNT's could be. */
struct candidate {
	struct lnt_remote_machine *machine;
	int64_t local_id;
	int64_t copies; /* How many of its runs are there. */
	bool fields_agree;
};

struct candidates VECTOR_OF(struct candidate);

static struct error *add_candidates(struct db *db, const struct lnt_namesakes *namesakes,
				    struct lnt_remote_machine *machine, struct candidates *out)
{
	static const char sql[] =
		"WITH held AS ("
		"  SELECT machine_id, count(*) AS copies"
		"  FROM unnest($4, $5) AS listed (remote_run, fingerprint)"
		"  JOIN lnt_copy USING (remote_run, fingerprint)"
		"  JOIN run ON run.id = run_id"
		"  WHERE source = $1"
		"  GROUP BY machine_id)"
		" SELECT id, copies, fields,"
		"  (SELECT machine_fields FROM run WHERE machine_id = machine.id ORDER BY position LIMIT 1)"
		" FROM machine"
		" LEFT JOIN held ON machine_id = id"
		" WHERE suite_id = $2 AND (copies > 0"
		"  OR name = $3 AND branch IS NULL AND id NOT IN (SELECT machine_id FROM lnt_machine WHERE source = $1))";
	AUTO_DB_COLUMNS listed = DB_COLUMNS(DB_I64, DB_TEXT);
	vector_for_each(run, &machine->runs)
		db_columns_add_row(&listed, DB_ARGS(db_i64(run->copy.remote_run), db_text(run->copy.fingerprint)));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(namesakes->source), db_i64(namesakes->suite_id), db_text(namesakes->name),
			     db_column(&listed, 0), db_column(&listed, 1)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		AUTO_JSON fields = rows_json(rows, i, 2);
		AUTO_JSON first_fields = rows_json(rows, i, 3);
		bool alone = namesakes->machines.count == 1;
		bool first_run_agrees =
			!alone && json_is_object(first_fields) && machine_fields_agree(first_fields, machine->fields);
		struct candidate candidate = {
			.machine = machine,
			.local_id = rows_i64(rows, i, 0),
			.copies = rows_i64(rows, i, 1),
			.fields_agree = first_run_agrees || machine_fields_agree(fields, machine->fields),
		};
		/* Where LNT has one machine of the name, other fields mean that it has changed. */
		if (candidate.copies || candidate.fields_agree || alone)
			vector_push(out, candidate);
	}
	return NULL;
}

/* The likeliest first. The oldest namesake keeps a shared machine, since a bare name means the one with the last id. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int by_copies = COMPARE(b->copies > 0, a->copies > 0);
	int by_fields = COMPARE(b->copies || b->fields_agree, a->copies || a->fields_agree);
	int by_age = COMPARE(a->machine->id, b->machine->id);
	return by_copies ?: by_fields ?: by_age ?: COMPARE(b->copies, a->copies) ?: COMPARE(b->local_id, a->local_id);
}

static bool is_paired(const struct lnt_namesakes *namesakes, int64_t local_id)
{
	vector_for_each(machine, &namesakes->machines)
		if (machine->local_id == local_id)
			return true;
	return false;
}

/* Whether the candidate holds copies from this machine and from a namesake. */
static bool is_mixed(struct candidates candidates, const struct candidate *candidate)
{
	vector_for_each(other, &candidates)
		if (other != candidate && other->local_id == candidate->local_id && other->copies && candidate->copies)
			return true;
	return false;
}

static struct error *reset_fields(struct db *db, const struct lnt_namesakes *namesakes,
				  const struct lnt_remote_machine *machine)
{
	struct machine_choice own = { .id = machine->local_id, .fields = machine->fields };
	return machine_save(db, namesakes->suite_id, namesakes->name, NULL, &own);
}

/*
 * Runs of namesakes that were copied to one machine have each other's fields, and false changes of fields. Undoes both.
 */
static struct error *separate_fields(struct db *db, const struct lnt_namesakes *namesakes,
				     const struct candidate *mixed)
{
	static const char of_runs[] =
		"WITH copy AS (SELECT run_id FROM lnt_copy WHERE source = $1 AND remote_run = ANY ($2)),"
		" history AS (DELETE FROM machine_change WHERE machine_id = $3 AND run_id IN (TABLE copy))"
		" UPDATE run"
		" SET machine_fields = (SELECT coalesce(json_object_agg(key, value), '{}')"
		"  FROM json_each(machine_fields)"
		"  WHERE key IN (SELECT json_object_keys($4::json)))"
		" WHERE machine_id = $3 AND id IN (TABLE copy)";
	const struct lnt_remote_machine *machine = mixed->machine;
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	vector_for_each(run, &machine->runs)
		db_array_add(&ids, db_i64(run->copy.remote_run));
	TRY(db_exec(
		db, of_runs,
		DB_ARGS(db_text(namesakes->source), db_array(&ids), db_i64(mixed->local_id), db_json(machine->fields)),
		NULL));
	return machine->local_id == mixed->local_id ? reset_fields(db, namesakes, machine) : NULL;
}

/*
 * When a bot that submits to both servers changes its fields, LNT splits off a new machine, while here the old machine
 * gets the new fields. This gives the old one its own back.
 */
static struct error *restore_own_fields(struct db *db, const struct lnt_namesakes *namesakes,
					const struct lnt_remote_machine *machine)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT fields FROM machine WHERE id = $1", DB_ARGS(db_i64(machine->local_id)), &rows));
	AUTO_JSON fields = rows_count(rows) ? rows_json(rows, 0, 0) : NULL;
	return lnt_fields_match_namesake(namesakes, machine, fields) ? reset_fields(db, namesakes, machine) : NULL;
}

struct error *lnt_pairing_find(struct db *db, struct lnt_namesakes *namesakes)
{
	SCOPED(transaction) transaction = NULL;
	AUTO_VECTOR struct candidates candidates = { 0 };
	TRY(begin_pairing(db, namesakes, &transaction));
	vector_for_each(machine, &namesakes->machines) {
		TRY(load_pairing(db, namesakes, machine));
		if (!machine->local_id)
			TRY(add_candidates(db, namesakes, machine, &candidates));
	}
	vector_sort(&candidates, compare_candidates);
	vector_for_each(candidate, &candidates) {
		if (!candidate->machine->local_id && !is_paired(namesakes, candidate->local_id))
			TRY(save_pairing(db, namesakes, candidate->machine, candidate->local_id));
		if (is_mixed(candidates, candidate))
			TRY(separate_fields(db, namesakes, candidate));
	}
	vector_for_each(machine, &namesakes->machines)
		TRY(restore_own_fields(db, namesakes, machine));
	return db_commit(TAKE(transaction));
}

struct error *lnt_pairing_create(struct db *db, struct lnt_namesakes *namesakes, struct lnt_remote_machine *machine)
{
	if (machine->local_id)
		return NULL;
	SCOPED(transaction) transaction = NULL;
	TRY(begin_pairing(db, namesakes, &transaction));
	/* This works on a copy, so that a failure leaves no id of a machine that was rolled back. */
	struct lnt_remote_machine paired = *machine;
	TRY(load_pairing(db, namesakes, &paired));
	if (!paired.local_id) {
		struct machine_choice created = { .fields = machine->fields };
		TRY(machine_save(db, namesakes->suite_id, namesakes->name, NULL, &created));
		TRY(save_pairing(db, namesakes, &paired, created.id));
	}
	TRY(db_commit(TAKE(transaction)));
	*machine = paired;
	return NULL;
}

struct error *lnt_pairing_misfiled_runs(struct db *db, const struct lnt_namesakes *namesakes,
					const struct lnt_remote_machine *machine, struct run_ids *out)
{
	static const char sql[] = "SELECT id, machine_fields"
				  " FROM run"
				  " WHERE machine_id = $1 AND NOT EXISTS (SELECT FROM lnt_copy WHERE run_id = run.id)";
	vector_for_each(other, &namesakes->machines) {
		if (other->local_id == machine->local_id)
			continue;
		SCOPED(rows) rows = NULL;
		TRY(db_query(db, sql, DB_ARGS(db_i64(other->local_id)), &rows));
		for (size_t i = 0; i < rows_count(rows); i++) {
			AUTO_JSON fields = rows_json(rows, i, 1);
			if (machine_fields_agree(fields, machine->fields) &&
			    lnt_fields_match_namesake(namesakes, other, fields))
				vector_push(out, rows_i64(rows, i, 0));
		}
	}
	return NULL;
}
