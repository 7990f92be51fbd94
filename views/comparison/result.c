#include "views/comparison/result.h"

#include "base/text.h"
#include "compare/stats.h"
#include "views/comparison/summary.h"

enum { SPARK_RUNS = 17 };

struct builder {
	struct arena *arena;
	const struct run_change *run;
	enum comparison_detail detail;
	const char *spark_metric;
	/* The inconclusive tests that moved most, largest first. */
	struct moved_test {
		const struct test_change *test;
		double size;
	} inconclusive[LISTED_INCONCLUSIVE];
};

static struct function_summary summarise_function(struct arena *arena, const struct function_change *function)
{
	struct function_summary summary = {
		.binary = arena_text(arena, function->first->symbol->binary),
		.name = arena_text(arena, function->first->symbol->name),
		.source_file = arena_text(arena, function->first->symbol->source_file),
		.aliases = aliases_copy(arena, function->first->symbol->aliases),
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
		if (point_is_usable(points[i]) && points[i].best != 0)
			last = fabs(points[i].best);
	arena_list_init(&metric->spark, arena, count);
	for (size_t i = 0; i < count; i++)
		*arena_list_add(&metric->spark) =
			point_is_usable(points[i]) ? reported_number(rint(1000 * points[i].best / last)) : NAN;
}

static double size_of_ratio(double ratio)
{
	return ratio > 0 ? fabs(log(ratio)) : INFINITY;
}

double metric_comparison_size(const struct metric_comparison *metric)
{
	if (metric->confirmed.entries.count)
		return size_of_ratio(metric->confirmed.ratio);
	if (isnan(metric->adjusted) && metric->before == metric->after)
		return 0;
	return size_of_ratio(isnan(metric->adjusted) ? metric->ratio : metric->adjusted);
}

bool metric_comparison_may_have_moved(const struct metric_comparison *metric)
{
	return metric->inconclusive && metric_comparison_size(metric) > log1p(CONCLUSIVE_NOISE);
}

/* Without its spark. It refers to the runs' name of the metric. */
static struct metric_comparison build_metric(const struct builder *builder, const struct test_change *test, size_t row)
{
	const struct compared_runs *runs = &builder->run->runs;
	const struct metric_change *change = &test->metrics[row];
	const struct paired_change *paired = test->test->paired;
	return (struct metric_comparison){
		.low = paired ? reported_ratio(paired->low) : NAN,
		.high = paired ? reported_ratio(paired->high) : NAN,
		.name = runs->metrics[row].name,
		.before = reported_number(change->before),
		.after = reported_number(change->after),
		.verdict = change->verdict,
		.finding = change->finding,
		.ratio = reported_ratio(change->ratio),
		.adjusted = reported_ratio(change->adjusted),
		.noise = reported_ratio(change->noise),
		.inconclusive = metric_is_inconclusive(&runs->metrics[row], change),
		.gates = compared_row_gates(runs, row) && !test->test->muted,
		.confirmed = confirmed_summary_build(builder->arena, test->test->entries, row,
						     test_row_confirmation(runs, test, row)),
	};
}

static bool has_spark(const struct builder *builder, const struct metric_comparison *metric)
{
	return builder->detail == COMPARISON_LEAN &&
	       (metric->finding == FINDING_CHANGED || metric->finding == FINDING_UNCONFIRMED ||
		text_equal(metric->name, builder->spark_metric));
}

static void add_metrics(const struct builder *builder, const struct test_change *change, struct test_comparison *test)
{
	const struct compared_runs *runs = &builder->run->runs;
	size_t judged = 0, spark_runs = MIN(runs->column[AFTER] + 1, SPARK_RUNS);
	for (size_t row = 0; row < compared_rows(runs); row++)
		judged += test_row_is_judged(runs, change, row);
	arena_list_init(&test->metrics, builder->arena, judged);
	for (size_t row = 0; row < compared_rows(runs); row++) {
		if (!test_row_is_judged(runs, change, row))
			continue;
		struct metric_comparison *metric = arena_list_add(&test->metrics);
		*metric = build_metric(builder, change, row);
		metric->name = arena_text(builder->arena, metric->name);
		if (has_spark(builder, metric))
			add_spark(builder->arena,
				  change->test->points + row * runs->columns + runs->column[AFTER] + 1 - spark_runs,
				  spark_runs, metric);
	}
}

static bool lacks_finite_value(const struct test_change *change, enum side side)
{
	return change->unreadable[side] &&
	       (change->test->not_finite[side] ||
		(side == AFTER && change->test->lost_measure && !change->test->profile_errors[side]));
}

static size_t count_notes(const struct test_change *change)
{
	const char *const *errors = change->test->profile_errors;
	return (change->hotspots ? change->hotspots->notes.count : 0) + !!errors[BEFORE] + !!errors[AFTER] +
	       lacks_finite_value(change, BEFORE) + lacks_finite_value(change, AFTER) + test_is_unresolved(change);
}

static const char *cannot_tell(struct arena *arena, const struct event_change *event)
{
	return arena_printf(
		arena, "Cannot tell whether it changed: %s moved by %+.1f%%, and samples without a symbol hide why.",
		event->name, 100 * (event->total[AFTER] / event->total[BEFORE] - 1));
}

static void add_notes(struct arena *arena, const struct test_change *change, struct test_comparison *test)
{
	arena_list_init(&test->notes, arena, count_notes(change));
	if (test_is_unresolved(change))
		*arena_list_add(&test->notes) = cannot_tell(arena, change->hotspots->main_event);
	if (change->hotspots)
		vector_for_each(note, &change->hotspots->notes)
			*arena_list_add(&test->notes) = arena_text(arena, *note);
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (lacks_finite_value(change, side))
			*arena_list_add(&test->notes) =
				arena_printf(arena, "The %s run has no finite value.", side_name(side));
		if (change->test->profile_errors[side])
			*arena_list_add(&test->notes) =
				arena_printf(arena, "The %s recording could not be read: %s", side_name(side),
					     change->test->profile_errors[side]);
	}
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
		.inconclusive = test_is_inconclusive(change),
		.muted = change->test->muted,
		.fails_gate = change->fails_gate,
	};
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		test.aspects[aspect] = (struct test_aspect){ .compared = change->aspects[aspect].compared,
							     .verdict = change->aspects[aspect].verdict };
	const struct compared_runs *runs = &builder->run->runs;
	size_t earlier = compared_test_column(runs, change->test);
	if (earlier != runs->column[BEFORE])
		test.earlier = (struct order_name){ .id = runs->orders[earlier].id,
						    .order = arena_text(builder->arena, runs->orders[earlier].order) };
	/* A function's cost explains no change of size. */
	if (change->verdict == change->aspects[ASPECT_SPEED].verdict)
		test.culprit = culprit_build(builder->arena, change);
	add_metrics(builder, change, &test);
	if (builder->detail != COMPARISON_LEAN)
		test.events =
			event_comparisons_build(builder->arena, change->hotspots, builder->detail == COMPARISON_FULL);
	add_notes(builder->arena, change, &test);
	return test;
}

