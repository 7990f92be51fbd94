#include "views/noise.h"

#include "compare/run_metrics.h"
#include "compare/stats.h"
#include "db/analysis/metric_choice.h"
#include "db/analysis/order_list.h"
#include "db/machine.h"
#include "db/mutes.h"
#include "db/pg/db.h"

/* A test that none of so many of the last runs has is taken to be retired. */
enum { CURRENT_RUNS = 8 };

/* One measure of the current tests. */
struct inputs {
	struct arena arena;
	const struct metric_matrix *matrix;
	size_t measure;
	uint32_t machine_fields[HISTORY_RUNS];
	bool *has_measure;
	VECTOR(const struct point *) tests; /* In the order of the report's. */
	struct noise_report *report;
};

static void inputs_clear(struct inputs *inputs)
{
	vector_clear(&inputs->tests);
	arena_clear(&inputs->arena);
}

static bool has_samples(const struct point *points, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (points[i].samples)
			return true;
	return false;
}

static void add_test(void *context, const struct matrix_test *test)
{
	struct inputs *inputs = context;
	size_t columns = inputs->matrix->columns;
	bool is_current = false;
	for (size_t column = columns - MIN(columns, CURRENT_RUNS); column < columns; column++)
		is_current |= test->cells[column].present;
	if (!is_current)
		return;
	for (size_t i = 0; i < inputs->report->measures->list.count; i++)
		inputs->has_measure[i] |= has_samples(test->points + i * columns, columns);
	const struct point *own = test->points + inputs->measure * columns;
	if (!has_samples(own, columns))
		return;
	struct point *points = arena_alloc(&inputs->arena, columns, sizeof *points);
	vector_push(&inputs->tests, memcpy(points, own, columns * sizeof *points));
	vector_push(&inputs->report->tests, { .id = test->id });
}

static struct error *add_tests(struct metric_matrix *matrix, const char *metric, struct inputs *inputs)
{
	const struct measures *measures = inputs->report->measures;
	const struct matrix_visitor visitor = { .visit = add_test, .context = inputs };
	inputs->matrix = matrix;
	inputs->has_measure = arena_alloc(&inputs->arena, measures->list.count, sizeof(bool));
	if (metric)
		TRY(measures_find(measures, metric, &inputs->measure));
	TRY(metric_matrix_visit(matrix, &visitor));
	struct strings *metrics = &inputs->report->metrics;
	for (size_t i = 0; i < measures->list.count; i++)
		if (inputs->has_measure[i])
			vector_push(metrics, measures->list.items[i].name);
	if (!metric && !inputs->tests.count && metrics->count) {
		TRY(measures_find(measures, metrics->items[0], &inputs->measure));
		TRY(metric_matrix_visit(matrix, &visitor));
	}
	inputs->report->metric = &measures->list.items[inputs->measure];
	return NULL;
}

static void measure_noise(const struct inputs *inputs)
{
	struct test_sample sample = test_sample_of(inputs->tests.count, inputs->matrix->columns);
	const struct point *sampled[SAMPLE_TESTS];
	for (size_t i = 0; i < sample.count; i++)
		sampled[i] = inputs->tests.items[test_sample_pick(&sample, i)];
	sample.tests = sampled;
	sample.machine_fields = inputs->machine_fields;
	struct machine_model model;
	machine_model_fit(&model, &sample, 0, inputs->report->metric->traits);
	for (size_t i = 0; i < inputs->tests.count; i++) {
		struct metric_noise noise = metric_noise_of(&model, inputs->tests.items[i]);
		inputs->report->tests.items[i].noise = reported_ratio(noise.least_seen);
		inputs->report->tests.items[i].spike_rate = reported_ratio(noise.spike_rate);
	}
	machine_model_clear(&model);
}

static struct error *fetch_recent_runs(struct db *db, int64_t machine_id, struct inputs *inputs,
				       struct metric_matrix **out)
{
	struct noise_report *report = inputs->report;
	AUTO_ORDER_LIST orders = { 0 };
	TRY(order_list_add_latest(db, machine_id, HISTORY_RUNS, &orders));
	if (!orders.list.count)
		return error_new(ERR_NOT_FOUND, "the machine has no runs");
	report->runs = orders.list.count;
	report->machine = arena_text(&report->arena, orders.machine);
	TRY(measures_load(db, orders.suite, &report->measures));
	for (size_t i = 0; i < report->runs; i++)
		inputs->machine_fields[i] = orders.list.items[i].machine_fields;
	return order_list_fetch(db, report->measures, &orders, 0, report->runs, out);
}

