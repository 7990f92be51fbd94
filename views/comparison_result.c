#include "views/comparison_result.h"

#include "base/text.h"
#include "compare/stats.h"

struct builder {
	struct arena *arena;
	const struct run_change *run;
	enum comparison_detail detail;
	size_t spark_metric;
};

static bool has_finding(const struct run_change *run, const struct test_change *test, enum finding finding)
{
	for (size_t i = 0; i < run->runs.metric_count; i++)
		if (test->metrics[i].finding == finding)
			return true;
	return false;
}

static struct comparison_summary summarise_tests(const struct run_change *run)
{
	struct comparison_summary summary = { .tests = run->runs.test_count };
	for (const struct test_change *test = run->tests; test < run->tests + run->runs.test_count; test++) {
		summary.verdicts[test->verdict]++;
		summary.statuses[test->status]++;
		if (test->verdict != VERDICT_UNCHANGED)
			continue;
		if (has_finding(run, test, FINDING_SAME_BINARY))
			summary.same_binary++;
		else if (has_finding(run, test, FINDING_TOO_FEW_SAMPLES))
			summary.too_few_samples++;
		else if (has_finding(run, test, FINDING_TOO_SMALL))
			summary.too_small++;
	}
	return summary;
}

static bool is_measured(const struct metric_change *change)
{
	return !isnan(change->before) || !isnan(change->after);
}

static bool is_measured_in_any_test(const struct run_change *run, size_t metric)
{
	for (size_t i = 0; i < run->runs.test_count; i++)
		if (is_measured(&run->tests[i].metrics[metric]))
			return true;
	return false;
}

static struct metric_summary summarise_metric(const struct builder *builder, size_t metric)
{
	const struct run_change *run = builder->run;
	const struct compared_metric *compared = &run->runs.metrics[metric];
	struct metric_summary summary = {
		.name = arena_text(builder->arena, compared->name),
		.unit = arena_text(builder->arena, compared->unit),
		.bigger_is_better = compared->traits.bigger_is_better,
	};
	double log_sum = 0;
	for (size_t i = 0; i < run->runs.test_count; i++) {
		const struct metric_change *change = &run->tests[i].metrics[metric];
		summary.regressed += change->verdict == VERDICT_REGRESSED;
		summary.improved += change->verdict == VERDICT_IMPROVED;
		if (!isnan(change->ratio) && change->finding != FINDING_FAILED) {
			log_sum += log(change->ratio);
			summary.tests++;
		}
	}
	summary.geomean = summary.tests ? reported_ratio(exp(log_sum / (double)summary.tests)) : NAN;
	return summary;
}

static struct function_summary summarise_function(struct arena *arena, const struct function_change *function)
{
	struct function_summary summary = {
		.binary = arena_text(arena, function->first->symbol->binary),
		.name = arena_text(arena, function->first->symbol->name),
		.event = arena_text(arena, function->event),
		.verdict = function->first->verdict,
		.ratio = reported_ratio(function->after / function->before),
		.change = reported_ratio(function->share / (double)function->tests.count),
	};
	arena_list_init(&summary.tests, arena, function->tests.count);
	vector_for_each(name, &function->tests)
		*arena_list_add(&summary.tests) = arena_text(arena, *name);
	return summary;
}

static void add_spark(struct arena *arena, const struct point *points, size_t count, struct metric_comparison *metric)
{
	double last = 0;
	for (size_t i = 0; i < count; i++)
		if (points[i].samples && points[i].best != 0)
			last = fabs(points[i].best);
	arena_list_init(&metric->spark, arena, count);
	for (size_t i = 0; i < count; i++)
		*arena_list_add(&metric->spark) =
			points[i].samples ? reported_number(rint(1000 * points[i].best / last)) : NAN;
}

static struct metric_comparison build_metric(const struct builder *builder, const struct test_change *test,
					     size_t index)
{
	const struct compared_runs *runs = &builder->run->runs;
	const struct metric_change *change = &test->metrics[index];
	struct metric_comparison metric = {
		.name = arena_text(builder->arena, runs->metrics[index].name),
		.before = reported_number(change->before),
		.after = reported_number(change->after),
		.verdict = change->verdict,
		.finding = change->finding,
		.ratio = reported_ratio(change->ratio),
		.noise = reported_ratio(change->noise),
	};
	if (builder->detail == COMPARISON_LEAN &&
	    (index == builder->spark_metric || change->verdict != VERDICT_UNCHANGED))
		add_spark(builder->arena, test->test->points + index * runs->columns, runs->column[AFTER] + 1, &metric);
	return metric;
}

