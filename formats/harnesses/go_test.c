/* go_test.c: what `go test -bench` prints, also with -v or -json. */
#include <ctype.h>

#include "base/text.h"
#include "formats/harnesses/console.h"
#include "formats/harnesses/form.h"
#include "formats/harnesses/go_names.h"

#define EVENT_MARK "\"Action\":\"output\""

enum { LONGEST_PACKAGE = 1000 };

static bool is_benchmark(const char *name)
{
	const char *rest = text_after(name, "Benchmark");
	return rest && !islower((unsigned char)*rest);
}

/* From the word `first` on: the number of iterations, and pairs of a value and its unit. */
static bool are_measurements(struct strings words, size_t first)
{
	int64_t iterations;
	double value;
	if (words.count < first + 3 || (words.count - first) % 2 == 0 || !text_to_i64(words.items[first], &iterations))
		return false;
	for (size_t i = first + 1; i < words.count; i += 2)
		if (!text_to_double(words.items[i], &value) || text_to_double(words.items[i + 1], &value))
			return false;
	return true;
}

/* The name after "--- FAIL: ", which may follow the name that a benchmark's line began with. NULL if there is none. */
static const char *benchmark_after(struct console *console, const char *line, const char *verdict)
{
	const char *found = strstr(line, verdict);
	struct strings words = found ? console_words(console, found + strlen(verdict)) : (struct strings){ 0 };
	return words.count && is_benchmark(words.items[0]) ? words.items[0] : NULL;
}

static bool is_benchmark_line(struct console *console, const char *line)
{
	if (*line == '{')
		return strstr(line, EVENT_MARK) && strstr(line, "\"Output\":\"Benchmark");
	if (text_after(line + strspn(line, " "), "--- FAIL: Benchmark"))
		return true;
	struct strings words = console_words(console, line);
	if (!words.count || !is_benchmark(words.items[0]))
		return false;
	/* The line may go on with the benchmark's own output. Other programs' tables have no tab, and no unit per
	 * operation. */
	return are_measurements(words, 1) ? strchr(line, '\t') || strstr(line, "/op")
					  : strstr(line, "\tpanic: ") != NULL;
}

static bool is_split_line(struct console *console, const char *line)
{
	return strchr(line, '\t') && are_measurements(console_words(console, line), 0);
}

static bool recognise(struct bytes text)
{
	return console_has_line(text, "Benchmark", is_benchmark_line) ||
	       (bytes_contain(text, "goarch: ") && console_has_line(text, " ns/op", is_split_line));
}

struct reader {
	struct results *results;
	struct console console;
	const char *package;
	size_t unplaced;    /* The first result that came while no package was known. */
	char *running;	    /* The benchmark whose numbers are still to come. */
	char *running_line; /* Its line, if that has more than the name. */
	size_t running_line_number;
	char *failed;		/* The latest that failed. */
	bool is_panicking;	/* And the stack has yet to name the benchmark. */
	bool has_no_iterations; /* The latest result is of a benchmark that was stopped. */
};

static void reader_clear(struct reader *reader)
{
	console_clear(&reader->console);
	free(reader->running);
	free(reader->running_line);
	free(reader->failed);
}

/* Without an outcome, what followed the benchmark's name was not its own output, but a damaged result. */
static void end_benchmark(struct reader *reader, bool has_outcome)
{
	if (reader->running_line && !has_outcome)
		results_warn_of_line(reader->results, reader->running_line_number, reader->running_line);
	free(TAKE(reader->running));
	free(TAKE(reader->running_line));
}

static void replace_text(char **slot, const char *text)
{
	char *copy = xstrdup(text);
	free(*slot);
	*slot = copy;
}

static bool is_rate(const char *unit)
{
	return text_ends_with(unit, "/s") || text_ends_with(unit, "/sec");
}

static struct suite_metric *describe_unit(struct results *results, const char *unit)
{
	struct suite_metric metric = { .name = unit, .bigger_is_better = is_rate(unit), .watch = WATCH_UNDECIDED };
	/* Allocations move with their bytes, which are enough for one finding. */
	if (text_equal(unit, "B/op"))
		metric = (struct suite_metric){ .name = unit, .unit = "bytes" };
	else if (text_equal(unit, "allocs/op"))
		metric.watch = WATCH_NO;
	else if (text_after(unit, "ns/") || text_ends_with(unit, "-ns") || strstr(unit, "-ns/"))
		metric.unit = "ns";
	else if (text_after(unit, "B/") || text_ends_with(unit, "-B") || strstr(unit, "-B/"))
		metric.unit = metric.bigger_is_better ? "bytes/s" : "bytes";
	return builder_describe(results->builder, metric);
}

