#include "views/history.h"

#include <math.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/text.h"
#include "db/analysis/metric_matrix.h"
#include "db/analysis/packed_results.h"
#include "db/pg/db.h"
#include "db/profiles.h"
#include "model/function_choice.h"
#include "views/regressions.h"

enum { HOTTEST_SYMBOLS = 8 };

/* One machine's runs of the test. */
struct course {
	const struct history_query *query;
	int64_t machine_id;
	const char *suite;
	struct rows *runs; /* RESULT_COLUMNS and then those below, oldest first. */
	json_t *entry;
};
enum { RUN_ID = RESULT_COLUMN_COUNT, RUN_ORDER, RUN_TIME };

static json_t *point_of(const struct rows *runs, size_t row)
{
	return json_pack("{sI so ss}", "run", (json_int_t)rows_i64(runs, row, RUN_ID), "order",
			 json_text(rows_text(runs, row, RUN_ORDER)), "time",
			 clock_format(rows_double(runs, row, RUN_TIME)).text);
}

/* Completes the entry. ERR_NOT_FOUND leaves the machine out. */
typedef struct error *course_writer(struct db *db, const struct course *course);

static struct error *for_each_machine(struct db *db, const struct history_query *query, course_writer *write,
				      json_t **out)
{
	static const char machines_sql[] =
		"SELECT m.id, s.name, m.name, test.id FROM test JOIN suite s ON s.id = test.suite_id"
		" JOIN machine m ON m.suite_id = s.id WHERE test.name = $1"
		" AND ($2 IS NULL OR s.name = $2) AND ($3 IS NULL OR m.name = $3) ORDER BY s.name, m.name, m.id";
	static const char runs_sql[] =
		"SELECT " RESULT_COLUMNS ", run.id, (SELECT name FROM run_order WHERE id = order_id), start_time"
		" FROM (SELECT * FROM run WHERE machine_id = $1 ORDER BY position DESC, id DESC LIMIT $3) run"
		" CROSS JOIN LATERAL (SELECT * FROM result WHERE run_id = run.id AND test_id = $2 LIMIT 1) result" RESULT_PROFILE_JOIN
		" ORDER BY run.position, run.id";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) machines = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, machines_sql, DB_ARGS(db_text(query->test), db_text(query->suite), db_text(query->machine)),
		     &machines));
	SCOPED(error)
	absent = error_new(ERR_NOT_FOUND, "%s has run a test %s",
			   query->machine ? "no machine of that name" : "no machine", query->test);
	AUTO_JSON list = json_array();
	bool any = false;
	for (size_t i = 0; i < rows_count(machines); i++) {
		SCOPED(rows) runs = NULL;
		TRY(db_query(db, runs_sql,
			     DB_ARGS(db_i64(rows_i64(machines, i, 0)), db_i32((int32_t)rows_i64(machines, i, 3)),
				     db_id(query->last)),
			     &runs));
		if (!rows_count(runs))
			continue;
		AUTO_JSON entry = json_pack("{so so so}", "suite", json_text(rows_text(machines, i, 1)), "machine",
					    json_text(rows_text(machines, i, 2)), "test", json_text(query->test));
		struct error *err = write(db, &(struct course){ query, rows_i64(machines, i, 0),
								rows_text(machines, i, 1), runs, entry });
		if (!error_is(err, ERR_NOT_FOUND))
			TRY(err);
		any |= !err;
		if (err) {
			error_free(absent);
			absent = err;
		} else if (json_object_get(entry, "points")) {
			json_push(list, TAKE(entry));
		}
	}
	if (!any)
		return TAKE(absent);
	*out = TAKE(list);
	return NULL;
}

