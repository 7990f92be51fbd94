#include "db/runs/run_dates.h"

#include "base/clock.h"
#include "base/log.h"
#include "db/locks.h"
#include "db/runs/order.h"

#define EARLIEST_DATE 1104537600.0 /* 2005-01-01 */
#define DAY (24.0 * 60 * 60)

bool date_is_ahead(double date, double now)
{
	return now >= EARLIEST_DATE && date > now + DAY;
}

static bool is_plausible(double date, double now)
{
	/* If this host's clock is unset, every date is accepted. */
	return now < EARLIEST_DATE || (date >= EARLIEST_DATE && !date_is_ahead(date, now));
}

/* Replaces a date that is implausible, and keeps it among the fields. */
static bool correct_date(struct run *run, const char *field, double *date, double instead, double now)
{
	if (is_plausible(*date, now))
		return false;
	json_put(run->fields, field, json_text(clock_format(*date).text));
	*date = instead;
	return true;
}

static const char *correct_dates(struct run *run, double arrival, double now)
{
	run->start_time = run->start_time ?: run->end_time ?: arrival;
	struct date_text reported = clock_format(run->start_time);
	/* A board's clock may be set in the middle of a run, so the end may be right where the start is not. */
	bool by_end = run->end_time && is_plausible(run->end_time, now);
	bool corrected =
		correct_date(run, "reported_start_time", &run->start_time, by_end ? run->end_time : arrival, now);
	run->end_time = run->end_time ?: run->start_time;
	correct_date(run, "reported_end_time", &run->end_time, run->start_time, now);
	return corrected
		       ? arena_printf(&run->arena,
				      "the run is dated %s, so the clock of %s seems wrong: it counts from its %s, %s",
				      reported.text, run->machine, by_end ? "end" : "arrival",
				      clock_format(run->start_time).text)
		       : NULL;
}

const char *run_correct_dates(struct run *run, double arrival)
{
	double now = clock_now();
	return correct_dates(run, arrival && is_plausible(arrival, now) ? arrival : now, now);
}

#define MISDATED "start_time NOT BETWEEN to_timestamp($1) AND stored_at + $2 * interval '1 second'"

static struct error *redate_run(struct db *db, const struct rows *rows, size_t row)
{
	static const char sql[] =
		"UPDATE run SET start_time = $2, end_time = $3, order_time = $2, fields = $4 WHERE id = $1";
	SCOPED(run) run = run_new();
	run->machine = rows_text(rows, row, 1);
	run->start_time = rows_double(rows, row, 2);
	run->end_time = rows_double(rows, row, 3);
	json_object_update_new(run->fields, rows_json(rows, row, 5));
	const char *warning = correct_dates(run, rows_double(rows, row, 4), rows_double(rows, row, 4));
	if (warning)
		log_warning("run %" PRId64 ": %s", rows_i64(rows, row, 0), warning);
	return db_exec(db, sql,
		       DB_ARGS(db_i64(rows_i64(rows, row, 0)), db_time(run->start_time), db_time(run->end_time),
			       db_json(run->fields)),
		       NULL);
}

static struct error *redate_machine(struct db *db, int64_t machine, const char *name)
{
	static const char sql[] = "SELECT id, $4::text, start_time, end_time, stored_at, fields FROM run"
				  " WHERE " MISDATED " AND machine_id = $3";
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin(db, &transaction));
	TRY(lock_for_writing(db));
	TRY(lock_machine(db, name));
	TRY(db_query(db, sql, DB_ARGS(db_double(EARLIEST_DATE), db_double(DAY), db_i64(machine), db_text(name)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		TRY(redate_run(db, rows, i));
	bool has_moved;
	TRY(orders_sort_series(db, machine, &has_moved));
	return db_commit(TAKE(transaction));
}

struct error *runs_redate(struct db *db)
{
	static const char sql[] =
		"SELECT id, name FROM machine WHERE id IN (SELECT machine_id FROM run WHERE " MISDATED ")";
	SCOPED(rows) machines = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_double(EARLIEST_DATE), db_double(DAY)), &machines));
	for (size_t i = 0; i < rows_count(machines); i++)
		TRY(redate_machine(db, rows_i64(machines, i, 0), rows_text(machines, i, 1)));
	return NULL;
}
