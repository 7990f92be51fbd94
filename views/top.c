#include "views/top.h"

#include "base/text.h"
#include "db/pg/db.h"
#include "model/functions/function_choice.h"
#include "model/functions/function_label.h"
#include "model/functions/name_query.h"
#include "model/functions/suite_functions.h"
#include "model/identity.h"
#include "views/original_symbol.h"

const char *const top_sort_names[] = { [TOP_BY_COST] = "cost", [TOP_BY_MEAN_SHARE] = "mean-share", NULL };

/* A recording is partial if its true cost may be this many times what it holds. */
#define PARTIAL_SCALE 1.05

/* The events of the run's profiles, numbered as in the report. */
struct event_census {
	struct names identities;
	VECTOR(struct event_use {
		const struct profile *last; /* That has it. */
		bool is_timed;
	}) uses;
	struct buffer scratch;
};

static void event_census_clear(struct event_census *census)
{
	names_clear(&census->identities);
	vector_clear(&census->uses);
	buffer_clear(&census->scratch);
}

static void count_events(struct top_report *report, struct event_census *census, const struct profile *profile)
{
	AUTO_VECTOR struct event_sums sums = event_sums_of(profile);
	vector_for_each(sum, &sums) {
		if (cost_is_zero(event_sum_total(profile, sum, COVERS_ALL)))
			continue;
		const char *name = event_sum_first_name(profile, sum);
		census->scratch.size = 0;
		event_identity(name, &census->scratch);
		size_t number = names_add(&census->identities, buffer_text(&census->scratch));
		if (number == census->uses.count) {
			vector_push(&census->uses, { .is_timed = event_kind(name) < TIMED_KINDS });
			vector_push(&report->events, { .name = event_sum_name(profile, sum, &report->arena) });
		}
		assert(number < census->uses.count && number < report->events.count);
		report->events.items[number].tests += census->uses.items[number].last != profile;
		census->uses.items[number].last = profile;
	}
}

/* Fills the report's events, and returns the name of the default one, or NULL if nothing has samples. */
static const char *list_events(struct top_report *report)
{
	__attribute__((cleanup(event_census_clear))) struct event_census census = { 0 };
	vector_for_each(stored, &report->profiles->list)
		if (stored->profile)
			count_events(report, &census, stored->profile);
	const struct top_event *events = vector_items(&report->events);
	size_t best = 0;
	for (size_t i = 1; i < census.uses.count; i++)
		if ((COMPARE(census.uses.items[i].is_timed, census.uses.items[best].is_timed)
			     ?: COMPARE(events[i].tests, events[best].tests)) > 0)
			best = i;
	return report->events.count ? events[best].name : NULL;
}

/* A sum over thousands of tests stops at the greatest number rather than wrap around. */
static void add_cost(struct cost *sum, struct cost more)
{
	sum->samples += MIN(more.samples, UINT64_MAX - sum->samples);
	sum->period += MIN(more.period, UINT64_MAX - sum->period);
}

static int compare_costs(struct cost a, struct cost b)
{
	return COMPARE(a.period, b.period) ?: COMPARE(a.samples, b.samples);
}

static double share_of(struct cost part, struct cost whole)
{
	return cost_percent(part, whole) / 100;
}

/* Until finish_part(), the mean share is a sum. */
static void add_to_part(struct top_part *part, struct cost cost, struct cost of_test)
{
	add_cost(&part->cost, cost);
	part->mean_share += share_of(cost, of_test);
}

static void finish_part(const struct top_report *report, struct top_part *part)
{
	part->share = share_of(part->cost, report->total);
	part->mean_share /= (double)report->tests;
}

/* One function in one test, with its clones and cold parts. */
struct tested_function {
	size_t number;
	const struct profile_symbol *symbol; /* The first, which is the hottest. */
	const struct profile_symbol *original;
	bool has_clones;
	struct cost cost;
};

struct summation {
	struct top_report *report;
	struct suite_functions all;
	VECTOR(struct tested_function) in_test;
	VECTOR(size_t) places; /* By function: an index into `in_test`, which is stale unless that has its number. */
	size_t tests_covering[COVERS_ALL + 1], partial_tests;
};

