#include "views/regressions.h"

#include <math.h>

#include "base/names.h"
#include "base/text.h"
#include "db/analysis/measures.h"
#include "db/machine.h"
#include "db/mutes.h"
#include "db/pg/db.h"
#include "model/url_template.h"
#include "views/comparison/events_json.h"

/* Thousands of entries may share a range, whose commits take several times the room of an entry. */
enum { MOST_WITH_ALL_COMMITS = 100 };

enum column {
	ID,
	SUITE,
	MACHINE,
	TEST,
	METRIC,
	ORDER,
	PREVIOUS_ORDER,
	RUN,
	PREVIOUS_RUN,
	TIME,
	LEVEL_BEFORE,
	LEVEL_AFTER,
	RATIO,
	IS_REGRESSED,
	STATE,
	STATUS,
	SAME_BINARY,
	FIXED_ORDER,
	BUG,
	KIND,
	MUTED,
	LAST_ORDER,
	LAST_RUN,
	BRANCH,
	COMMIT,
	COMMIT_SUBJECT,
	/* Arrays with an item for each of the machine's fields that changed. */
	FIELD_NAMES,
	FIELDS_BEFORE,
	FIELDS_AFTER,
	CULPRITS,
};

#define OF_PREVIOUS_RUNS " FROM run WHERE machine_id = step.machine_id AND order_id = step.previous_order_id"
#define WITHIN_ORDER "verdict DESC, kind <> 'suite', abs(log_ratio) DESC"

/* Most series have no entry of a test, and to ask for that takes a tenth of the time that query_steps() needs to plan.
 */
static struct error *may_have_steps(struct db *db, const struct regression_query *query, int64_t *out)
{
	static const char sql[] = "SELECT true"
				  " FROM step"
				  " WHERE machine_id = $1 AND ($2 IS NULL OR kind = $2)"
				  "  AND ($3 IS NULL OR test_id IN (SELECT id FROM test WHERE name = $3))"
				  " LIMIT 1";
	const char *test = text_equal(query->test, ALL_TESTS) ? NULL : query->test;
	*out = true;
	if (!query->machine_id)
		return NULL;
	return db_query_i64(db, sql, DB_ARGS(db_i64(query->machine_id), db_text(query->kind), db_text(test)), out);
}

