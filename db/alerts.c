#include "db/alerts.h"

#include "db/pg/db.h"
#include "db/queue.h"

/* With the queue's delays between them, the tries span about an hour. */
enum { DELIVERY_TRIES = 20 };

static struct error *no_such_alert(const char *name)
{
	return error_new(ERR_NOT_FOUND, "there is no alert named '%s'; `alert list` shows them", name);
}

struct error *alert_add(struct db *db, const struct alert *alert)
{
	static const char sql[] =
		"INSERT INTO alert (name, format, url, secret, mail_from, mail_to, on_run, on_regression,"
		"  suite, machine, link, gather)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
		" ON CONFLICT DO NOTHING";
	AUTO_DB_ARRAY to = db_array_of_texts(alert->mail_to);
	uint64_t added;
	TRY(db_exec(db, sql,
		    DB_ARGS(db_text(alert->name), db_text(alert->format), db_text(alert->url), db_text(alert->secret),
			    db_text(alert->mail_from), db_array(&to), db_bool(alert->on_run),
			    db_bool(alert->on_regression), db_text(alert->suite), db_text(alert->machine),
			    db_text(alert->link), db_i64(alert->gather)),
		    &added));
	return added ? NULL : error_new(ERR_CONFLICT, "there is already an alert named '%s'", alert->name);
}

struct error *alert_remove(struct db *db, const char *name)
{
	uint64_t removed;
	TRY(db_exec(db, "DELETE FROM alert WHERE name = $1", DB_ARGS(db_text(name)), &removed));
	return removed ? NULL : no_such_alert(name);
}

struct error *alerts_list(struct db *db, struct rows **out)
{
	static const char sql[] = "SELECT name, format, substring(url FROM '://(?:[^/?#]*@)?([^/?#]*)') AS host,"
				  "  mail_to AS to, on_run, on_regression, suite, machine, link, gather"
				  " FROM alert"
				  " ORDER BY name";
	return db_query(db, sql, DB_NO_ARGS, out);
}

struct error *alerts_queue(struct db *db, int64_t machine_id)
{
	/*
	 * FOR KEY SHARE skips rows that are deleted meanwhile, so that no foreign key fails. The notices are inserted
	 * in sorted order, so that two machines' analyses cannot deadlock.
	 */
	static const char sql[] =
		"WITH matching AS ("
		"  SELECT a.*"
		"  FROM alert a, machine m JOIN suite s ON s.id = m.suite_id"
		"  WHERE m.id = $1 AND coalesce(a.suite = s.name, true) AND coalesce(a.machine = m.name, true)"
		"  FOR KEY SHARE OF a),"
		" of_runs AS ("
		"  SELECT a.id AS alert_id, r.id AS run_id, NULL::integer AS order_id"
		"  FROM matching a, run r"
		"  WHERE a.on_run AND r.machine_id = $1 AND r.stored_at >= a.created_at"
		"   AND NOT EXISTS (SELECT FROM alert_notice WHERE run_id = r.id AND alert_id = a.id)"
		"  FOR KEY SHARE OF r),"
		" of_orders AS ("
		"  SELECT a.id, NULL::bigint, o.id"
		"  FROM matching a, run_order o"
		"  WHERE a.on_regression"
		"   AND o.id IN (SELECT order_id"
		"    FROM step"
		"    WHERE machine_id = $1 AND verdict = 'regressed' AND status = 'confirmed' AND triage = 'new'"
		"     AND fixed_order_id IS NULL AND confirmed_at >= a.created_at)"
		"   AND NOT EXISTS (SELECT FROM alert_notice WHERE order_id = o.id AND alert_id = a.id)"
		"  FOR KEY SHARE OF o),"
		" added AS ("
		"  INSERT INTO alert_notice (alert_id, run_id, order_id)"
		"  TABLE of_runs UNION ALL TABLE of_orders ORDER BY 1, 2, 3"
		"  ON CONFLICT DO NOTHING"
		"  RETURNING *)"
		" SELECT n.id, CASE WHEN n.run_id IS NULL THEN a.gather ELSE 0 END, a.name || ': ' ||"
		"  coalesce('run ' || n.run_id, 'regressions at ' || (SELECT name FROM run_order WHERE id = n.order_id))"
		" FROM added n"
		" JOIN matching a ON a.id = n.alert_id"
		" ORDER BY n.id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		AUTO_JSON payload = json_pack("{sI}", "notice", (json_int_t)rows_i64(rows, row, 0));
		const struct job_request request = {
			.kind = ALERT_JOB,
			.payload = payload,
			.label = rows_text(rows, row, 2),
			.delay = rows_double(rows, row, 1),
			.tries = DELIVERY_TRIES,
		};
		TRY(job_add(db, &request, NULL, NULL));
	}
	return NULL;
}

/* A notice's query selects ALERT_COLUMNS, and then those from MAIL_ID on. */
#define ALERT_COLUMNS "a.name, a.format, a.url, a.secret, a.mail_from, a.mail_to, a.machine, a.link"
enum { NAME, FORMAT, URL, SECRET, MAIL_FROM, MAIL_TO, MACHINE, LINK, MAIL_ID, MAILED_TO, NOTICE, RUN, SUITE, ORDER };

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
		.machine = arena_text(arena, rows_text(rows, 0, MACHINE)),
		.link = arena_text(arena, rows_text(rows, 0, LINK)),
	};
	return notice;
}

struct error *notice_load(struct db *db, const json_t *payload, struct notice **out)
{
	static const char sql[] =
		"SELECT " ALERT_COLUMNS ", n.mail_id::text, n.mailed_to, n.id, n.run_id, s.name, o.name"
		" FROM alert_notice n"
		" JOIN alert a ON a.id = n.alert_id"
		" LEFT JOIN run_order o ON o.id = n.order_id"
		" LEFT JOIN suite s ON s.id = o.suite_id"
		" WHERE n.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(json_get_integer(payload, "notice"))), &rows));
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
		return no_such_alert(alert_name);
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
