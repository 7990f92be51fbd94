#include "views/metric_history.h"

#include "base/text.h"
#include "db/analysis/metric_choice.h"
#include "db/pg/db.h"
#include "db/runs/merged_series.h"
#include "model/value.h"
#include "views/measure_samples.h"
#include "views/trend.h"

/* Sets a flag for each measure that the test has in any run. */
static void find_measures(const struct measures *measures, const struct test_runs *runs, bool *present)
{
	AUTO_PACKED_RESULT result = { 0 };
	for (size_t row = 0; row < runs->ids.count; row++) {
		packed_result_from_row(measures->suite, runs->results, row, &result);
		vector_for_each(value, &result.values)
			if (measure_of_slot(measures, value->slot) != SIZE_MAX)
				present[measure_of_slot(measures, value->slot)] = true;
	}
}

/* The one that is named, or else the first that the test has, or else the suite's main one. */
static struct error *choose_measure(const struct measures *measures, const bool *present, const char *name,
				    size_t *chosen)
{
	if (name)
		return measures_find(measures, name, chosen);
	const bool *first = memchr(present, true, measures->list.count);
	*chosen = first ? (size_t)(first - present) : 0;
	return NULL;
}

static void add_points(const struct measures *measures, size_t measure, const struct test_runs *runs,
		       struct arena *arena, struct metric_history *history)
{
	AUTO_PACKED_RESULT result = { 0 };
	AUTO_VECTOR struct finite_samples samples = { 0 };
	AUTO_PACKED_RESULT later = { 0 };
	vector_for_each(order, &runs->orders) {
		struct bytes hash = packed_result_from_row(measures->suite, runs->results, order->first_row, &result);
		for (size_t i = 1; i < order->row_count; i++) {
			struct bytes later_hash =
				packed_result_from_row(measures->suite, runs->results, order->first_row + i, &later);
			hash = later_hash.size || result.failed ? later_hash : hash;
			packed_result_pool(&result, &later);
		}
		measure_samples(measures, &result, measure, &samples);
		*vector_add(&history->points) = (struct metric_point){
			.run = order->run,
			.run_count = order->row_count,
			.value = value_of_samples(samples.items, samples.count, history->bigger_is_better,
						  history->use_median),
			.samples =
				samples.count ? arena_copy(arena, samples.items, samples.count * sizeof(double)) : NULL,
			.sample_count = samples.count,
			.hash = hash.size ? arena_text_n(arena, (const char *)hash.data, hash.size) : NULL,
		};
	}
}

/* Adds a history that has its metric and its changes, but no points yet. */
static struct error *begin_history(struct db *db, const struct test_runs *runs, const struct compared_metric *metric,
				   struct metric_histories *histories, struct metric_history **out)
{
	*out = vector_add(&histories->list);
	**out = (struct metric_history){
		.name = runs->name,
		.metric = arena_text(&histories->arena, metric->name),
		.unit = arena_text(&histories->arena, metric->unit),
		.bigger_is_better = metric->traits.bigger_is_better,
		.use_median = metric->traits.use_median,
	};
	struct regression_query steps = { .machine_id = runs->name.machine_id,
					  .test = runs->name.test,
					  .metric = metric->name };
	return regressions_load(db, &steps, &(*out)->changes);
}

static struct error *add_history(struct db *db, const struct history_query *query, const struct test_runs *runs,
				 void *context)
{
	struct metric_histories *histories = context;
	struct arena *arena = &histories->arena;
	SCOPED(measures) measures = NULL;
	TRY(measures_load(db, runs->name.suite, &measures));
	AUTO_FREE bool *present = xcalloc(measures->list.count, sizeof *present);
	size_t chosen;
	find_measures(measures, runs, present);
	TRY(choose_measure(measures, present, query->metric, &chosen));

	struct metric_history *history;
	TRY(begin_history(db, runs, &measures->list.items[chosen], histories, &history));
	for (size_t i = 0; i < measures->list.count; i++)
		if (present[i])
			vector_push(&history->metrics, arena_text(arena, measures->list.items[i].name));
	add_points(measures, chosen, runs, arena, history);
	int64_t machine_id = runs->name.machine_id;
	struct regression_query failures = { .machine_id = machine_id, .test = runs->name.test, .kind = "failure" };
	struct regression_query of_suite = { .machine_id = machine_id, .metric = history->metric, .kind = "suite" };
	TRY(regressions_load(db, &failures, &history->failures));
	return regressions_load(db, &of_suite, &history->suite_changes);
}

