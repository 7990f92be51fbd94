/* libtest.c: what `cargo bench` prints for #[bench] functions, as text or with --format json. */
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/harnesses/console.h"
#include "formats/harnesses/form.h"

/* "1,234.50", which has a comma between the thousands in every locale. */
static bool parse_grouped(const char *text, double *out)
{
	AUTO_BUFFER plain = { 0 };
	for (; *text; text++)
		if (*text != ',')
			buffer_add_byte(&plain, (uint8_t)*text);
	return text_to_double(buffer_text(&plain), out);
}

/* "bench: 768.00 ns/iter (+/- 869.07) = 1333 MB/s". Its throughput is NaN if it has none. */
static bool parse_measurement(struct console *console, const char *text, double *nanoseconds, double *megabytes)
{
	const char *numbers = text_after(text, "bench:");
	struct strings words = console_words(console, numbers ?: "");
	*megabytes = NAN;
	if (words.count < 2 || !text_equal(words.items[1], "ns/iter") || !parse_grouped(words.items[0], nanoseconds))
		return false;
	if (text_equal(words.items[words.count - 1], "MB/s"))
		parse_grouped(words.items[words.count - 2], megabytes);
	return true;
}

static bool is_measurement(struct console *console, const char *line)
{
	double nanoseconds, megabytes;
	const char *outcome = text_after(line, "test ") ? strstr(line, " ... ") : NULL;
	return parse_measurement(console, outcome ? outcome + strlen(" ... ") : line, &nanoseconds, &megabytes);
}

static bool is_json_measurement(UNUSED struct console *console, const char *line)
{
	return text_after(line, "{ \"type\": \"bench\"");
}

static bool is_failure(UNUSED struct console *console, const char *line)
{
	return text_after(line, "test ") && text_ends_with(line, " ... FAILED");
}

/* Where all benchmarks fail, only cargo's word for its profile tells the output from that of `cargo test`. */
static bool recognise(struct bytes text)
{
	return console_has_line(text, " ns/iter", is_measurement) ||
	       console_has_line(text, "\"median\": ", is_json_measurement) ||
	       (console_has_line(text, "FAILED", is_failure) &&
		(bytes_contain(text, " `bench` profile") || bytes_contain(text, " bench [optimized")));
}

struct reader {
	struct results *results;
	struct console console;
	char *program, *running; /* The benchmark whose outcome is still to come. */
	struct names failed;	 /* In the current program. */
	bool has_started;	 /* Elsewhere in a log, a line such as "test link ... FAILED" is another tool's. */
	bool has_passed_tests;
	bool lacks_summary; /* The program has measured something, and has yet to say that it is done. */
};

static void reader_clear(struct reader *reader)
{
	console_clear(&reader->console);
	free(reader->program);
	free(reader->running);
	names_clear(&reader->failed);
}

/* `cargo bench` ignores all tests. So where one has passed, this was `cargo test`, and what failed is no benchmark. */
static void end_program(struct reader *reader, bool next_starts)
{
	if (reader->running)
		names_add(&reader->failed, reader->running);
	else if (reader->lacks_summary)
		results_warn(reader->results,
			     "%.200s ends without its summary, so some of its benchmarks may not have run",
			     reader->program ?: "a program");
	for (size_t i = 0; i < reader->failed.list.count && reader->has_started && !reader->has_passed_tests; i++) {
		results_add(reader->results, reader->failed.list.items[i], reader->program);
		results_set_status(reader->results, STATUS_FAILURE);
	}
	names_clear(&reader->failed);
	free(TAKE(reader->running));
	reader->has_passed_tests = reader->lacks_summary = false;
	reader->has_started = next_starts;
}

/* A program prints one line as it starts, and its summary as it ends. */
static void read_boundary(struct reader *reader, bool is_start)
{
	reader->lacks_summary &= is_start;
	end_program(reader, is_start);
}