static size_t count_notes(const struct test_change *change)
{
	const char *const *errors = change->test->profile_errors;
	return (change->hotspots ? change->hotspots->notes.count : 0) + !!errors[BEFORE] + !!errors[AFTER];
}

static void add_notes(struct arena *arena, const struct test_change *change, struct test_comparison *test)
{
	arena_list_init(&test->notes, arena, count_notes(change));
	if (change->hotspots)
		vector_for_each(note, &change->hotspots->notes)
			*arena_list_add(&test->notes) = arena_text(arena, *note);
	for (enum side side = BEFORE; side < SIDES; side++)
		if (change->test->profile_errors[side])
			*arena_list_add(&test->notes) =
				arena_printf(arena, "The %s recording could not be read: %s", side_name(side),
					     change->test->profile_errors[side]);
}

static struct test_comparison build_test(const struct builder *builder, const struct test_change *change)
{
	struct test_comparison test = {
		.name = arena_text(builder->arena, change->test->name),
		.status = change->status,
		.verdict = change->verdict,
		.has_hashes = change->has_hashes,
		.same_binary = change->same_binary,
		.has_profile = change->test->profiles[AFTER] != NULL,
		.culprit = culprit_build(builder->arena, change),
	};
	size_t metric_count = builder->run->runs.metric_count, measured = 0;
	for (size_t i = 0; i < metric_count; i++)
		measured += is_measured(&change->metrics[i]);
	arena_list_init(&test.metrics, builder->arena, measured);
	for (size_t i = 0; i < metric_count; i++)
		if (is_measured(&change->metrics[i]))
			*arena_list_add(&test.metrics) = build_metric(builder, change, i);

	if (builder->detail != COMPARISON_LEAN)
		test.events =
			event_comparisons_build(builder->arena, change->hotspots, builder->detail == COMPARISON_FULL);
	add_notes(builder->arena, change, &test);
	return test;
}

static bool is_listed(const struct builder *builder, const struct test_change *change)
{
	return builder->detail != COMPARISON_FINDINGS || change->verdict != VERDICT_UNCHANGED ||
	       change->status != TEST_PASSED || count_notes(change);
}

struct comparison *comparison_new(void)
{
	return NEW(struct comparison);
}

void comparison_fill(struct comparison *comparison, const struct compared_runs *runs, struct comparison_options options)
{
	SCOPED(run_change) run = runs_compare(runs);
	struct builder builder = { .arena = &comparison->arena, .run = run, .detail = options.detail };
	if (options.detail == COMPARISON_FINDINGS && runs->test_count == 1)
		builder.detail = COMPARISON_FULL;
	comparison->with_events = builder.detail != COMPARISON_LEAN;
	comparison->summary = summarise_tests(run);

	arena_list_init(&comparison->metrics, builder.arena, runs->metric_count);
	for (size_t i = 0; i < runs->metric_count; i++) {
		if (text_equal(runs->metrics[i].name, options.spark_metric))
			builder.spark_metric = i;
		if (is_measured_in_any_test(run, i))
			*arena_list_add(&comparison->metrics) = summarise_metric(&builder, i);
	}

	arena_list_init(&comparison->functions, builder.arena, run->functions.count);
	vector_for_each(function, &run->functions)
		*arena_list_add(&comparison->functions) = summarise_function(builder.arena, function);

	size_t listed = 0;
	for (size_t i = 0; i < runs->test_count; i++)
		listed += is_listed(&builder, &run->tests[i]);
	arena_list_init(&comparison->tests, builder.arena, listed);
	for (size_t i = 0; i < runs->test_count; i++)
		if (is_listed(&builder, &run->tests[i]))
			*arena_list_add(&comparison->tests) = build_test(&builder, &run->tests[i]);
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	vector_clear(&comparison->machine_differences);
	arena_clear(&comparison->arena);
	free(comparison);
}
