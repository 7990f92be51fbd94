#include "db/analysis/analysis.h"

#include "base/log.h"
#include "base/process/interrupt.h"
#include "db/analysis/faults.h"
#include "db/analysis/packed_results.h"
#include "db/analysis/step_update.h"
#include "db/locks.h"
#include "db/machine.h"
#include "db/pg/db.h"
#include "db/queue.h"

/* A worker waits two seconds for a machine that another process is analysing. */
enum { LOCK_TRIES = 100, LOCK_PAUSE_MICROSECONDS = 20000 };

static struct error *queue_job(struct db *db)
{
	struct job_request request = {
		.kind = ANALYSIS_JOB, .housekeeping = true, .coalesce = true, .tries = JOB_DEFAULT_TRIES
	};
	return job_add(db, &request, NULL, NULL);
}

struct error *analysis_queue(struct db *db, int64_t machine_id, int64_t order_id)
{
	/* The next order is noted too, so that the position can still be found after this order is deleted. */
	static const char sql[] =
		"INSERT INTO analysis_due"
		" SELECT $1, $2, (SELECT order_id"
		"  FROM run"
		"  WHERE machine_id = $1"
		"   AND position > (SELECT min(position) FROM run WHERE machine_id = $1 AND order_id = $2)"
		"  ORDER BY position LIMIT 1)"
		" FROM machine"
		" WHERE id = $1 AND " IS_HISTORY("machine");
	uint64_t is_history;
	TRY(packed_results_refresh(db, machine_id, order_id));
	TRY(db_exec(db, sql, DB_ARGS(db_i64(machine_id), db_i64(order_id)), &is_history));
	if (!is_history)
		return NULL;
	TRY(analysis_fault_end_pause(db, machine_id));
	return queue_job(db);
}

/* Call it in a transaction. Unless it is to `wait`, it gives up after LOCK_TRIES, with *is_locked false. */
static struct error *lock_analysis(struct db *db, int64_t machine_id, bool wait, bool *is_locked)
{
	*is_locked = wait;
	if (wait)
		return lock_steps(db, machine_id);
	for (int tries = 1;; tries++) {
		TRY(try_lock_steps(db, machine_id, is_locked));
		if (*is_locked || tries == LOCK_TRIES)
			return NULL;
		usleep(LOCK_PAUSE_MICROSECONDS);
	}
}

static struct error *analyse_machine(struct db *db, int64_t machine_id, bool wait)
{
	SCOPED(transaction) transaction = NULL;
	bool is_locked;
	int64_t is_due_again;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(lock_analysis(db, machine_id, wait, &is_locked));
	if (!is_locked)
		return NULL;
	/* A stuck analysis times out, so that it does not hold up those of other machines. */
	TRY(db_script(db, "SET LOCAL lock_timeout = '10s'; SET LOCAL statement_timeout = '5min'"));
	TRY(steps_update(db, machine_id));
	TRY(db_commit(TAKE(transaction)));
	TRY(analysis_faults_forget(db, machine_id));

	/* A run may have been stored meanwhile, and its job may have skipped this machine because of our lock. */
	TRY(db_query_i64(db, "SELECT true FROM analysis_due WHERE machine_id = $1 LIMIT 1", DB_ARGS(db_i64(machine_id)),
			 &is_due_again));
	return is_due_again ? queue_job(db) : NULL;
}

/* Fails only if the machine's fault cannot be recorded, which means that the whole database is unavailable. */
static struct error *analyse_or_record(struct db *db, int64_t machine_id, const char *label, bool wait)
{
	SCOPED(error) fault = analyse_machine(db, machine_id, wait);
	if (error_is(fault, ERR_TRANSIENT)) {
		/* After a deadlock or a lost connection, a second try usually succeeds. */
		TRY(interrupt_check());
		error_free(fault);
		fault = analyse_machine(db, machine_id, wait);
	}
	if (!fault)
		return NULL;
	TRY(analysis_fault_record(db, machine_id, label, fault));
	log_warning("%s are out of date: %s; the analysis will be tried again", label, error_text(fault));
	return NULL;
}

#define MACHINE_PAUSED_UNTIL ANALYSIS_PAUSED_UNTIL("machine.id")

static struct error *analyse_due_machines(struct db *db, bool wait)
{
	static const char sql[] = "SELECT machine.id, 'the steps of ' || machine.name || ' in ' || suite.name"
				  " FROM machine"
				  " JOIN suite ON suite.id = suite_id,"
				  " LATERAL " MACHINE_PAUSED_UNTIL " pause(until)"
				  " WHERE machine.id IN (SELECT machine_id FROM analysis_due)"
				  "  AND ($1 OR until IS NULL OR until <= now())"
				  " ORDER BY until NULLS FIRST, machine.id";
	SCOPED(rows) machines = NULL;
	TRY(analysis_faults_forget(db, 0));
	TRY(db_query(db, sql, DB_ARGS(db_bool(wait)), &machines));
	for (size_t row = 0; row < rows_count(machines); row++)
		TRY(analyse_or_record(db, rows_i64(machines, row, 0), rows_text(machines, row, 1), wait));
	return NULL;
}

struct error *analysis_catch_up(struct db *db)
{
	return error_wrap(analyse_due_machines(db, false), "looking for regressions");
}

struct error *analysis_catch_up_now(struct db *db)
{
	return error_wrap(analyse_due_machines(db, true), "looking for regressions");
}

struct error *analysis_is_due(struct db *db, const char *suite, const char *machine, const char *branch, bool *out)
{
	static const char sql[] = "SELECT true"
				  " FROM analysis_due"
				  " JOIN machine m ON m.id = machine_id"
				  " JOIN suite s ON s.id = m.suite_id"
				  " WHERE ($1 IS NULL OR s.name = $1) AND ($2 IS NULL OR m.name = $2)"
				  "  AND " IS_ON_BRANCH("m", "$3") " LIMIT 1";
	int64_t is_due;
	TRY(db_query_i64(db, sql, DB_ARGS(db_text(suite), db_text(machine), db_text(branch)), &is_due));
	*out = is_due;
	return NULL;
}