static struct error *name_tests(struct db *db, int64_t machine_id, struct noise_report *report)
{
	static const char sql[] = "SELECT (SELECT name FROM test WHERE id = wanted)"
				  " FROM unnest($1) WITH ORDINALITY list(wanted, number)"
				  " ORDER BY number";
	AUTO_DB_ARRAY ids = { .type = DB_I32 };
	vector_for_each(test, &report->tests)
		db_array_add(&ids, db_i32((int32_t)test->id));
	SCOPED(rows) names = NULL;
	AUTO_VECTOR struct muted_tests muted = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_array(&ids)), &names));
	TRY(muted_tests_load(db, machine_id, &muted));
	for (size_t i = 0; i < report->tests.count; i++) {
		struct noisy_test *test = &report->tests.items[i];
		test->name = arena_text(&report->arena, rows_text(names, i, 0) ?: "");
		test->muted = muted_tests_has(&muted, test->id);
	}
	return NULL;
}

static int compare_noisiest_first(const void *a, const void *b)
{
	const struct noisy_test *x = a, *y = b;
	return COMPARE(!!isnan(x->noise), !!isnan(y->noise)) ?: COMPARE(y->noise, x->noise) ?: strcmp(x->name, y->name);
}

static struct noise_summary summarise(const struct noise_report *report)
{
	struct noise_summary summary = { .tests = report->tests.count,
					 .conclusive_noise = conclusive_noise(report->metric) };
	AUTO_VECTOR VECTOR(double) noises = { 0 };
	double spike_rates = 0, rated = 0;
	vector_for_each(test, &report->tests) {
		summary.muted += test->muted;
		summary.inconclusive += !(test->noise <= summary.conclusive_noise);
		if (!isnan(test->noise))
			vector_push(&noises, test->noise);
		if (!isnan(test->spike_rate)) {
			spike_rates += test->spike_rate;
			rated++;
		}
	}
	summary.median_noise = noises.count ? reported_ratio(median(noises.items, noises.count)) : NAN;
	summary.spike_rate = rated ? reported_ratio(spike_rates / rated) : NAN;
	return summary;
}

struct error *noise_report_load(struct db *db, const struct noise_query *query, struct noise_report **out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(noise_report) report = NEW(struct noise_report);
	SCOPED(metric_matrix) matrix = NULL;
	__attribute__((cleanup(inputs_clear))) struct inputs inputs = { .report = report };
	int64_t machine_id;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(machine_find(db, query->suite, query->machine, query->branch, &machine_id));
	TRY(fetch_recent_runs(db, machine_id, &inputs, &matrix));
	TRY(add_tests(matrix, query->metric, &inputs));
	measure_noise(&inputs);
	TRY(name_tests(db, machine_id, report));
	vector_sort(&report->tests, compare_noisiest_first);
	report->summary = summarise(report);
	if (query->limit)
		report->tests.count = MIN(report->tests.count, (size_t)query->limit);
	*out = TAKE(report);
	return NULL;
}

void noise_report_free(struct noise_report *report)
{
	if (!report)
		return;
	measures_free(report->measures);
	vector_clear(&report->metrics);
	vector_clear(&report->tests);
	arena_clear(&report->arena);
	free(report);
}

static json_t *summary_json(const struct noise_summary *summary)
{
	return json_pack("{so so so so so so}", "tests", json_u64(summary->tests), "muted", json_u64(summary->muted),
			 "inconclusive", json_u64(summary->inconclusive), "conclusive_noise",
			 json_number(summary->conclusive_noise), "median_noise", json_number(summary->median_noise),
			 "spike_rate", json_number(summary->spike_rate));
}

json_t *noise_report_json(const struct noise_report *report)
{
	json_t *object = json_object(), *metrics = json_array(), *tests = json_array();
	json_push_texts(metrics, report->metrics);
	vector_for_each(test, &report->tests)
		json_push(tests,
			  json_pack("{so so so sb}", "name", json_text(test->name), "noise", json_number(test->noise),
				    "spike_rate", json_number(test->spike_rate), "muted", test->muted));
	json_put(object, "suite", json_text(report->measures->suite->name));
	json_put(object, "machine", json_text(report->machine));
	json_put(object, "metric", json_text(report->metric->name));
	json_put(object, "metrics", metrics);
	json_put(object, "runs", json_u64(report->runs));
	json_put(object, "summary", summary_json(&report->summary));
	json_put(object, "tests", tests);
	return object;
}