/* *out stays NULL if it is quickly seen that there are none. */
static struct error *query_steps(struct db *db, const struct regression_query *query, struct rows **out)
{
	/*
	 * Orders are listed by date, since those of different suites have no common sequence. An order that was run
	 * late, as when bisecting, takes the earliest date of the orders that follow it, and so stays in its place.
	 * An entry whose runs have been deleted stands after its previous order, or else at the time it was confirmed.
	 */
	static const char sql[] =
		"WITH machine_order AS ("
		"  SELECT machine_id, order_id, max(id) run, max(position) AS position, min(start_time) AS time,"
		"   min(min(order_time)) OVER (PARTITION BY machine_id ORDER BY max(position) DESC) machine_date"
		"  FROM run"
		"  WHERE $2 IS NULL OR machine_id = $2"
		"  GROUP BY machine_id, order_id),"
		" dated AS MATERIALIZED ("
		"  SELECT *, min(machine_date) OVER (PARTITION BY order_id) order_date"
		"  FROM machine_order),"
		" listed AS ("
		"  SELECT step.*, suite.name suite, machine.name machine, machine.branch, at.run, shown.*,"
		"   (SELECT max(id)" OF_PREVIOUS_RUNS ") previous_run"
		"  FROM step"
		"  JOIN machine ON machine.id = machine_id"
		"  JOIN suite ON suite.id = machine.suite_id"
		"  LEFT JOIN dated at ON at.machine_id = step.machine_id AND at.order_id = step.order_id,"
		"  LATERAL (SELECT"
		"   " STEP_STATE " state,"
		"   " STEP_IS_MUTED " muted,"
		"   coalesce(at.time, (SELECT min(start_time)" OF_PREVIOUS_RUNS "), confirmed_at, now()) AS time,"
		"   coalesce(at.order_date, (SELECT min(order_time)" OF_PREVIOUS_RUNS
		"), confirmed_at, now()) order_date,"
		"   coalesce(at.position, (SELECT max(position) + 1" OF_PREVIOUS_RUNS ")) AS position,"
		/* after / before could overflow or underflow, which is an error in PostgreSQL. */
		"   CASE WHEN kind <> 'failure' AND before > 0 AND after > 0 THEN ln(after) - ln(before) END log_ratio) shown"
		"  WHERE ($1 IS NULL OR step.id = $1)"
		"   AND ($2 IS NULL OR step.machine_id = $2)"
		"   AND ($3 IS NULL OR suite.name = $3)"
		"   AND ($4 IS NULL OR machine.name = $4)"
		"   AND ($5 IS NULL OR test_id IN (SELECT id FROM test WHERE name = $5)"
		"    OR (kind = 'suite' AND $5 = '" ALL_TESTS "'))"
		"   AND ($6 IS NULL OR metric = $6)"
		"   AND ($7 IS NULL OR at.run = ANY ($12) OR step.order_id IN (SELECT id FROM run_order WHERE name = $7))"
		"   AND ($8 IS NULL OR state = $8 OR ($8 = 'muted' AND muted)"
		"    OR ($8 = 'open' AND state IN ('new', 'acknowledged') AND NOT muted))"
		"   AND ($9 IS NULL OR verdict = $9)"
		"   AND ($10 IS NULL OR status = $10)"
		"   AND ($13 IS NULL OR kind = $13)"
		"   AND " IS_ON_BRANCH(
			"machine",
			"$15") "   AND ($14 IS NULL OR step.id IN (SELECT step_id FROM alert_step WHERE notice_id = $14))"
			       "  ORDER BY shown.order_date DESC, shown.position DESC, step.order_id, " WITHIN_ORDER
			       ", step.id"
			       "  LIMIT $11)"
			       " SELECT id, suite, machine,"
			       "  coalesce((SELECT name FROM test WHERE id = test_id), '" ALL_TESTS "'),"
			       "  metric,"
			       "  (SELECT name FROM run_order WHERE id = order_id),"
			       "  (SELECT name FROM run_order WHERE id = previous_order_id),"
			       "  run, previous_run, time, before, after,"
			       "  CASE WHEN log_ratio IS NOT NULL THEN round(exp(greatest(-99, least(log_ratio, 99)))::numeric, 4)::float8 END,"
			       "  verdict = 'regressed', state, status, same_binary,"
			       "  (SELECT name FROM run_order WHERE id = fixed_order_id),"
			       "  bug, kind, muted,"
			       "  (SELECT name FROM run_order WHERE id = last_order_id),"
			       "  (SELECT max(id) FROM run WHERE machine_id = listed.machine_id AND order_id = last_order_id),"
			       "  branch, guilty_commit,"
			       "  coalesce(guilty_subject, (SELECT subject FROM git_commit WHERE hash = guilty_commit)),"
			       "  machine_changes, field.*, culprits::text"
			       " FROM listed,"
			       " LATERAL (SELECT array_agg((SELECT machine_fields ->> name FROM run WHERE id = previous_run) ORDER BY number),"
			       "   array_agg((SELECT machine_fields ->> name FROM run WHERE id = listed.run) ORDER BY number)"
			       "  FROM unnest(machine_changes) WITH ORDINALITY changed(name, number)"
			       " ) field"
			       " ORDER BY order_date DESC, position DESC, order_id, " WITHIN_ORDER ", listed.id";
	TRY(CHECK_CHOICE("state", query->state, TRIAGE_STATES, "open", "muted"));
	TRY(CHECK_CHOICE("kind", query->kind, "step", "drift", "failure", "suite"));
	TRY(CHECK_CHOICE("verdict", query->verdict, "regressed", "improved"));
	TRY(CHECK_CHOICE("status", query->status, "provisional", "confirmed"));
	int64_t may_have_any;
	TRY(may_have_steps(db, query, &may_have_any));
	if (!may_have_any)
		return NULL;
	const struct order_filter filter = {
		.order = query->order,
		.machine_id = query->machine_id,
		.suite = query->suite,
		.machine = query->machine,
	};
	AUTO_DB_ARRAY at_order = { .type = DB_I64 };
	TRY(order_find_runs(db, &filter, &at_order));
	return db_query(db, sql,
			DB_ARGS(db_id(query->id), db_id(query->machine_id), db_text(query->suite),
				db_text(query->machine), db_text(query->test), db_text(query->metric),
				db_text(query->order), db_text(query->state), db_text(query->verdict),
				db_text(query->status), db_id(query->limit), db_array(&at_order), db_text(query->kind),
				db_id(query->notice), db_text(query->branch)),
			out);
}