static void read_value(struct results *results, double value, const char *unit)
{
	if (text_equal(unit, "ns/op") || text_equal(unit, "sec/op")) {
		results_set(results, EXECUTION_TIME, *unit == 'n' ? value / 1e9 : value);
	} else if (text_equal(unit, "MB/s") || text_equal(unit, "B/s")) {
		results_set(results, "bytes_per_second", *unit == 'M' ? value * 1e6 : value);
	} else {
		describe_unit(results, unit);
		results_set_counter(results, unit, value);
	}
}

/* "Unit hits/op better=higher" */
static void read_unit(struct results *results, struct strings words)
{
	for (size_t i = 2; i < words.count; i++) {
		const char *better = text_after(words.items[i], "better=");
		if (!text_equal(better, "higher") && !text_equal(better, "lower"))
			continue;
		struct suite_metric *metric = describe_unit(results, words.items[1]);
		metric->bigger_is_better = text_equal(better, "higher");
		metric->watch = is_rate(words.items[1]) ? WATCH_FALLBACK : WATCH_YES;
	}
}

static void add_status(struct reader *reader, const char *name, enum status_code status)
{
	/* Go also names the parents of a sub-benchmark that failed. They are no tests. */
	const char *below = reader->failed ? text_after(reader->failed, name) : NULL;
	if (status != STATUS_FAILURE || !below || *below != '/') {
		results_add(reader->results, name, reader->package);
		results_set_status(reader->results, status);
	}
	if (status == STATUS_FAILURE && (!below || *below != '/'))
		replace_text(&reader->failed, name);
	end_benchmark(reader, true);
}

static void read_measurements(struct reader *reader, const char *name, struct strings words, size_t first)
{
	/* One that is skipped or panics after its first iteration is printed with none. */
	if (text_equal(words.items[first], "0")) {
		add_status(reader, name, STATUS_SKIPPED);
		reader->has_no_iterations = true;
		return;
	}
	results_add(reader->results, name, reader->package);
	for (size_t i = first + 1; i < words.count; i += 2)
		read_value(reader->results, strtod(words.items[i], NULL), words.items[i + 1]);
	end_benchmark(reader, true);
}

/* The line "pkg:" comes after a first benchmark that fails, so then the line that ends the package names it. */
static void set_package(struct reader *reader, const char *name, bool ends)
{
	struct results *results = reader->results;
	const char *package = arena_printf(&results->arena, "%.*s", LONGEST_PACKAGE, name);
	for (; reader->unplaced < results->list.count; reader->unplaced++)
		results->list.items[reader->unplaced].scope = results->list.items[reader->unplaced].scope ?: package;
	reader->package = ends ? NULL : package;
}

static void read_panic(struct reader *reader, bool follows_stop)
{
	struct results *results = reader->results;
	if (follows_stop && results->list.count) {
		results->values.items[results->values.count - 1].number = STATUS_FAILURE;
		replace_text(&reader->failed, results->list.items[results->list.count - 1].name);
	} else if (reader->running) {
		add_status(reader, reader->running, STATUS_FAILURE);
	} else {
		reader->is_panicking = true;
	}
}

/* A frame such as "example.org/m.BenchmarkSort.func1(0xc000078240?)". */
static void read_frame(struct reader *reader, const char *line)
{
	const char *function = *line == '\t' ? NULL : strstr(line, ".Benchmark");
	if (!function)
		return;
	AUTO_FREE char *name = xstrndup(function + 1, strcspn(function + 1, ".("));
	add_status(reader, name, STATUS_FAILURE);
	reader->is_panicking = false;
}

/* "ok  PACKAGE 0.7s", "FAIL PACKAGE 0.7s" or "FAIL PACKAGE [build failed]" */
static bool read_package_end(struct reader *reader, struct strings words)
{
	bool has_failed = text_equal(words.items[0], "FAIL");
	if (words.count < 3 || !(has_failed || text_equal(words.items[0], "ok")) ||
	    !(strchr("[(", *words.items[2]) ||
	      (isdigit((unsigned char)*words.items[2]) && text_ends_with(words.items[2], "s"))))
		return false;
	if (has_failed && !reader->failed)
		results_warn(reader->results, "the package %.200s failed, so some of its benchmarks may not have run",
			     words.items[1]);
	/* The program ended in this benchmark, as by log.Fatal or a signal. */
	if (has_failed && reader->running)
		add_status(reader, reader->running, STATUS_FAILURE);
	end_benchmark(reader, false);
	set_package(reader, words.items[1], true);
	free(TAKE(reader->failed));
	reader->is_panicking = false;
	return true;
}