static struct error *choose_measure(const struct course *course, const struct measures *measures, size_t *chosen)
{
	AUTO_FREE bool *has = xcalloc(measures->list.count, sizeof *has);
	AUTO_PACKED_RESULT entry = { 0 };
	for (size_t row = 0; row < rows_count(course->runs); row++) {
		packed_result_from_row(measures->suite, course->runs, row, &entry);
		vector_for_each(value, &entry.values)
			if (measures->of_slot[value->slot] != SIZE_MAX)
				has[measures->of_slot[value->slot]] = true;
	}
	const char *wanted = course->query->metric;
	json_t *names = json_array();
	*chosen = SIZE_MAX;
	for (size_t i = 0; i < measures->list.count; i++) {
		if (has[i])
			json_push(names, json_text(measures->list.items[i].name));
		if (*chosen == SIZE_MAX && (wanted ? text_equal(wanted, measures->list.items[i].name) : has[i]))
			*chosen = i;
	}
	json_put(course->entry, "metrics", names);
	if (*chosen == SIZE_MAX && wanted)
		return error_new(ERR_NOT_FOUND, "the suite %s has no metric %s", course->suite, wanted);
	*chosen = *chosen == SIZE_MAX ? 0 : *chosen;
	return NULL;
}

static struct error *write_metric(struct db *db, const struct course *course)
{
	SCOPED(measures) measures = NULL;
	size_t chosen;
	TRY(measures_load(db, course->suite, &measures));
	TRY(choose_measure(course, measures, &chosen));
	const struct compared_metric *metric = &measures->list.items[chosen];
	SCOPED(regressions) changes = NULL;
	json_t *points = json_array();
	json_put(course->entry, "metric", json_text(metric->name));
	json_put(course->entry, "unit", json_text(metric->unit));
	json_put(course->entry, "bigger_is_better", json_boolean(metric->traits.bigger_is_better));
	json_put(course->entry, "points", points);

	AUTO_PACKED_RESULT entry = { 0 };
	for (size_t row = 0; row < rows_count(course->runs); row++) {
		struct bytes hash = packed_result_from_row(measures->suite, course->runs, row, &entry);
		json_t *point = point_of(course->runs, row), *samples = json_array();
		double best = NAN;
		vector_for_each(value, &entry.values) {
			if (measures->of_slot[value->slot] != chosen || !isfinite(value->number))
				continue;
			json_push(samples, json_number(value->number));
			best = (metric->traits.bigger_is_better ? fmax : fmin)(best, value->number);
		}
		json_put(point, "value", json_number(best));
		json_put(point, "samples", samples);
		json_put(point, "failed", json_boolean(entry.failed));
		json_put(point, "hash", hash.size ? json_stringn((const char *)hash.data, hash.size) : json_null());
		json_push(points, point);
	}
	TRY(regressions_load(db,
			     &(struct regression_query){ .machine_id = course->machine_id,
							 .test = course->query->test,
							 .metric = metric->name },
			     &changes));
	json_put(course->entry, "changes", regressions_json(changes));
	return NULL;
}

struct error *history_of_metric(struct db *db, const struct history_query *query, json_t **out)
{
	return for_each_machine(db, query, write_metric, out);
}

/* Symbols by identity, each with its costs at the points where it has any. */
struct cost_table {
	struct names identities;
	VECTOR(struct cost_line {
		const char *binary, *name;
		VECTOR(struct point_cost {
			size_t point;
			uint64_t period;
		}) costs;
		double peak_share;
	}) lines;
	size_t filled;
};

static void cost_table_clear(struct cost_table *table)
{
	names_clear(&table->identities);
	vector_for_each(line, &table->lines)
		vector_clear(&line->costs);
	vector_clear(&table->lines);
}

static void add_column(struct cost_table *table, const struct profile *profile, size_t event, const char *wanted)
{
	AUTO_BUFFER key = { 0 };
	vector_for_each(symbol, &profile->symbols) {
		const char *binary = profile->binaries.items[symbol->binary].path;
		key.size = 0;
		symbol_identity(symbol->name, &key);
		if (wanted && !text_equal(buffer_text(&key), wanted) && !text_equal(symbol->raw_name, wanted))
			continue;
		size_t number = names_add(&table->identities, buffer_text(&key));
		if (number == table->lines.count)
			vector_add(&table->lines);
		struct cost_line *line = &table->lines.items[number];
		if (!line->costs.count || line->costs.items[line->costs.count - 1].point != table->filled)
			vector_push(&line->costs, { .point = table->filled });
		struct point_cost *cost = &line->costs.items[line->costs.count - 1];
		if (!cost->period) {
			line->binary = binary;
			line->name = symbol->name;
		}
		cost->period += symbol->costs[event].period;
		line->peak_share =
			fmax(line->peak_share, cost_percent(symbol->costs[event], profile->events.items[event].total));
	}
	table->filled++;
}