static void summation_clear(struct summation *summation)
{
	suite_functions_clear(&summation->all);
	vector_clear(&summation->in_test);
	vector_clear(&summation->places);
}

static void gather_functions(struct summation *summation, const struct profile *profile, const struct event_sum *sum)
{
	AUTO_FREE size_t *numbers = xcalloc(profile->symbols.count + 1, sizeof *numbers);
	suite_functions_add(&summation->all, profile, numbers);
	summation->in_test.count = 0;
	for (size_t i = 0; i < profile->symbols.count; i++) {
		if (numbers[i] == summation->places.count) {
			vector_add(&summation->places);
			vector_add(&summation->report->functions);
		}
		assert(numbers[i] < summation->places.count);
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		size_t *place = &summation->places.items[numbers[i]];
		if (*place >= summation->in_test.count || summation->in_test.items[*place].number != numbers[i]) {
			*place = summation->in_test.count;
			vector_push(&summation->in_test, { .number = numbers[i], .symbol = symbol });
		}
		struct tested_function *tested = &summation->in_test.items[*place];
		tested->original = original_symbol(tested->original, symbol);
		tested->has_clones |= !text_equal(tested->symbol->name, symbol->name);
		add_cost(&tested->cost, event_sum_cost(sum, symbol->costs));
	}
}

static void add_functions(struct summation *summation, const struct stored_profile *stored, struct cost total)
{
	vector_for_each(tested, &summation->in_test) {
		if (cost_is_zero(tested->cost))
			continue;
		struct top_function *function = &summation->report->functions.items[tested->number];
		add_to_part(&function->part, tested->cost, total);
		function->tests++;
		if (compare_costs(tested->cost, function->costliest.cost) <= 0)
			continue;
		function->name = tested->has_clones
					 ? name_without_suffixes(&summation->report->arena, tested->symbol->name)
					 : tested->symbol->name;
		function->source_file = tested->original->source_file;
		function->qualified_name = qualified_name(&summation->report->arena, tested->original, function->name);
		function->aliases = tested->symbol->aliases;
		function->binary = stored->profile->binaries.items[tested->symbol->binary].path;
		function->costliest = (struct top_test){ .name = stored->test,
							 .cost = tested->cost,
							 .share = share_of(tested->cost, total) };
	}
}

/* Returns why the test cannot count, or NULL. */
static const char *add_test(struct summation *summation, const struct stored_profile *stored, const char *event)
{
	struct top_report *report = summation->report;
	const struct profile *profile = stored->profile;
	if (!profile)
		return arena_printf(&report->arena, "its profile failed: %s", stored->error);
	struct event_sum sum;
	SCOPED(error) lacks_event = event_sum_choose(profile, event, &sum);
	struct cost total = lacks_event ? (struct cost){ 0 } : event_sum_total(profile, &sum, COVERS_ALL);
	if (cost_is_zero(total))
		return arena_printf(&report->arena, "it has no samples of %s", event);

	if (!report->tests++)
		report->event = event_sum_name(profile, &sum, &report->arena);
	summation->tests_covering[sum.coverage]++;
	summation->partial_tests += profile->incomplete || !(event_sum_scale(profile, &sum) < PARTIAL_SCALE);
	add_cost(&report->total, total);
	if (compare_costs(total, report->longest.cost) > 0)
		report->longest = (struct top_test){ .name = stored->test, .cost = total };
	for (size_t i = 0; i < sum.count; i++)
		add_to_part(&report->below_threshold, profile->events.items[sum.events[i]].below_threshold, total);
	vector_for_each(part, &profile->unresolved)
		add_to_part(&report->unresolved, event_sum_cost(&sum, part->costs), total);
	gather_functions(summation, profile, &sum);
	add_functions(summation, stored, total);
	return NULL;
}

