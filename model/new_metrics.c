#include "model/new_metrics.h"

#include <ctype.h>

#include "base/text.h"
#include "model/status.h"

enum { MOST_NAMED = 12 };

#define SECONDS .unit = "seconds", .unit_abbrev = "s"
#define BYTES .unit = "bytes", .unit_abbrev = "b"

const struct suite_metric *known_metric(const char *name)
{
	/* Whatever moves with the time is a fallback, so that one slowdown is one finding. */
	static const struct suite_metric known[] = {
		{ .name = "execution_time", SECONDS, .ignore_same_hash = true },
		{ .name = "execution_status", .type = METRIC_STATUS },
		{ .name = "compile_time", SECONDS },
		{ .name = "compile_status", .type = METRIC_STATUS },
		{ .name = "score", .bigger_is_better = true },
		{ .name = "mem_bytes", BYTES },
		{ .name = "code_size", BYTES },
		{ .name = "hash", .type = METRIC_HASH },
		{ .name = "hash_status", .type = METRIC_STATUS },
		{ .name = "cpu_time", SECONDS, .watch = WATCH_FALLBACK },
		{ .name = "user_time", SECONDS, .watch = WATCH_FALLBACK },
		{ .name = "system_time", SECONDS, .watch = WATCH_NO },
		{ .name = "bytes_per_second", .unit = "bytes/s", .bigger_is_better = true, .watch = WATCH_FALLBACK },
		{ .name = "items_per_second", .unit = "items/s", .bigger_is_better = true, .watch = WATCH_FALLBACK },
	};
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_equal(name, known[i].name))
			return &known[i];
	return NULL;
}

/* What one metric's values in a run are like. */
struct metric_values {
	const char *first_test; /* NULL if it has none. */
	bool has_text, has_other_than_status, has_failure;
};

/* By the run's numbers of its metrics. The caller frees them. */
static struct metric_values *look_at_values(const struct run *run)
{
	struct metric_values *all = xcalloc(run->metric_names.list.count + 1, sizeof *all);
	vector_for_each(test, &run->tests) {
		vector_for_each(value, &test->measurements) {
			struct metric_values *seen = &all[value->metric];
			double number = value->number;
			seen->first_test = seen->first_test ?: test->name;
			seen->has_text |= value->text && !measurement_spells_number(value, &number);
			seen->has_failure |= number == STATUS_FAILURE;
			seen->has_other_than_status |=
				number != STATUS_PASS && number != STATUS_FAILURE && number != STATUS_EXPECTED_FAILURE;
		}
	}
	return all;
}

void run_find_text_metrics(const struct run *run, struct names *out)
{
	AUTO_FREE struct metric_values *values = look_at_values(run);
	for (size_t i = 0; i < run->metric_names.list.count; i++)
		if (values[i].has_text)
			names_add(out, run->metric_names.list.items[i]);
}

static struct suite_metric describe(const char *name, struct suite_metrics described, struct metric_values values)
{
	if (known_metric(name))
		return *known_metric(name);
	vector_for_each(metric, &described)
		if (text_equal(metric->name, name))
			return *metric;
	if (text_ends_with(name, "_status") && !values.has_other_than_status)
		return (struct suite_metric){ .name = name, .type = METRIC_STATUS };
	bool is_rate = text_ends_with(name, "_per_second") || text_ends_with(name, "/s");
	return (struct suite_metric){ .name = name, .bigger_is_better = is_rate, .watch = WATCH_UNDECIDED };
}

static bool is_usable_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (iscntrl((unsigned char)*at) || *at == '"' || *at == '\\')
			return false;
	return *name && strlen(name) <= METRIC_MAX_NAME && text_is_utf8(name) && !metric_name_is_reserved(name) &&
	       !text_equal(name, "profile_time") && !text_equal(name, "profile_cycles");
}

enum obstacle { NO_OBSTACLE, IS_PATCH, HAS_TEXT, HAS_BAD_NAME, SUITE_IS_FULL, OBSTACLES };

static enum obstacle find_obstacle(const struct suite *suite, const struct run *run, const struct suite_metric *metric,
				   struct metric_values values)
{
	if (run->patch.label)
		return IS_PATCH;
	if (values.has_text && metric->type != METRIC_HASH)
		return HAS_TEXT;
	if (!is_usable_name(metric->name))
		return HAS_BAD_NAME;
	return suite->metrics.count >= SUITE_MAX_METRICS && !known_metric(metric->name) ? SUITE_IS_FULL : NO_OBSTACLE;
}

/* "the metric a" or "the metrics a, b and 3 more". */
struct listing {
	struct buffer names;
	size_t count;
};

static void listing_add(struct listing *listing, const char *name, const char *note)
{
	if (++listing->count <= MOST_NAMED)
		buffer_printf(&listing->names, "%s%.*s%s", listing->count > 1 ? ", " : "", METRIC_MAX_NAME, name, note);
}

/* Empties the listing. */
static void listing_tell(struct listing *listing, const char *before, const char *after, struct names *warnings)
{
	if (listing->count > MOST_NAMED)
		buffer_printf(&listing->names, " and %zu more", listing->count - MOST_NAMED);
	AUTO_FREE char *sentence =
		xasprintf("%s the metric%s %s%s", before, plural(listing->count), buffer_text(&listing->names), after);
	if (listing->count)
		names_add(warnings, sentence);
	buffer_clear(&listing->names);
}