/* By its inconclusive metrics or, if it has none, by its profile. 0 if that is too little to list it. */
static double inconclusive_size(const struct builder *builder, const struct test_change *change)
{
	const struct compared_runs *runs = &builder->run->runs;
	double size = NAN;
	for (size_t row = 0; row < runs->metric_count; row++) {
		if (runs->metrics[row].left_out || !metric_is_inconclusive(&runs->metrics[row], &change->metrics[row]))
			continue;
		struct metric_comparison metric = build_metric(builder, change, row);
		size = fmax(size, metric_comparison_may_have_moved(&metric) ? metric_comparison_size(&metric) : 0);
	}
	if (!isnan(size))
		return size;
	const double *totals = change->hotspots->main_event->total;
	return size_of_ratio(totals[AFTER] / totals[BEFORE]);
}

static void rank_inconclusive(struct builder *builder, const struct test_change *change)
{
	struct moved_test moved = { .test = change, .size = inconclusive_size(builder, change) };
	for (size_t i = 0; i < LISTED_INCONCLUSIVE; i++) {
		struct moved_test listed = builder->inconclusive[i];
		if (moved.size > listed.size) {
			builder->inconclusive[i] = moved;
			moved = listed;
		}
	}
}

static bool is_listed(const struct builder *builder, const struct test_change *change)
{
	for (size_t i = 0; i < LISTED_INCONCLUSIVE; i++)
		if (builder->inconclusive[i].test == change)
			return true;
	return builder->detail != COMPARISON_FINDINGS || change->verdict != VERDICT_UNCHANGED ||
	       change->status != TEST_PASSED || test_is_unconfirmed(change) || count_notes(change);
}

struct comparison *comparison_new(void)
{
	return NEW(struct comparison);
}

void comparison_fill(struct comparison *comparison, const struct compared_runs *runs, struct comparison_options options)
{
	SCOPED(run_change) run = runs_compare(runs);
	size_t count = run->runs.test_count;
	comparison_summarise(comparison, run);
	struct builder builder = {
		.arena = &comparison->arena,
		.run = run,
		.detail = options.detail == COMPARISON_FINDINGS && count == 1 ? COMPARISON_FULL : options.detail,
		.spark_metric = options.spark_metric
					?: comparison->metrics.count ? comparison->metrics.items->name
								     : NULL,
	};
	comparison->with_events = builder.detail != COMPARISON_LEAN;
	for (size_t i = 0; builder.detail == COMPARISON_FINDINGS && i < count; i++)
		if (test_is_inconclusive(&run->tests[i]))
			rank_inconclusive(&builder, &run->tests[i]);

	arena_list_init(&comparison->functions, builder.arena, run->functions.count);
	vector_for_each(function, &run->functions)
		*arena_list_add(&comparison->functions) = summarise_function(builder.arena, function);

	size_t listed = 0;
	for (size_t i = 0; i < count; i++)
		listed += is_listed(&builder, &run->tests[i]);
	arena_list_init(&comparison->tests, builder.arena, listed);
	for (size_t i = 0; i < count; i++)
		if (is_listed(&builder, &run->tests[i]))
			*arena_list_add(&comparison->tests) = build_test(&builder, &run->tests[i]);
}

const struct metric_summary *comparison_find_metric(const struct comparison *comparison, const char *name)
{
	vector_for_each(metric, &comparison->metrics)
		if (text_equal(metric->name, name))
			return metric;
	return NULL;
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	vector_clear(&comparison->machine_differences);
	arena_clear(&comparison->arena);
	free(comparison);
}