/* The column's type makes sure that it is JSON. */
static void read_culprits(struct regressions *regressions, size_t row, struct regression *regression)
{
	AUTO_JSON list = json_loads(rows_text(regressions->rows, row, CULPRITS), JSON_DECODE_INT_AS_REAL, NULL);
	regression->culprit_count = json_array_size(list);
	regression->culprits = arena_alloc(&regressions->arena, regression->culprit_count, sizeof(struct culprit));
	for (size_t i = 0; i < regression->culprit_count; i++)
		regression->culprits[i] = culprit_read(json_array_get(list, i), &regressions->arena);
}

static void read_machine_changes(struct regressions *regressions, size_t row, struct regression *regression)
{
	const struct rows *rows = regressions->rows;
	struct arena *arena = &regressions->arena;
	struct items names = rows_items(rows, row, FIELD_NAMES), before = rows_items(rows, row, FIELDS_BEFORE),
		     after = rows_items(rows, row, FIELDS_AFTER);
	regression->machine_change_count = names.left;
	regression->machine_changes = arena_alloc(arena, names.left, sizeof(struct changed_field));
	for (size_t i = 0; i < regression->machine_change_count; i++)
		regression->machine_changes[i] = (struct changed_field){
			.name = items_text(&names, arena),
			.before = items_text(&before, arena),
			.after = items_text(&after, arena),
		};
}

static struct regression read_regression(const struct rows *rows, size_t row)
{
	return (struct regression){
		.id = rows_i64(rows, row, ID),
		.suite = rows_text(rows, row, SUITE),
		.machine = rows_text(rows, row, MACHINE),
		.branch = rows_text(rows, row, BRANCH),
		.test = rows_text(rows, row, TEST),
		.metric = rows_text(rows, row, METRIC),
		.order = rows_text(rows, row, ORDER),
		.previous_order = rows_text(rows, row, PREVIOUS_ORDER),
		.run = rows_i64(rows, row, RUN),
		.previous_run = rows_i64(rows, row, PREVIOUS_RUN),
		.time = rows_double(rows, row, TIME),
		.before = rows_double(rows, row, LEVEL_BEFORE),
		.after = rows_double(rows, row, LEVEL_AFTER),
		.ratio = rows_is_null(rows, row, RATIO) ? NAN : rows_double(rows, row, RATIO),
		.verdict = rows_bool(rows, row, IS_REGRESSED) ? VERDICT_REGRESSED : VERDICT_IMPROVED,
		.state = rows_text(rows, row, STATE),
		.status = step_status_named(rows_text(rows, row, STATUS)),
		.same_binary = rows_bool(rows, row, SAME_BINARY),
		.fixed_order = rows_text(rows, row, FIXED_ORDER),
		.bug = rows_text(rows, row, BUG),
		.commit = { .hash = rows_text(rows, row, COMMIT), .subject = rows_text(rows, row, COMMIT_SUBJECT) },
		.kind = step_kind_named(rows_text(rows, row, KIND)),
		.muted = rows_bool(rows, row, MUTED),
		.last_order = rows_text(rows, row, LAST_ORDER),
		.last_run = rows_i64(rows, row, LAST_RUN),
	};
}

static const char *unit_of(const struct measures *measures, const struct regression *regression)
{
	vector_for_each(measure, &measures->list)
		if (regression->kind != KIND_SUITE && text_equal(measure->name, regression->metric))
			return measure->unit;
	return NULL;
}

/* Numbers the distinct ranges of each revision from 0. */
static size_t number_range(struct names *ranges, const struct regression *regression)
{
	AUTO_FREE char *key = xasprintf("%s\n%s\n%s\n%s", regression->suite, regression->order ?: "",
					regression->previous_order ?: "", regression->last_order ?: "");
	return names_add(ranges, key);
}