static int compare_peaks(const void *left, const void *right)
{
	const struct cost_line *a = left, *b = right;
	return COMPARE(b->peak_share, a->peak_share) ?: strcmp(a->name, b->name);
}

static json_t *hottest_lines(struct cost_table *table, json_t *points)
{
	json_t *lines = json_array();
	vector_sort(&table->lines, compare_peaks);
	for (size_t i = 0; i < MIN(table->lines.count, HOTTEST_SYMBOLS); i++) {
		const struct cost_line *line = &table->lines.items[i];
		json_t *costs = json_array();
		for (size_t at = 0; at < table->filled; at++)
			json_push(costs, json_null());
		vector_for_each(cost, &line->costs) {
			json_t *point = json_array_get(points, cost->point);
			if (cost->period)
				json_array_set_new(costs, cost->point, json_u64(cost->period));
			json_put(point, "other", json_u64((uint64_t)json_get_integer(point, "other") - cost->period));
		}
		json_push(lines, json_pack("{so so so}", "binary", json_text(line->binary), "name",
					   json_text(line->name), "costs", costs));
	}
	return lines;
}

static json_t *point_with_totals(const struct course *course, size_t row, const struct profile *profile, size_t event)
{
	uint64_t total = profile->events.items[event].total.period, unresolved = 0;
	vector_for_each(gap, &profile->unresolved)
		unresolved += gap->costs[event].period;
	json_t *point = point_of(course->runs, row);
	json_put(point, "total", json_u64(total));
	json_put(point, "other", json_u64(total - unresolved));
	json_put(point, "unresolved", json_u64(unresolved));
	json_put(point, "at_most", json_number((double)total * profile->threshold / 100));
	json_put(point, "incomplete", json_boolean(profile->incomplete));
	return point;
}

static struct error *write_symbols(struct db *db, const struct course *course)
{
	size_t count = rows_count(course->runs), event;
	AUTO_FREE int64_t *runs = xcalloc(count, sizeof *runs);
	for (size_t row = 0; row < count; row++)
		runs[row] = rows_i64(course->runs, row, RUN_ID);
	SCOPED(stored_profiles) profiles = NULL;
	TRY(profiles_load_across(db, runs, count, course->query->test, &profiles));
	const struct profile *latest = NULL;
	vector_for_each(stored, &profiles->list)
		latest = stored->profile && stored->profile->events.count ? stored->profile : latest;
	if (!latest)
		return NULL;
	TRY(event_choose(latest, course->query->event, &event));
	const char *event_name = latest->events.items[event].name, *symbol = course->query->symbol;

	AUTO_BUFFER wanted = { 0 };
	symbol_identity(symbol ?: "", &wanted);
	__attribute__((cleanup(cost_table_clear))) struct cost_table table = { 0 };
	AUTO_JSON points = json_array();
	size_t row = 0;
	vector_for_each(stored, &profiles->list) {
		while (runs[row] != stored->run)
			row++;
		SCOPED(error) lacks_event = stored->profile ? event_choose(stored->profile, event_name, &event) : NULL;
		if (!stored->profile || lacks_event)
			continue;
		json_push(points, point_with_totals(course, row, stored->profile, event));
		add_column(&table, stored->profile, event, symbol ? buffer_text(&wanted) : NULL);
	}
	if (symbol && !table.lines.count)
		return error_new(ERR_NOT_FOUND, "%s is above the threshold in no profile of %s", symbol,
				 course->query->test);
	json_t *events = json_array();
	vector_for_each(each, &latest->events)
		json_push(events, json_text(each->name));
	json_put(course->entry, "event", json_text(event_name));
	json_put(course->entry, "events", events);
	json_put(course->entry, "symbols", hottest_lines(&table, points));
	json_put(course->entry, "points", TAKE(points));
	return NULL;
}

struct error *history_of_symbols(struct db *db, const struct history_query *query, json_t **out)
{
	return for_each_machine(db, query, write_symbols, out);
}