static struct error *add_mean_history(struct db *db, const struct history_query *query, const struct test_runs *runs,
				      void *context)
{
	struct metric_histories *histories = context;
	SCOPED(trend) trend = NULL;
	TRY(trend_load(db,
		       &(struct trend_query){
			       .machine_id = runs->name.machine_id, .last = query->last, .metric = query->metric },
		       &trend));
	struct metric_history *history;
	TRY(begin_history(db, runs, trend->metric ?: trend->measures->list.items, histories, &history));
	history->unit = NULL;
	vector_for_each(name, &trend->metrics)
		vector_push(&history->metrics, arena_text(&histories->arena, *name));
	vector_for_each(point, &trend->points) {
		struct metric_point *added = vector_add(&history->points);
		*added = (struct metric_point){ .run = point->run, .value = point->index, .test_count = point->tests };
		added->run.order = arena_text(&histories->arena, point->run.order);
	}
	return NULL;
}

/* The points are some of the series' orders, in the same sequence. */
static struct error *place_points(struct db *db, const struct merged_series *series, struct metric_history *history)
{
	AUTO_ORDER_CACHE cache = { 0 };
	size_t next = 0;
	vector_for_each(order, series) {
		if (next < history->points.count && text_equal(history->points.items[next].run.order, order->name)) {
			history->points.items[next++].position = order->position;
		} else if (next) {
			struct history_run run = { .id = order->last_run,
						   .order = order->name,
						   .time = order->start_time };
			TRY(order_shorten(db, &cache, run.id, run.order, &run.short_order));
			vector_push(&history->missing, { .run = run, .position = order->position });
		}
	}
	return NULL;
}

static struct error *place_all_points(struct db *db, struct metric_histories *histories)
{
	AUTO_VECTOR VECTOR(struct merged_series) series = { 0 };
	vector_for_each(history, &histories->list)
		vector_push(&series, { .machine_id = history->name.machine_id });
	TRY(series_merge(db, series.items, series.count, &histories->arena));
	for (size_t i = 0; i < series.count; i++)
		TRY(place_points(db, &series.items[i], &histories->list.items[i]));
	return NULL;
}

struct error *metric_histories_load(struct db *db, const struct history_query *query, struct metric_histories **out)
{
	SCOPED(metric_histories) histories = NEW(struct metric_histories);
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	if (text_equal(query->test, ALL_TESTS))
		TRY(history_visit_machines(db, query, &histories->arena, add_mean_history, histories));
	else
		TRY(history_visit(db, query, &histories->arena, add_history, histories));
	TRY(place_all_points(db, histories));
	*out = TAKE(histories);
	return NULL;
}

void metric_histories_free(struct metric_histories *histories)
{
	if (!histories)
		return;
	vector_for_each(history, &histories->list) {
		vector_clear(&history->metrics);
		vector_clear(&history->points);
		vector_clear(&history->missing);
		regressions_free(history->changes);
		regressions_free(history->failures);
		regressions_free(history->suite_changes);
	}
	vector_clear(&histories->list);
	arena_clear(&histories->arena);
	free(histories);
}

static json_t *place_json(const struct metric_point *point)
{
	json_t *object = history_run_json(&point->run);
	json_put(object, "position", json_u64(point->position));
	return object;
}

static json_t *point_json(const struct metric_point *point)
{
	json_t *object = place_json(point), *samples = json_array();
	for (size_t i = 0; i < point->sample_count; i++)
		json_push(samples, json_number(point->samples[i]));
	json_put(object, "value", json_number(point->value));
	json_put(object, "samples", samples);
	if (point->test_count)
		json_put(object, "tests", json_u64(point->test_count));
	if (point->run_count)
		json_put(object, "runs", json_u64(point->run_count));
	json_put(object, "hash", json_text(point->hash));
	return object;
}

json_t *metric_histories_json(const struct metric_histories *histories)
{
	json_t *list = json_array();
	vector_for_each(history, &histories->list) {
		json_t *object = history_name_json(&history->name), *metrics = json_array(), *points = json_array();
		json_push_texts(metrics, history->metrics);
		vector_for_each(point, &history->points)
			json_push(points, point_json(point));
		json_t *missing = json_array();
		vector_for_each(point, &history->missing)
			json_push(missing, place_json(point));
		json_put(object, "metrics", metrics);
		json_put(object, "metric", json_text(history->metric));
		json_put(object, "unit", json_text(history->unit));
		json_put(object, "bigger_is_better", json_boolean(history->bigger_is_better));
		json_put(object, "statistic", json_text(statistic_name(history->use_median)));
		json_put(object, "points", points);
		json_put(object, "missing", missing);
		json_put(object, "changes", regressions_json(history->changes));
		json_put(object, "failures", history->failures ? regressions_json(history->failures) : json_array());
		json_put(object, "suite_changes",
			 history->suite_changes ? regressions_json(history->suite_changes) : json_array());
		json_push(list, object);
	}
	return list;
}
