#include "db/regressions.h"

#include <ctype.h>

#include "base/alloc.h"
#include "db/pg/db.h"

enum { LONGEST_LINK = 2000 };

/* `words` is a list such as "a, b or c". */
static struct error *check_word(const char *what, const char *word, const char *words)
{
	for (const char *at = words; word && *at; at += strspn(at, ", ")) {
		size_t length = strcspn(at, ", ");
		if (length > strlen("or") && length == strlen(word) && strncmp(at, word, length) == 0)
			return NULL;
		at += length;
	}
	return word ? error_new(ERR_INPUT, "the %s is %s, not \"%s\"", what, words, word) : NULL;
}

struct error *regressions_list(struct db *db, const struct regression_query *query, json_t **out)
{
	/* A run that was made late, to bisect, is dated like the earliest that follows it, to keep its order's place.
	 */
	static const char sql[] =
		"WITH place AS (SELECT machine_id, order_id, max(id) run, max(position) AS position, min(start_time) AS time,"
		"  min(min(order_time)) OVER (PARTITION BY machine_id ORDER BY max(position) DESC) dated"
		"  FROM run WHERE $2 IS NULL OR machine_id = $2 GROUP BY machine_id, order_id),"
		" dated AS MATERIALIZED (SELECT *, min(dated) OVER (PARTITION BY order_id) first FROM place),"
		" listed AS (SELECT step.*, suite_id, suite.name suite, machine.name machine, run, time, first, position, state,"
		/* PostgreSQL raises an error where a result would overflow or underflow. */
		"  CASE WHEN before > 0 AND after > 0"
		"   THEN round(exp(greatest(-99, least(ln(after) - ln(before), 99)))::numeric, 4)::float8 END ratio,"
		"  CASE WHEN before > 0 AND after > 0 THEN abs(ln(after) - ln(before)) END size"
		"  FROM step JOIN dated USING (machine_id, order_id)"
		"  JOIN machine ON machine.id = machine_id JOIN suite ON suite.id = machine.suite_id,"
		"  LATERAL (SELECT CASE WHEN fixed_order_id IS NOT NULL AND triage <> 'ignored' THEN 'fixed' ELSE triage END state) shown"
		"  WHERE CASE WHEN $1 IS NULL THEN status <> 'withdrawn' ELSE step.id = $1 END"
		"  AND ($3 IS NULL OR suite.name = $3) AND ($4 IS NULL OR machine.name = $4)"
		"  AND ($5 IS NULL OR test_id IN (SELECT id FROM test WHERE name = $5)) AND ($6 IS NULL OR metric = $6)"
		"  AND ($7 IS NULL OR order_id IN (SELECT id FROM run_order WHERE name = $7))"
		"  AND ($8 IS NULL OR state = $8 OR ($8 = 'open' AND state IN ('new', 'acknowledged')))"
		"  AND ($9 IS NULL OR verdict = $9) AND ($10 IS NULL OR status = $10)"
		"  ORDER BY first DESC, position DESC, order_id, verdict DESC, size DESC, step.id LIMIT $11)"
		" SELECT id, suite, machine, (SELECT name FROM test WHERE id = test_id) test, metric,"
		"  (SELECT coalesce(unit_abbrev, unit) FROM metric m WHERE m.suite_id = listed.suite_id AND m.name = listed.metric) unit,"
		"  (SELECT name FROM run_order WHERE id = order_id) \"order\","
		"  (SELECT name FROM run_order WHERE id = previous_order_id) previous_order, run,"
		"  (SELECT max(id) FROM run WHERE machine_id = listed.machine_id AND order_id = previous_order_id) previous_run,"
		"  time, before, after, ratio, verdict, state, status, same_binary,"
		"  (SELECT name FROM run_order WHERE id = fixed_order_id) fixed_order, bug, culprits FROM listed"
		" ORDER BY first DESC, position DESC, order_id, verdict DESC, size DESC, id";
	TRY(check_word("state", query->state, "new, acknowledged, ignored, fixed or open"));
	TRY(check_word("verdict", query->verdict, "regressed or improved"));
	TRY(check_word("status", query->status, "provisional or confirmed"));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_id(query->id), db_id(query->machine_id), db_text(query->suite), db_text(query->machine),
			     db_text(query->test), db_text(query->metric), db_text(query->order), db_text(query->state),
			     db_text(query->verdict), db_text(query->status), db_id(query->limit)),
		     &rows));
	*out = rows_objects(rows);
	return NULL;
}

json_t *regressions_group(const json_t *list)
{
	json_t *groups = json_array(), *change;
	AUTO_JSON by_order = json_object();
	size_t index;
	json_array_foreach(list, index, change) {
		AUTO_FREE char *key =
			xasprintf("%s\n%s", json_get_text(change, "suite"), json_get_text(change, "order"));
		json_t *group = json_object_get(by_order, key);
		if (!group) {
			group = json_pack("{sOsOsOsisis[]}", "suite", json_object_get(change, "suite"), "order",
					  json_object_get(change, "order"), "time", json_object_get(change, "time"),
					  "regressed", 0, "improved", 0, "changes");
			json_put(by_order, key, group);
			json_push(groups, json_incref(group));
		}
		json_t *count = json_object_get(group, json_get_text(change, "verdict"));
		json_integer_set(count, json_integer_value(count) + 1);
		json_push(json_object_get(group, "changes"), json_incref(change));
	}
	return groups;
}

/* Pages turn it into a link, so no other scheme may pass. */
static struct error *check_link(const char *link)
{
	if (!link || !*link)
		return NULL;
	size_t scheme = strncasecmp(link, "https://", 8) == 0 ? 8 : strncasecmp(link, "http://", 7) == 0 ? 7 : 0;
	const char *end = link;
	while (*end && *end != ' ' && !iscntrl((unsigned char)*end))
		end++;
	if (!scheme || !link[scheme] || *end || end - link > LONGEST_LINK)
		return error_new(ERR_INPUT, "a bug's link is an http or https URL of at most %d bytes", LONGEST_LINK);
	return NULL;
}

struct error *regressions_triage(struct db *db, const struct triage *triage)
{
	static const char sql[] = "WITH changed AS (UPDATE step SET triage = coalesce($2, triage),"
				  " bug = nullif(coalesce($3, bug), '') WHERE id = ANY($1) RETURNING id)"
				  " SELECT unnest($1) EXCEPT SELECT id FROM changed";
	TRY(check_word("state", triage->state, "new, acknowledged, ignored or fixed"));
	TRY(check_link(triage->bug));
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	for (size_t i = 0; i < triage->count; i++)
		db_array_add(&ids, db_i64(triage->ids[i]));

	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) unknown = NULL;
	TRY(db_begin(db, &transaction));
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids), db_text(triage->state), db_text(triage->bug)), &unknown));
	if (rows_count(unknown))
		return error_new(ERR_NOT_FOUND, "there is no regression %" PRId64, rows_i64(unknown, 0, 0));
	return db_commit(TAKE(transaction));
}
