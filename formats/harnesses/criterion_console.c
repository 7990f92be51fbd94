/* criterion_console.c: the estimates that Rust's criterion prints. */
#include "base/text.h"
#include "formats/harnesses/console.h"
#include "formats/harnesses/form.h"

#define TIME "time:   ["
#define THROUGHPUT "thrpt:  ["
#define WARMING_UP ": Warming up for "

enum { LONGEST_TITLE = 100 };

/* The middle of "1.1 ns 1.2 ns 1.3 ns]". False for a change, which is in percent. */
static bool parse_estimate(struct console *console, const char *text, double *value, const char **unit)
{
	struct strings words = console_words(console, text);
	if (words.count != 6 || !text_ends_with(words.items[5], "]"))
		return false;
	*unit = words.items[3];
	return text_to_double(words.items[2], value);
}

static bool is_time(struct console *console, const char *line)
{
	const char *time = strstr(line, TIME), *unit;
	double value;
	return time && parse_estimate(console, time + strlen(TIME), &value, &unit);
}

static bool is_warm_up(UNUSED struct console *console, const char *line)
{
	return text_after(line, "Benchmarking ") && strstr(line, WARMING_UP);
}

/* A panic, or cargo's words for a program that has failed in any way. */
static bool is_failure(UNUSED struct console *console, const char *line)
{
	return (strstr(line, "thread '") && strstr(line, " panicked at ")) || text_after(line, "error: bench failed");
}

/* If the first benchmark fails, there is no time. */
static bool recognise(struct bytes text)
{
	return console_has_line(text, TIME, is_time) || (console_has_line(text, WARMING_UP, is_warm_up) &&
							 (console_has_line(text, " panicked at ", is_failure) ||
							  console_has_line(text, "bench failed", is_failure)));
}

/* Such as MiB/s, MB/s, Gb/s or Kelem/s. */
static bool read_throughput(struct results *results, double value, const char *unit)
{
	static const char prefixes[] = "KMGT";
	const char *prefix = strchr(prefixes, *unit);
	bool is_binary = prefix && unit[1] == 'i';
	for (const char *step = prefixes; prefix && step <= prefix; step++)
		value *= is_binary ? 1024 : 1000;
	unit += !!prefix + is_binary;
	if (text_equal(unit, "elem/s"))
		results_set(results, "items_per_second", value);
	else if (text_equal(unit, "B/s") || text_equal(unit, "b/s"))
		results_set(results, "bytes_per_second", *unit == 'B' ? value : value / 8);
	else
		return false;
	return true;
}

struct reader {
	struct results *results;
	struct console console;
	struct buffer previous; /* A long name has a line of its own. */
	char *running;		/* From the progress that goes to standard error. */
	bool has_started;	/* The current program is criterion's, and has yet to fail. */
	bool has_result;	/* A throughput may follow. */
};

/* criterion cuts a long name short with three dots. If its folder was read too, the run has the whole name. */
static const char *whole_name(const struct run *run, const char *title)
{
	const char *dots = strlen(title) > LONGEST_TITLE ? strstr(title + LONGEST_TITLE - strlen("..."), "...") : NULL;
	if (dots)
		vector_for_each(test, &run->tests)
			if (strncmp(test->name, title, (size_t)(dots - title)) == 0)
				return test->name;
	return title;
}

static bool read_time(struct reader *reader, const char *line, const char *time)
{
	size_t length = (size_t)(time - line);
	while (length && line[length - 1] == ' ')
		length--;
	AUTO_FREE char *name = length ? xstrndup(line, length) : xstrdup(buffer_text(&reader->previous));
	const char *unit;
	double value;
	if (!*name || !parse_estimate(&reader->console, time + strlen(TIME), &value, &unit))
		return false;
	AUTO_FREE char *other_metric = xasprintf("%s/iter", unit);
	results_add(reader->results, whole_name(reader->results->builder->report->run, name), NULL);
	results_set(reader->results, units_per_second(unit) ? EXECUTION_TIME : other_metric,
		    value / (units_per_second(unit) ?: 1));
	free(TAKE(reader->running));
	return true;
}

/* A failure ends the whole program. */
static void read_failure(struct reader *reader)
{
	if (reader->running) {
		results_add(reader->results, reader->running, NULL);
		results_set_status(reader->results, STATUS_FAILURE);
	} else {
		results_warn(reader->results, "line %zu: a program failed, so some of its benchmarks may not have run",
			     reader->console.number);
	}
	free(TAKE(reader->running));
	reader->has_started = false;
}

/* "Benchmarking NAME", then "Benchmarking NAME: Warming up for 3.0000 s", and at last "Benchmarking NAME: Analyzing".
 */
static void follow_progress(struct reader *reader, const char *line)
{
	const char *name = text_after(line, "Benchmarking "), *end = name ? strstr(name, WARMING_UP) : NULL;
	if (name && text_ends_with(name, ": Analyzing")) {
		free(TAKE(reader->running));
	} else if (name && (end || !reader->running)) {
		free(reader->running);
		reader->running = end ? xstrndup(name, (size_t)(end - name)) : xstrdup(name);
		reader->has_started = true;
	} else if (cargo_starts_program(line)) {
		free(TAKE(reader->running));
		reader->has_started = false;
	} else if (reader->has_started && is_failure(&reader->console, line)) {
		read_failure(reader);
	}
}

static void read_line(struct reader *reader, const char *line)
{
	const char *time = strstr(line, TIME), *throughput = text_after(line + strspn(line, " "), THROUGHPUT), *unit;
	double value;
	bool is_change = text_ends_with(line, "%]") || strstr(line, "%] (p = "), is_read = true;
	if (time && !is_change)
		is_read = reader->has_result = read_time(reader, line, time);
	else if (throughput && !is_change)
		is_read = reader->has_result && parse_estimate(&reader->console, throughput, &value, &unit) &&
			  read_throughput(reader->results, value, unit);
	else
		reader->has_result = false;
	if (!is_read)
		results_warn_of_line(reader->results, reader->console.number, line);
	follow_progress(reader, line);
	reader->previous.size = 0;
	buffer_add_text(&reader->previous, line);
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	struct reader reader = { .results = results, .console = console_over(content) };
	for (const char *line; (line = console_next(&reader.console));)
		read_line(&reader, line);
	console_clear(&reader.console);
	buffer_clear(&reader.previous);
	free(reader.running);
	return NULL;
}

const struct harness_form criterion_console_form = { .is_console = true,
						     .recognise = recognise,
						     .read_file = read_file };