static void tell_left_out(const struct suite *suite, struct listing left_out[OBSTACLES], struct names *warnings)
{
	AUTO_FREE char *full = xasprintf("runs add no more than %d", SUITE_MAX_METRICS);
	const char *const reasons[] = {
		[IS_PATCH] = "a patch run adds none",
		[HAS_TEXT] = "only numbers are added; `suite add` can declare a Hash",
		[HAS_BAD_NAME] = "such a name is reserved, too long, or has a quote or a control character",
		[SUITE_IS_FULL] = full,
	};
	for (enum obstacle obstacle = IS_PATCH; obstacle < OBSTACLES; obstacle++) {
		AUTO_FREE char *after = xasprintf(", which the suite %s lacks: %s", suite->name, reasons[obstacle]);
		listing_tell(&left_out[obstacle], "left out", after, warnings);
	}
}

/* `is_removed` is by the run's numbers of its metrics. */
static void remove_values(struct run *run, const bool *is_removed)
{
	vector_for_each(test, &run->tests) {
		size_t kept = 0;
		vector_for_each(value, &test->measurements)
			if (!is_removed[value->metric])
				test->measurements.items[kept++] = *value;
		test->measurements.count = kept;
	}
}

static void append(struct suite *suite, struct suite_metric metric)
{
	if (suite_find_metric(suite, metric.name))
		return;
	metric.name = arena_text(&suite->arena, metric.name);
	metric.unit = arena_text(&suite->arena, metric.unit);
	metric.unit_abbrev = arena_text(&suite->arena, metric.unit_abbrev);
	vector_push(&suite->metrics, metric);
}

static bool lacks_any(const struct suite *suite, const struct run *run)
{
	vector_for_each(name, &run->metric_names.list)
		if (!suite_find_metric(suite, *name))
			return true;
	return false;
}

struct error *suite_extend(struct suite *suite, struct run *run, struct suite_metrics described, struct names *warnings)
{
	if (!lacks_any(suite, run))
		return NULL;
	size_t count = run->metric_names.list.count;
	AUTO_FREE struct metric_values *values = look_at_values(run);
	AUTO_FREE bool *is_removed = xcalloc(count, sizeof *is_removed);
	struct listing left_out[OBSTACLES] = { 0 };
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++) {
		const char *name = run->metric_names.list.items[i];
		if (!values[i].first_test || suite_find_metric(suite, name))
			continue;
		struct suite_metric metric = describe(name, described, values[i]);
		enum obstacle obstacle = find_obstacle(suite, run, &metric, values[i]);
		is_removed[i] = obstacle != NO_OBSTACLE;
		if (obstacle && metric.type == METRIC_STATUS && values[i].has_failure)
			err = error_new(ERR_INPUT, "a test failed in %s, but the suite %s has no such metric", name,
					suite->name);
		else if (obstacle)
			listing_add(&left_out[obstacle], name, "");
		else
			append(suite, metric);
		/* A patch can then fail, though no night has. */
		if (!obstacle && text_equal(name, "execution_time"))
			append(suite, *known_metric("execution_status"));
	}
	tell_left_out(suite, left_out, warnings);
	remove_values(run, is_removed);
	return err;
}

void suite_tell_additions(const struct suite *suite, size_t first, bool is_stored, struct names *warnings)
{
	AUTO_FREE char *how = xasprintf(", to be stored but not judged; `suite set %s --metric NAME --better "
					"smaller|bigger` has one judged",
					suite->name);
	const char *const consequences[] = {
		[WATCH_YES] = "",
		[WATCH_NO] = ", to be stored but not judged",
		[WATCH_FALLBACK] = ", to be judged only in a test without execution_time",
		[WATCH_UNDECIDED] = how,
	};
	for (enum metric_watch watch = 0; watch < COUNT_OF(consequences); watch++) {
		struct listing added = { 0 };
		for (size_t i = first; i < suite->metrics.count; i++) {
			const struct suite_metric *metric = &suite->metrics.items[i];
			if (metric->watch == watch)
				listing_add(&added, metric->name,
					    metric->bigger_is_better ? " (bigger is better)" : "");
		}
		AUTO_FREE char *after = xasprintf(" to the suite %s%s", suite->name, consequences[watch]);
		listing_tell(&added, is_stored ? "added" : "storing the run would add", after, warnings);
	}
}

void suite_tell_unjudged_tests(const struct suite *suite, const struct run *run, struct names *warnings)
{
	AUTO_FREE bool *is_undecided = xcalloc(run->metric_names.list.count + 1, sizeof *is_undecided);
	for (size_t i = 0; i < run->metric_names.list.count; i++) {
		const struct suite_metric *metric = suite_find_metric(suite, run->metric_names.list.items[i]);
		is_undecided[i] = metric && metric->watch == WATCH_UNDECIDED;
	}
	const struct test_result *first = NULL;
	size_t count = 0;
	vector_for_each(test, &run->tests) {
		size_t undecided = 0;
		while (undecided < test->measurements.count && is_undecided[test->measurements.items[undecided].metric])
			undecided++;
		if (undecided && undecided == test->measurements.count && count++ == 0)
			first = test;
	}
	if (!first)
		return;
	const char *metric = run->metric_names.list.items[first->measurements.items[0].metric];
	AUTO_FREE char *others = count > 1 ? xasprintf(", nor of %zu more", count - 1) : NULL;
	AUTO_FREE char *sentence = xasprintf("no metric of the test %.200s is judged%s: if %s is spelled right, say "
					     "with `suite set %s --metric NAME` which way is --better, or --watch no",
					     first->name, others ?: "", metric, suite->name);
	names_add(warnings, sentence);
}
