#include "views/trend.h"

#include "base/hash.h"
#include "db/analysis/metric_choice.h"
#include "db/analysis/order_list.h"
#include "db/pg/db.h"
#include "model/value.h"
#include "views/measure_samples.h"

/* So many orders' results are in memory at a time. */
enum { ORDERS_PER_FETCH = 16 };

struct chained_test {
	double value;  /* At the order that is being read, or NaN. */
	double offset; /* At the last order that had it: the logarithm of its value, less that of the index. */
	size_t seen;   /* That order's number, from 1. 0 if there has been none. */
};

KHASH_INIT(chain, uint64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

struct chain {
	khash_t(chain) *index_of_test;
	VECTOR(struct chained_test) tests;
	VECTOR(size_t) measured; /* The tests with a value at the order that is being read. */
	size_t orders;
	double level; /* The index's logarithm. */
};

static void chain_clear(struct chain *chain)
{
	kh_destroy(chain, chain->index_of_test);
	vector_clear(&chain->tests);
	vector_clear(&chain->measured);
}

static void chain_add(struct chain *chain, int64_t test_id, double value)
{
	int added;
	khiter_t at = kh_put(chain, chain->index_of_test, (uint64_t)test_id, &added);
	if (added) {
		kh_value(chain->index_of_test, at) = chain->tests.count;
		vector_push(&chain->tests, { .value = NAN });
	}
	size_t index = kh_value(chain->index_of_test, at);
	assert(index < chain->tests.count && chain->tests.items);
	vector_push(&chain->measured, index);
	chain->tests.items[index].value = value;
}

/*
 * If the previous order had only a few of the tests, the others count too, from where they were last seen. The few
 * would otherwise leave their own changes in the index for good.
 */
static void chain_end_order(struct chain *chain)
{
	struct {
		double sum, count;
	} shared = { 0 }, known = { 0 };
	vector_for_each(index, &chain->measured) {
		struct chained_test *test = &chain->tests.items[*index];
		test->value = log(test->value);
		if (!test->seen)
			continue;
		known.sum += test->value - test->offset;
		known.count++;
		if (test->seen == chain->orders) {
			shared.sum += test->value - test->offset;
			shared.count++;
		}
	}
	if (known.count)
		chain->level = shared.count >= known.count / 2 ? shared.sum / shared.count : known.sum / known.count;
	chain->orders++;
	vector_for_each(index, &chain->measured) {
		struct chained_test *test = &chain->tests.items[*index];
		*test = (struct chained_test){ .value = NAN,
					       .offset = test->value - chain->level,
					       .seen = chain->orders };
	}
	chain->measured.count = 0;
}

/* NaN unless the test passed with a positive value, since only such values have a ratio. */
static double usable_value(const struct measures *measures, const struct packed_result *result, size_t measure,
			   struct finite_samples *scratch)
{
	measure_samples(measures, result, measure, scratch);
	struct metric_traits traits = measures->list.items[measure].traits;
	double value = value_of_samples(scratch->items, scratch->count, traits.bigger_is_better, traits.use_median);
	return value > 0 && !result->failed ? value : NAN;
}

/* Sets the flag of each measure in which the test has a usable value. */
static void note_measures(const struct measures *measures, const struct packed_result *result, bool *present)
{
	vector_for_each(value, &result->values) {
		size_t measure = measure_of_slot(measures, value->slot);
		if (measure != SIZE_MAX)
			present[measure] |= value->number > 0 && isfinite(value->number) && !result->failed;
	}
}

static struct error *add_order(const struct measures *measures, size_t measure, struct cursor entries,
			       struct chain *chain, bool *present)
{
	AUTO_PACKED_RESULT result = { 0 };
	AUTO_VECTOR struct finite_samples scratch = { 0 };
	while (cursor_left(&entries)) {
		TRY(packed_results_next(&entries, &result));
		note_measures(measures, &result, present);
		double value = usable_value(measures, &result, measure, &scratch);
		if (!isnan(value))
			chain_add(chain, result.test_id, value);
	}
	return NULL;
}

static struct error *add_points(struct db *db, const struct order_list *orders, size_t measure, bool *present,
				struct trend *trend)
{
	__attribute__((cleanup(chain_clear))) struct chain chain = { .index_of_test = allocated(kh_init(chain)) };
	AUTO_ORDER_CACHE cache = { 0 };
	SCOPED(metric_matrix) fetched = NULL;
	for (size_t i = 0; i < orders->list.count; i++) {
		if (i % ORDERS_PER_FETCH == 0) {
			metric_matrix_free(TAKE(fetched));
			TRY(order_list_fetch(db, trend->measures, orders, i,
					     MIN(ORDERS_PER_FETCH, orders->list.count - i), &fetched));
		}
		TRY(add_order(trend->measures, measure, fetched->packed.items[i % ORDERS_PER_FETCH], &chain, present));
		if (!chain.measured.count)
			continue;
		const struct listed_order *order = &orders->list.items[i];
		struct trend_point point = { .run = { .id = order->run.id,
						      .order = arena_text(&trend->arena, order->name),
						      .time = order->start_time },
					     .tests = chain.measured.count };
		chain_end_order(&chain);
		point.index = exp(chain.level);
		TRY(order_shorten(db, &cache, point.run.id, point.run.order, &point.run.short_order));
		vector_push(&trend->points, point);
	}
	return NULL;
}

struct error *trend_load(struct db *db, const struct trend_query *query, struct trend **out)
{
	SCOPED(transaction) snapshot = NULL;
	AUTO_ORDER_LIST orders = { 0 };
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(order_list_add_latest(db, query->machine_id, (size_t)query->last ?: ALL_ORDERS, &orders));
	if (!orders.list.count)
		return error_new(ERR_NOT_FOUND, "there is no machine %" PRId64 " with runs", query->machine_id);

	SCOPED(trend) trend = NEW(struct trend);
	TRY(measures_load(db, orders.suite, &trend->measures));
	const struct measures *measures = trend->measures;
	AUTO_FREE bool *present = xcalloc(measures->list.count, sizeof *present);
	size_t measure = 0;
	if (query->metric)
		TRY(measures_find(measures, query->metric, &measure));
	TRY(add_points(db, &orders, measure, present, trend));
	const bool *first = memchr(present, true, measures->list.count);
	if (!query->metric && first && first != present) {
		measure = (size_t)(first - present);
		TRY(add_points(db, &orders, measure, present, trend));
	}
	trend->metric = query->metric || first ? &measures->list.items[measure] : NULL;
	for (size_t i = 0; i < measures->list.count; i++)
		if (present[i])
			vector_push(&trend->metrics, measures->list.items[i].name);
	*out = TAKE(trend);
	return NULL;
}

void trend_free(struct trend *trend)
{
	if (!trend)
		return;
	measures_free(trend->measures);
	vector_clear(&trend->metrics);
	vector_clear(&trend->points);
	arena_clear(&trend->arena);
	free(trend);
}

json_t *trend_json(const struct trend *trend)
{
	json_t *points = json_array();
	vector_for_each(point, &trend->points)
		json_push(points, json_pack("{sI so so}", "run", (json_int_t)point->run.id, "order",
					    json_text(point->run.order), "index", json_number(point->index)));
	return json_pack("{so so}", "metric", json_text(trend->metric ? trend->metric->name : NULL), "points", points);
}
