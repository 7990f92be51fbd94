/* perf_stat.c: the counts of `perf stat -x` and `-j`. They do not name their command, so the file names the test. */
#include <ctype.h>
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/harnesses/console.h"
#include "formats/harnesses/form.h"
#include "formats/harnesses/perf_stat_lines.h"

enum { SEARCHED_BYTES = 64 << 10, FIELDS_BEFORE_EVENT = 2, FIELDS_BEFORE_RATIO = 5 };

enum layout { NO_COUNTS, TOTALS, SPLIT_COUNTS };

static enum layout layout_of(struct bytes text)
{
	text.size = MIN(text.size, (size_t)SEARCHED_BYTES);
	AUTO_CONSOLE console = console_over(text);
	struct perf_count count;
	for (const char *line; (line = console_next(&console));)
		if (perf_count_parse(line, &count) && count.is_sure)
			return count.is_split ? SPLIT_COUNTS : TOTALS;
	return NO_COUNTS;
}

static bool recognise(struct bytes text)
{
	return layout_of(text) == TOTALS;
}

bool perf_stat_is_split(struct bytes text)
{
	return layout_of(text) == SPLIT_COUNTS;
}

/* The same event on the kinds of core that a processor has. */
struct core_sum {
	double counted, running;
};

struct reader {
	struct results *results;
	struct names events; /* Of the current repetition, which ends when one comes again. */
	struct names summed;
	VECTOR(struct core_sum) sums; /* Numbered like `summed`. */
	struct names uncounted;
};

static void reader_clear(struct reader *reader)
{
	names_clear(&reader->events);
	names_clear(&reader->summed);
	vector_clear(&reader->sums);
	names_clear(&reader->uncounted);
}

/* With any modifiers, as in cycles:u. */
static bool is_event(const char *event, const char *name)
{
	const char *rest = text_after(event, name);
	return rest && (!*rest || *rest == ':');
}

static const char *usual_metric_of(const char *event)
{
	static const struct {
		const char *event, *metric;
	} usual[] = { { "duration_time", EXECUTION_TIME },
		      { "task-clock", "cpu_time" },
		      { "user_time", "user_time" },
		      { "system_time", "system_time" } };
	for (size_t i = 0; i < COUNT_OF(usual); i++)
		if (is_event(event, usual[i].event))
			return usual[i].metric;
	return NULL;
}

/*
 * A clock without a unit is in milliseconds in old versions. In new ones it is in nanoseconds, and so about as large as
 * the time for which it ran.
 */
static const char *unit_of(const struct perf_count *count)
{
	if (*count->unit || !(is_event(count->event, "task-clock") || is_event(count->event, "cpu-clock")))
		return count->unit;
	return count->runtime && count->value > count->runtime / 1e3 ? "ns" : "msec";
}

static void add_value(struct reader *reader, const char *event, const char *unit, double value)
{
	const char *usual = usual_metric_of(event);
	/* Some versions give the times no unit. */
	double per_second = units_per_second(unit) ?: usual ? 1e9 : 0;
	bool follows_time = is_event(event, "cycles") || is_event(event, "cpu-cycles") ||
			    is_event(event, "instructions") || is_event(event, "cpu-clock");
	if (!usual)
		builder_describe(reader->results->builder,
				 (struct suite_metric){ .name = event,
							.unit = per_second ? "seconds"
								: *unit	   ? unit
									   : NULL,
							.unit_abbrev = per_second ? "s" : NULL,
							.watch = follows_time ? WATCH_FALLBACK : WATCH_UNDECIDED });
	if (usual)
		results_set(reader->results, usual, value / per_second);
	else
		results_set_counter(reader->results, event, value / (per_second ?: 1));
}

