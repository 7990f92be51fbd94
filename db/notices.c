#include "db/notices.h"

#include <unistd.h>

#include "db/analysis/analysis.h"
#include "db/mutes.h"
#include "db/pg/db.h"

/* A notice's query selects ALERT_COLUMNS, and then those from MAIL_ID on. */
#define ALERT_COLUMNS "a.name, a.format, a.url, a.secret, a.mail_from, a.mail_to, a.link"
enum { NAME, FORMAT, URL, SECRET, MAIL_FROM, MAIL_TO, LINK, MAIL_ID, MAILED_TO, NOTICE, RUN, SUITE, ORDER };

static struct notice *read_notice(const struct rows *rows)
{
	struct notice *notice = NEW(struct notice);
	struct arena *arena = &notice->arena;
	notice->id = rows_i64(rows, 0, NOTICE);
	notice->run = rows_i64(rows, 0, RUN);
	notice->suite = arena_text(arena, rows_text(rows, 0, SUITE));
	notice->order = arena_text(arena, rows_text(rows, 0, ORDER));
	notice->mail_id = arena_text(arena, rows_text(rows, 0, MAIL_ID));
	notice->mailed_to = rows_texts(rows, 0, MAILED_TO, arena);
	notice->alert = (struct alert){
		.name = arena_text(arena, rows_text(rows, 0, NAME)),
		.format = arena_text(arena, rows_text(rows, 0, FORMAT)),
		.url = arena_text(arena, rows_text(rows, 0, URL)),
		.secret = arena_text(arena, rows_text(rows, 0, SECRET)),
		.mail_from = arena_text(arena, rows_text(rows, 0, MAIL_FROM)),
		.mail_to = rows_texts(rows, 0, MAIL_TO, arena),
		.link = arena_text(arena, rows_text(rows, 0, LINK)),
	};
	return notice;
}

/* An analysis takes the machines one by one. Waiting up to two seconds for the rest lets them share a message. */
static struct error *wait_for_analysis(struct db *db, int64_t notice)
{
	enum { TRIES = 100, PAUSE_MICROSECONDS = 20000 };
	static const char sql[] = "SELECT gathering AND EXISTS (SELECT FROM analysis_due)"
				  "  AND EXISTS (SELECT FROM job WHERE state = 'running' AND kind = '" ANALYSIS_JOB "')"
				  " FROM alert_notice"
				  " WHERE id = $1";
	for (int tries = 0; tries < TRIES; tries++) {
		int64_t is_running;
		TRY(db_query_i64(db, sql, DB_ARGS(db_i64(notice)), &is_running));
		if (!is_running)
			break;
		usleep(PAUSE_MICROSECONDS);
	}
	return NULL;
}

/* From now on no regression joins it. Those whose tests have been muted while it waited are left out. */
static struct error *end_gathering(struct db *db, int64_t notice)
{
	static const char end[] = "UPDATE alert_notice SET gathering = false WHERE id = $1 AND gathering";
	static const char leave_out[] = "UPDATE alert_step"
					" SET notice_id = NULL"
					" FROM step"
					" WHERE notice_id = $1 AND step.id = step_id AND " STEP_IS_MUTED;
	SCOPED(transaction) transaction = NULL;
	uint64_t was_gathering;
	TRY(db_begin(db, &transaction));
	TRY(db_exec(db, end, DB_ARGS(db_i64(notice)), &was_gathering));
	if (was_gathering)
		TRY(db_exec(db, leave_out, DB_ARGS(db_i64(notice)), NULL));
	return db_commit(TAKE(transaction));
}

struct error *notice_load(struct db *db, const json_t *payload, struct notice **out)
{
	/* If all of its regressions have moved to another order since, the message names that one. */
	static const char sql[] = "SELECT " ALERT_COLUMNS ", n.mail_id::text, n.mailed_to, n.id, n.run_id, place.*"
				  " FROM alert_notice n"
				  " JOIN alert a ON a.id = n.alert_id"
				  " LEFT JOIN LATERAL ("
				  "  SELECT suite.name suite, run_order.name"
				  "  FROM alert_step"
				  "  JOIN step ON step.id = step_id"
				  "  JOIN machine ON machine.id = machine_id"
				  "  JOIN suite ON suite.id = machine.suite_id"
				  "  LEFT JOIN run_order ON run_order.id = step.order_id"
				  "  WHERE notice_id = n.id"
				  "  ORDER BY step.order_id IS NULL, step.order_id <> n.order_id, step.id"
				  "  LIMIT 1) place ON true"
				  " WHERE n.id = $1 AND (n.run_id IS NOT NULL OR place.suite IS NOT NULL)";
	int64_t id = json_get_integer(payload, "notice");
	SCOPED(rows) rows = NULL;
	TRY(wait_for_analysis(db, id));
	TRY(end_gathering(db, id));
	TRY(db_query(db, sql, DB_ARGS(db_i64(id)), &rows));
	if (!rows_count(rows))
		return error_new(ERR_NOT_FOUND, "the alert or its subject has been deleted");
	*out = read_notice(rows);
	return NULL;
}

struct error *notice_for_trial(struct db *db, const char *alert_name, struct notice **out)
{
	static const char sql[] = "SELECT " ALERT_COLUMNS ", gen_random_uuid()::text, NULL, NULL, NULL, NULL, NULL"
				  " FROM alert a"
				  " WHERE name = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_text(alert_name)), &rows));
	if (!rows_count(rows))
		return alert_not_found(alert_name);
	*out = read_notice(rows);
	return NULL;
}

struct error *notice_add_mailed(struct db *db, int64_t notice, struct strings recipients)
{
	static const char sql[] = "UPDATE alert_notice"
				  " SET mailed_to = mailed_to || $2"
				  " WHERE id = $1";
	AUTO_DB_ARRAY addresses = db_array_of_texts(recipients);
	return db_exec(db, sql, DB_ARGS(db_i64(notice), db_array(&addresses)), NULL);
}

void notice_free(struct notice *notice)
{
	if (!notice)
		return;
	vector_clear(&notice->alert.mail_to);
	vector_clear(&notice->mailed_to);
	arena_clear(&notice->arena);
	free(notice);
}