static void add_notes(const struct summation *summation)
{
	struct top_report *report = summation->report;
	for (enum coverage part = COVERS_USER; part < COVERS_ALL; part++) {
		size_t count = summation->tests_covering[part];
		if (count && count < report->tests)
			vector_push(&report->notes,
				    arena_printf(&report->arena, "In %zu of the %zu tests, only %s code was sampled.",
						 count, report->tests, part == COVERS_USER ? "user" : "kernel"));
	}
	if (summation->partial_tests)
		vector_push(&report->notes,
			    arena_printf(&report->arena,
					 "In %zu of the %zu tests, the recording ended early or missed samples."
					 " Only what was recorded counts.",
					 summation->partial_tests, report->tests));
}

static int compare_by_cost(const void *left, const void *right)
{
	const struct top_function *a = left, *b = right;
	return compare_costs(b->part.cost, a->part.cost)
		       ?: strcmp(a->name, b->name) ?: strcmp(a->binary, b->binary) ?: strcmp(a->costliest.name, b->costliest.name);
}

static int compare_by_mean_share(const void *left, const void *right)
{
	const struct top_function *a = left, *b = right;
	return COMPARE(b->part.mean_share, a->part.mean_share) ?: compare_by_cost(a, b);
}

static void rank_functions(struct top_report *report, size_t limit)
{
	vector_for_each(function, &report->functions)
		if (function->tests)
			report->functions.items[report->function_count++] = *function;
	report->functions.count = report->function_count;
	struct listed_functions list = { 0 };
	vector_for_each(function, &report->functions)
		vector_push(&list, { function->binary, function->name, &function->source_file });
	drop_needless_files(&list);
	vector_sort(&report->functions, report->sort == TOP_BY_COST ? compare_by_cost : compare_by_mean_share);
	for (; limit && report->functions.count > limit; report->functions.count--) {
		const struct top_part *part = &report->functions.items[report->functions.count - 1].part;
		add_cost(&report->others.cost, part->cost);
		report->others.mean_share += part->mean_share;
	}
	vector_for_each(function, &report->functions)
		finish_part(report, &function->part);
	finish_part(report, &report->others);
	finish_part(report, &report->below_threshold);
	finish_part(report, &report->unresolved);
	report->longest.share = share_of(report->longest.cost, report->total);
}

static struct error *no_such_event(const struct top_report *report, int64_t run, const char *wanted)
{
	AUTO_BUFFER names = { 0 };
	vector_for_each(event, &report->events)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no samples of %s, only of %s", run, wanted,
			 buffer_text(&names));
}

static struct error *load_run(struct db *db, struct run_ref run, struct top_report *report)
{
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(run_list_load(db, &(struct run_list_query){ .id = run.id, .pooled = run.pooled, .with_fields = true },
			  &report->summary));
	return profiles_load(db, run, NULL, &report->profiles);
}

struct error *top_report_load(struct db *db, const struct top_query *query, struct top_report **out)
{
	SCOPED(top_report) report = NEW(struct top_report);
	report->sort = query->sort;
	TRY(load_run(db, query->run, report));
	const char *usual_event = list_events(report);
	if (!usual_event)
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no profiles%s", query->run.id,
				 report->profiles->list.count ? " with samples: `perfledger show` says why" : "");
	__attribute__((cleanup(summation_clear))) struct summation summation = { .report = report };
	vector_for_each(stored, &report->profiles->list) {
		const char *reason = add_test(&summation, stored, query->event ?: usual_event);
		if (reason)
			vector_push(&report->left_out, { .test = stored->test, .reason = reason });
	}
	if (!report->tests)
		return no_such_event(report, query->run.id, query->event ?: usual_event);
	add_notes(&summation);
	rank_functions(report, (size_t)query->limit);
	*out = TAKE(report);
	return NULL;
}

void top_report_free(struct top_report *report)
{
	if (!report)
		return;
	run_list_free(report->summary);
	stored_profiles_free(report->profiles);
	vector_clear(&report->events);
	vector_clear(&report->left_out);
	vector_clear(&report->notes);
	vector_clear(&report->functions);
	arena_clear(&report->arena);
	free(report);
}