/* cycles:u for cpu_core/cycles/u, cpu_atom/cycles:u/ or armv8_cortex_a53/cycles/u. NULL for any other event. */
static char *without_core_kind(const char *event)
{
	const char *start = strchr(event, '/'), *end = strrchr(event, '/');
	if (start == end || !(text_after(event, "cpu_") || text_after(event, "armv") || text_after(event, "apple_")))
		return NULL;
	return xasprintf("%.*s%s%s", (int)(end - start - 1), start + 1, end[1] ? ":" : "", end + 1);
}

static void end_repetition(struct reader *reader)
{
	for (size_t i = 0; i < reader->sums.count; i++) {
		struct core_sum sum = reader->sums.items[i];
		if (!names_find(&reader->events, reader->summed.list.items[i], NULL))
			add_value(reader, reader->summed.list.items[i], "", round(sum.counted / fmin(sum.running, 1)));
	}
	names_clear(&reader->events);
	names_clear(&reader->summed);
	reader->sums.count = 0;
}

static void add_count(struct reader *reader, const struct perf_count *count)
{
	AUTO_FREE char *whole = without_core_kind(count->event);
	if (isnan(count->value)) {
		/* perf says so of a time that is zero, and of a kind of core that the program never ran on. */
		if (is_event(count->event, "user_time") || is_event(count->event, "system_time"))
			add_value(reader, count->event, count->unit, 0);
		else if (!whole)
			names_add(&reader->uncounted, count->event);
		return;
	}
	add_value(reader, count->event, unit_of(count), count->value);
	if (!whole || count->running <= 0)
		return;
	/* Each kind's count was scaled up as if the program had run only there. */
	size_t number = names_add(&reader->summed, whole);
	struct core_sum *sum = number == reader->sums.count ? vector_add(&reader->sums) : &reader->sums.items[number];
	sum->counted += count->value * count->running;
	sum->running += count->running;
}

static char *test_name(const char *file)
{
	const char *own = path_name(file ?: "perf-stat"), *dot = strrchr(own, '.');
	/* A number, as in python3.11, is no ending. */
	return dot && dot > own && dot[strspn(dot, ".0123456789")] ? xstrndup(own, (size_t)(dot - own)) : xstrdup(own);
}

/* A line that was cut short, or that a program's output ran into. */
static bool is_damaged_count(const char *line)
{
	size_t separators = 0;
	for (const char *at = line; (at = strpbrk(at, SEPARATORS)); at++)
		separators++;
	/* A line that starts with a separator has only a ratio of other counts. */
	if (strchr("#" SEPARATORS, *line) || *line == '{')
		return strstr(line, "\"counter-value\"");
	return separators >=
	       (isdigit((unsigned char)*line) || *line == '<' ? FIELDS_BEFORE_EVENT : FIELDS_BEFORE_RATIO);
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	__attribute__((cleanup(reader_clear))) struct reader reader = { .results = results };
	AUTO_CONSOLE console = console_over(content);
	AUTO_FREE char *name = test_name(results->file);
	size_t first_value = results->values.count;
	struct perf_count count;
	results_add(results, name, NULL);
	for (const char *line; (line = console_next(&console));) {
		bool is_count = perf_count_parse(line, &count);
		if (is_count ? count.is_split : is_damaged_count(line))
			results_warn_of_line(results, console.number, line);
		if (!is_count || count.is_split)
			continue;
		if (names_find(&reader.events, count.event, NULL)) {
			end_repetition(&reader);
			results_add(results, name, NULL);
		}
		names_add(&reader.events, count.event);
		add_count(&reader, &count);
	}
	end_repetition(&reader);
	AUTO_BUFFER uncounted = { 0 };
	vector_for_each(event, &reader.uncounted.list)
		buffer_printf(&uncounted, "%s%s", uncounted.size ? ", " : "", *event);
	if (uncounted.size)
		results_warn(results, "perf could not count %s", buffer_text(&uncounted));
	if (results->values.count == first_value)
		results_set_status(results, STATUS_SKIPPED);
	return NULL;
}

const struct harness_form perf_stat_form = { .recognise = recognise, .read_file = read_file };
