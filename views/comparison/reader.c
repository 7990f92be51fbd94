#include "base/text.h"
#include "views/comparison/events_json.h"
#include "views/comparison/json.h"
#include "views/json_reading.h"

static int64_t read_id(const json_t *id, struct arena *arena UNUSED)
{
	return json_integer_value(id);
}

static struct comparison_side read_side(const json_t *object, struct arena *arena)
{
	struct comparison_side side = {
		.id = json_get_integer(object, "id"),
		.suite = text_at(object, "suite", arena),
		.machine = text_at(object, "machine", arena),
		.branch = optional_text_at(object, "branch", arena),
		.order = text_at(object, "order", arena),
		.revision = optional_text_at(object, "revision", arena),
		.short_order = optional_text_at(object, "short_order", arena),
		.file = optional_text_at(object, "file", arena),
	};
	READ_LIST(&side.runs, object, "runs", read_id, arena);
	return side;
}

static struct machine_difference read_machine_difference(const json_t *object, struct arena *arena)
{
	return (struct machine_difference){
		.field = text_at(object, "field", arena),
		.before = optional_text_at(object, "before", arena),
		.after = optional_text_at(object, "after", arena),
	};
}

static struct aspect_summary read_aspect_summary(const json_t *object)
{
	return (struct aspect_summary){
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.tests = count_at(object, "tests"),
		.regressed = count_at(object, "regressed"),
		.improved = count_at(object, "improved"),
		.unconfirmed = count_at(object, "unconfirmed"),
		.inconclusive = count_at(object, "inconclusive"),
	};
}

static struct comparison_summary read_summary(const json_t *object)
{
	struct comparison_summary summary = {
		.tests = count_at(object, "tests"),
		.same_binary = count_at(object, "same_binary"),
		.too_few_samples = count_at(object, "too_few_samples"),
		.too_small = count_at(object, "too_small"),
		.common_shift = count_at(object, "common_shift"),
		.unconfirmed = count_at(object, "unconfirmed"),
		.inconclusive = count_at(object, "inconclusive"),
		.unresolved = count_at(object, "unresolved"),
		.unreadable = count_at(object, "unreadable"),
		.not_gating = count_at(object, "not_gating"),
	};
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		summary.aspects[aspect] = read_aspect_summary(json_object_get(object, aspect_name(aspect)));
	for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
		summary.verdicts[verdict] = count_at(object, verdict_name(verdict));
	summary.statuses[TEST_PASSED] = summary.tests;
	for (enum test_status status = TEST_PASSED + 1; status < TEST_STATUSES; status++) {
		summary.statuses[status] = count_at(object, comparison_status_key(status));
		summary.statuses[TEST_PASSED] -= summary.statuses[status];
	}
	return summary;
}

/* A result that is unknown must not pass. */
static struct gate read_gate(const json_t *object, struct arena *arena)
{
	struct gate gate = { .result = GATE_NOT_JUDGED,
			     .reason = optional_text_at(object, "reason", arena),
			     .other_differences = flag_at(object, "other_differences") };
	for (enum gate_result result = 0; result < GATE_RESULTS; result++)
		if (text_equal(json_get_text(object, "result"), gate_result_name(result)))
			gate.result = result;
	return gate;
}

static struct listed_entry read_entry(const json_t *object, struct arena *arena UNUSED)
{
	return (struct listed_entry){
		.id = json_get_integer(object, "id"),
		.kind = step_kind_named(json_get_text(object, "kind")),
		.ratio = number_at(object, "ratio"),
	};
}

static struct confirmed_summary read_confirmed(const json_t *metric, struct arena *arena)
{
	const json_t *object = json_object_get(metric, "confirmed");
	struct confirmed_summary confirmed = { .ratio = number_at(object, "ratio") };
	READ_LIST(&confirmed.entries, object, "entries", read_entry, arena);
	return confirmed;
}

static struct metric_summary read_metric_summary(const json_t *object, struct arena *arena)
{
	return (struct metric_summary){
		.name = text_at(object, "name", arena),
		.unit = optional_text_at(object, "unit", arena),
		.aspect = text_equal(json_get_text(object, "aspect"), aspect_name(ASPECT_SIZE)) ? ASPECT_SIZE
												: ASPECT_SPEED,
		.bigger_is_better = flag_at(object, "bigger_is_better"),
		.gates = !json_is_false(json_object_get(object, "gates")),
		.profiled = flag_at(object, "profiled"),
		.tests = count_at(object, "tests"),
		.geomean = number_at(object, "geomean"),
		.low = number_at(object, "low"),
		.high = number_at(object, "high"),
		.interval_from_history = flag_at(object, "interval_from_history"),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.confirmed = read_confirmed(object, arena),
		.regressed = count_at(object, "regressed"),
		.improved = count_at(object, "improved"),
		.inconclusive = count_at(object, "inconclusive"),
		.inconclusive_noise = number_at(object, "inconclusive_noise"),
	};
}