static void read_benchmark_line(struct reader *reader, const char *line, struct strings words)
{
	bool is_result = are_measurements(words, 1);
	/* With -v the name is alone. Otherwise a tab follows it, and then whatever the benchmark prints. */
	if (!is_result && words.count > 1 && !strchr(line, '\t') && !strstr(line, "/op"))
		return;
	end_benchmark(reader, false);
	if (is_result) {
		read_measurements(reader, words.items[0], words, 1);
		return;
	}
	reader->running = xstrdup(words.items[0]);
	reader->running_line = words.count > 1 ? xstrdup(line) : NULL;
	reader->running_line_number = reader->console.number;
	if (strstr(line, "\tpanic: "))
		read_panic(reader, false);
}

static void read_line(struct reader *reader, const char *line)
{
	bool follows_stop = reader->has_no_iterations;
	reader->has_no_iterations = false;
	const char *name = benchmark_after(&reader->console, line, "--- FAIL: ");
	if (!name)
		name = benchmark_after(&reader->console, line, "--- SKIP: ");
	if (name) {
		add_status(reader, name, strstr(line, "--- FAIL: ") ? STATUS_FAILURE : STATUS_SKIPPED);
		return;
	}
	struct strings words = console_words(&reader->console, line);
	if (!words.count || read_package_end(reader, words))
		return;
	if (is_benchmark(words.items[0]))
		read_benchmark_line(reader, line, words);
	else if (text_equal(line, "PASS") || text_equal(line, "FAIL"))
		end_benchmark(reader, false);
	else if (text_after(line, "pkg: ") && words.count == 2)
		set_package(reader, words.items[1], false);
	else if (text_after(line, "Unit "))
		read_unit(reader->results, words);
	else if (text_after(line, "panic: ") || text_after(line, "fatal error: "))
		read_panic(reader, follows_stop);
	else if (reader->is_panicking)
		read_frame(reader, line);
	else if (reader->running && strstr(line, "/op") && are_measurements(words, 0))
		read_measurements(reader, reader->running, words, 0);
	else if (strstr(line, " ns/op") && strchr(line, '\t'))
		results_warn_of_line(reader->results, reader->console.number, line);
}

static void read_text(struct results *results, struct bytes text)
{
	__attribute__((cleanup(reader_clear))) struct reader reader = { .results = results,
									.console = console_over(text),
									.unplaced = results->list.count };
	for (const char *line; (line = console_next(&reader.console));)
		if (*line != '{')
			read_line(&reader, line);
	end_benchmark(&reader, false);
}

/* With -json, the same text comes in pieces, which need not be lines, and packages may take turns. */
static void read_events(struct results *results, struct bytes content)
{
	AUTO_CONSOLE console = console_over(content);
	AUTO_NAMES packages = { 0 };
	AUTO_VECTOR VECTOR(struct buffer) outputs = { 0 };
	for (const char *line; (line = console_next(&console));) {
		if (*line != '{' || !strstr(line, EVENT_MARK))
			continue;
		AUTO_TREE event = { 0 };
		SCOPED(error) malformed = tree_read(bytes_of_text(line), SIZE_MAX, &event);
		if (malformed) {
			results_warn_of_line(results, console.number, line);
			continue;
		}
		size_t number = names_add(&packages, value_text_at(event.root, "Package") ?: "");
		buffer_add_text(number == outputs.count ? vector_add(&outputs) : &outputs.items[number],
				value_text_at(event.root, "Output") ?: "");
	}
	vector_for_each(output, &outputs) {
		read_text(results, buffer_bytes(output));
		buffer_clear(output);
	}
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	read_text(results, content);
	if (bytes_contain(content, EVENT_MARK))
		read_events(results, content);
	return NULL;
}

static struct error *read_files(struct results *results, struct harness_files files)
{
	size_t first = results->list.count;
	TRY(read_each_file(results, files, read_file, NULL));
	go_name_tests(results, first);
	return NULL;
}

const struct harness_form go_test_form = { .is_console = true, .recognise = recognise, .read_together = read_files };