/* Loads each suite and each range once. */
static struct error *add_units_and_commits(struct db *db, struct regressions *regressions)
{
	AUTO_NAMES suites = { 0 };
	AUTO_NAMES range_keys = { 0 };
	AUTO_VECTOR VECTOR(struct range_request) requests = { 0 };
	vector_for_each(regression, &regressions->list) {
		size_t number = names_add(&suites, regression->suite);
		if (number == regressions->measures.count)
			TRY(measures_load(db, regression->suite, vector_add(&regressions->measures)));
		const struct measures *measures = regressions->measures.items[number];
		regression->unit = unit_of(measures, regression);
		regression->commit.url =
			commit_url_fill(&regressions->arena, measures->suite->commit_url, regression->commit.hash);

		if (number_range(&range_keys, regression) == requests.count)
			vector_push(&requests, { .suite = measures->suite,
						 .from = regression->previous_order,
						 .to = regression->last_order ?: regression->order });
	}
	AUTO_FREE struct linked_range *ranges = xcalloc(requests.count, sizeof *ranges);
	TRY(commit_ranges_load(db, requests.items, requests.count, &regressions->arena, ranges));
	size_t seen = 0;
	vector_for_each(regression, &regressions->list) {
		size_t range = number_range(&range_keys, regression);
		bool is_new = range == seen;
		seen += is_new;
		regression->commits = ranges[range];
		if (!is_new && regressions->list.count > MOST_WITH_ALL_COMMITS)
			regression->commits.list.count = 0;
	}
	return NULL;
}

void regressions_group(struct regressions *regressions)
{
	AUTO_NAMES keys = { 0 };
	AUTO_NAMES ranges = { 0 };
	AUTO_BUFFER key = { 0 };
	vector_for_each(regression, &regressions->list) {
		size_t earlier_ranges = ranges.list.count;
		regression->repeats_range = number_range(&ranges, regression) < earlier_ranges;
		key.size = 0;
		buffer_add_text(&key, regression->suite);
		buffer_add_byte(&key, '\n');
		buffer_add_text(&key, regression->order ?: "");
		size_t number = names_add(&keys, buffer_text(&key));
		if (number == regressions->revisions.count)
			vector_push(
				&regressions->revisions,
				{ .suite = regression->suite, .order = regression->order, .time = regression->time });
		struct revision *revision = &regressions->revisions.items[number];
		revision->regressed += regression->verdict == VERDICT_REGRESSED;
		revision->improved += regression->verdict == VERDICT_IMPROVED;
		vector_push(&revision->changes, regression);
	}
}

static struct error *shorten_orders(struct db *db, struct order_cache *cache, struct regression *regression)
{
	int64_t run = regression->run ?: regression->previous_run;
	TRY(order_shorten(db, cache, run, regression->order, &regression->short_order));
	TRY(order_shorten(db, cache, run, regression->previous_order, &regression->short_previous_order));
	return order_shorten(db, cache, run, regression->last_order, &regression->short_last_order);
}

struct error *regressions_load(struct db *db, const struct regression_query *query, struct regressions **out)
{
	SCOPED(regressions) regressions = NEW(struct regressions);
	TRY(query_steps(db, query, &regressions->rows));
	AUTO_ORDER_CACHE orders = { 0 };
	for (size_t row = 0; regressions->rows && row < rows_count(regressions->rows); row++) {
		struct regression *regression = vector_add(&regressions->list);
		*regression = read_regression(regressions->rows, row);
		read_culprits(regressions, row, regression);
		read_machine_changes(regressions, row, regression);
		TRY(shorten_orders(db, &orders, regression));
	}
	TRY(add_units_and_commits(db, regressions));
	regressions_group(regressions);
	*out = TAKE(regressions);
	return NULL;
}

void regressions_free(struct regressions *regressions)
{
	if (!regressions)
		return;
	vector_for_each(revision, &regressions->revisions)
		vector_clear(&revision->changes);
	vector_clear(&regressions->revisions);
	vector_clear(&regressions->list);
	vector_for_each(measures, &regressions->measures)
		measures_free(*measures);
	vector_clear(&regressions->measures);
	rows_free(regressions->rows);
	arena_clear(&regressions->arena);
	free(regressions);
}