static struct function_summary read_function(const json_t *object, struct arena *arena)
{
	struct function_summary function = {
		.source_file = optional_text_at(object, "source_file", arena),
		.aliases = aliases_read(object, arena),
		.binary = text_at(object, "binary", arena),
		.name = text_at(object, "name", arena),
		.event = text_at(object, "event", arena),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.ratio = number_at(object, "ratio"),
		.change = number_at(object, "change"),
	};
	READ_LIST(&function.tests, object, "tests", read_text, arena);
	return function;
}

static struct metric_comparison read_metric(const json_t *object, struct arena *arena)
{
	struct metric_comparison metric = {
		.name = text_at(object, "name", arena),
		.before = number_at(object, "before"),
		.after = number_at(object, "after"),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.finding = finding_named(json_get_text(object, "finding")),
		.ratio = number_at(object, "ratio"),
		.low = number_at(object, "low"),
		.high = number_at(object, "high"),
		.adjusted = number_at(object, "adjusted"),
		.noise = number_at(object, "noise"),
		.inconclusive = flag_at(object, "inconclusive"),
		.gates = !json_is_false(json_object_get(object, "gates")),
		.confirmed = read_confirmed(object, arena),
	};
	READ_LIST(&metric.spark, object, "spark", read_number, arena);
	return metric;
}

static struct test_comparison read_test(const json_t *object, struct arena *arena)
{
	const json_t *earlier = json_object_get(object, "earlier");
	struct test_comparison test = {
		.name = text_at(object, "name", arena),
		.status = test_status_named(json_get_text(object, "status")),
		.verdict = verdict_named(json_get_text(object, "verdict")),
		.has_hashes = json_is_boolean(json_object_get(object, "same_binary")),
		.same_binary = flag_at(object, "same_binary"),
		.has_profile = flag_at(object, "has_profile"),
		.earlier = { .id = json_get_integer(earlier, "id"),
			     .order = optional_text_at(earlier, "order", arena) },
		.culprit = culprit_read(json_object_get(object, "culprit"), arena),
		.inconclusive = flag_at(object, "inconclusive"),
		.muted = flag_at(object, "muted"),
		.fails_gate = flag_at(object, "fails_gate"),
	};
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		const char *verdict = json_get_text(object, aspect_name(aspect));
		test.aspects[aspect] =
			(struct test_aspect){ .compared = verdict != NULL, .verdict = verdict_named(verdict) };
	}
	READ_LIST(&test.metrics, object, "metrics", read_metric, arena);
	READ_LIST(&test.events, object, "events", event_comparison_read, arena);
	READ_LIST(&test.notes, object, "notes", read_text, arena);
	return test;
}

struct error *comparison_read(struct bytes text, struct comparison **out)
{
	AUTO_JSON object = NULL;
	TRY(json_parse(text, &object));
	SCOPED(comparison) comparison = comparison_new();
	struct arena *arena = &comparison->arena;
	const json_t *summary = json_object_get(object, "summary");
	comparison->before = read_side(json_object_get(object, "before"), arena);
	comparison->after = read_side(json_object_get(object, "after"), arena);
	if (!comparison_side_exists(&comparison->after) || !json_is_integer(json_object_get(summary, "regressed")))
		return error_new(ERR_INPUT, "not a comparison: it lacks \"after\" or \"summary\"");

	const json_t *differences = json_object_get(object, "machine_differences");
	for (size_t i = 0; i < json_array_size(differences); i++)
		vector_push(&comparison->machine_differences,
			    read_machine_difference(json_array_get(differences, i), arena));
	comparison->commits = commit_range_read(json_object_get(object, "commits"), arena);
	READ_LIST(&comparison->notes, object, "notes", read_text, arena);
	comparison->summary = read_summary(summary);
	comparison->gate = read_gate(json_object_get(object, "gate"), arena);
	READ_LIST(&comparison->metrics, object, "metrics", read_metric_summary, arena);
	READ_LIST(&comparison->functions, object, "functions", read_function, arena);
	READ_LIST(&comparison->tests, object, "tests", read_test, arena);
	comparison->with_events =
		json_object_get(json_array_get(json_object_get(object, "tests"), 0), "events") != NULL;
	*out = TAKE(comparison);
	return NULL;
}