/* "Running benches/sort.rs (target/release/deps/sort-0123456789abcdef)" is of the program sort. */
static void begin_program(struct reader *reader, const char *line)
{
	const char *name = path_name(line), *hash = strrchr(name, '-');
	end_program(reader, false);
	free(reader->program);
	reader->program = xstrndup(name, MIN(hash ? (size_t)(hash - name) : strlen(name), (size_t)REPORT_MAX_NAME));
}

static void add_measurement(struct reader *reader, const char *name, double nanoseconds, double megabytes)
{
	reader->lacks_summary = reader->has_started;
	results_add(reader->results, name, reader->program);
	results_set(reader->results, EXECUTION_TIME, nanoseconds / 1e9);
	if (!isnan(megabytes))
		results_set(reader->results, "bytes_per_second", megabytes * 1e6);
}

/* What follows "test NAME ... ", or has a line of its own after the benchmark's output. */
static void read_outcome(struct reader *reader, const char *text)
{
	double nanoseconds, megabytes;
	if (parse_measurement(&reader->console, text, &nanoseconds, &megabytes))
		add_measurement(reader, reader->running, nanoseconds, megabytes);
	else if (text_after(text, "bench:"))
		results_warn_of_line(reader->results, reader->console.number, text);
	else if (text_equal(text, "FAILED"))
		names_add(&reader->failed, reader->running);
	else if (text_equal(text, "ok"))
		reader->has_passed_tests = true;
	else if (!text_after(text, "ignored"))
		return;
	free(TAKE(reader->running));
}

static void read_event(struct reader *reader, const char *line)
{
	AUTO_TREE tree = { 0 };
	SCOPED(error) malformed = tree_read(bytes_of_text(line), SIZE_MAX, &tree);
	const struct value *event = malformed ? NULL : tree.root;
	const char *type = value_text_at(event, "type"), *name = value_text_at(event, "name");
	const char *outcome = value_text_at(event, "event");
	/* Despite its name, the throughput is in millions of bytes. */
	if (name && text_equal(type, "bench") && !isnan(value_number_at(event, "median")))
		add_measurement(reader, name, value_number_at(event, "median"),
				value_number_at(event, "mib_per_second"));
	else if (malformed || text_equal(type, "bench"))
		results_warn_of_line(reader->results, reader->console.number, line);
	else if (text_equal(type, "suite"))
		read_boundary(reader, text_equal(outcome, "started"));
	else if (name && text_equal(outcome, "failed"))
		names_add(&reader->failed, name);
	else
		reader->has_passed_tests |= text_equal(outcome, "ok");
}

static void read_line(struct reader *reader, const char *line)
{
	const char *name = text_after(line, "test "), *dots = name ? strstr(name, " ...") : NULL;
	if (dots) {
		size_t length = (size_t)(dots - name);
		while (length && name[length - 1] == ' ')
			length--;
		free(reader->running);
		reader->running = xstrndup(name, length);
		dots += strlen(" ...");
		read_outcome(reader, dots + strspn(dots, " "));
	} else if (text_after(line, "{ \"type\": ")) {
		read_event(reader, line);
	} else if (cargo_starts_program(line)) {
		begin_program(reader, line);
	} else if (text_after(line, "test result: ") || (text_after(line, "running ") && strstr(line, " test"))) {
		read_boundary(reader, *line == 'r');
	} else if (reader->running) {
		read_outcome(reader, line);
	} else if (is_measurement(&reader->console, line)) {
		results_warn_of_line(reader->results, reader->console.number, line);
	}
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	__attribute__((cleanup(reader_clear))) struct reader reader = { .results = results,
									.console = console_over(content) };
	for (const char *line; (line = console_next(&reader.console));)
		read_line(&reader, line);
	end_program(&reader, false);
	return NULL;
}

const struct harness_form libtest_form = { .is_console = true, .recognise = recognise, .read_file = read_file };
