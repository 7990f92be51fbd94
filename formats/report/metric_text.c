/* metric_text.c: lines of `name.metric value`, as `lnt importreport` takes them. */
#include <ctype.h>

#include "base/cursor.h"
#include "base/text.h"
#include "formats/report/builder.h"

enum { SNIFFED_BYTES = 64 * 1024, MOST_LINES_NAMED = 5 };

struct line {
	size_t number;
	struct buffer text;
	const char *key, *value; /* The value is NULL if the line has only one word. */
};

static void line_clear(struct line *line)
{
	buffer_clear(&line->text);
}

static void split_words(struct line *line)
{
	buffer_text(&line->text);
	char *text = (char *)line->text.data;
	size_t end = line->text.size;
	while (end && isspace((unsigned char)text[end - 1]))
		text[--end] = '\0';
	bool has_zero = memchr(text, 0, end);
	line->key = text + strspn(text, " \t");
	while (end && !isblank(text[end - 1]))
		end--;
	line->value = text + end > line->key && !has_zero ? text + end : NULL;
	while (line->value && isblank(text[end - 1]))
		text[--end] = '\0';
}

/* Skips empty lines and comments. */
static bool next_line(struct cursor *in, struct line *line)
{
	while (cursor_left(in)) {
		struct bytes text = take_line(in);
		line->text.size = 0;
		buffer_reserve(&line->text, 1);
		buffer_add(&line->text, text.data, text.size);
		line->number++;
		split_words(line);
		if (*line->key && *line->key != '#')
			return true;
	}
	return false;
}

/* Whether it is a metric of LNT's own suites, or is named as they are. All of these are numbers. */
static bool is_usual_number(const char *metric, size_t length)
{
	static const char *const names[] = { "exec", "compile", "score", "status", "mem", "size" };
	static const char *const endings[] = { "_time", "_status", "_bytes", "code_size" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (length == strlen(names[i]) && memcmp(metric, names[i], length) == 0)
			return true;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (length >= strlen(endings[i]) &&
		    memcmp(metric + length - strlen(endings[i]), endings[i], strlen(endings[i])) == 0)
			return true;
	return false;
}

static size_t word_length(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

/* A usual metric and then a number, in a line that is laid out otherwise, such as a.exec=1.5. */
static bool mentions_usual_metric(const char *text, const char *next_word)
{
	for (const char *dot = text; text && (dot = strchr(dot, '.')); dot++) {
		size_t length = word_length(dot + 1);
		const char *value = dot + 1 + length;
		value += strspn(value, " \t=:,;|\"");
		if (dot > text && is_usual_number(dot + 1, length) &&
		    isdigit((unsigned char)*(*value ? value : next_word)))
			return true;
	}
	return false;
}

/* NULL unless the line is NAME.METRIC VALUE. */
static const char *metric_of(const struct line *line)
{
	const char *dot = line->value ? strrchr(line->key, '.') : NULL;
	if (!dot || dot == line->key || strpbrk(dot, " \t") || !dot[strspn(dot, ".0123456789")])
		return NULL;
	return dot + 1;
}

static bool is_always_text(const char *metric)
{
	return text_equal(metric, "hash") || text_equal(metric, "profile");
}

/* A list of files and their sizes, such as `main.c 120`, looks like results. */
static bool is_file_ending(const char *metric)
{
	static const char *const endings[] = { "c", "cc", "cpp", "h", "o", "py", "rs", "so", "txt" };
	size_t index;
	return text_find(metric, endings, COUNT_OF(endings), &index);
}

static bool is_number(const char *text)
{
	double number;
	return text_to_double(text, &number);
}

enum report_likeness sniff_metric_text(struct bytes content)
{
	content.size = MIN(content.size, (size_t)SNIFFED_BYTES);
	struct cursor in = cursor_over(text_skip_bom(content));
	__attribute__((cleanup(line_clear))) struct line line = { 0 };
	size_t lines = 0, shaped = 0, fitting = 0, usual = 0;
	bool first_fits = false, mentioned = false;
	for (; next_line(&in, &line); lines++) {
		if (!lines && (*line.key == '{' || *line.key == '<'))
			return LIKE_NO_REPORT;
		const char *metric = metric_of(&line);
		bool is_word = metric && isalpha((unsigned char)*metric) && !metric[word_length(metric)];
		bool is_usual = is_word && (is_usual_number(metric, strlen(metric)) || is_always_text(metric));
		bool fits = is_usual || (is_word && !is_file_ending(metric) && is_number(line.value));
		shaped += metric != NULL;
		fitting += fits;
		usual += is_usual;
		first_fits |= !lines && fits;
		mentioned = mentioned || mentions_usual_metric(line.key, line.value ?: "") ||
			    mentions_usual_metric(line.value, "");
	}
	if (first_fits && (usual || 2 * shaped >= lines))
		return usual ? LIKE_REPORT : LIKE_OWN_METRICS;
	if (fitting && 2 * fitting >= lines)
		return usual ? LIKE_TITLED_METRICS : LIKE_ANY_METRICS;
	return usual || mentioned ? LIKE_FEW_METRICS : LIKE_NO_REPORT;
}

/*
 * The suite is not known here. A metric with an unusual name may be a hash in it, so it may have any word as its value.
 */
static bool is_unreadable(const char *metric, const char *value)
{
	static const char *const placeholders[] = { "value", "n/a", "na", "none", "null", "-", "?" };
	if (is_number(value) || is_always_text(metric))
		return false;
	for (size_t i = 0; i < COUNT_OF(placeholders); i++)
		if (strcasecmp(value, placeholders[i]) == 0)
			return true;
	return is_usual_number(metric, strlen(metric)) ||
	       (strchr(value, ',') && !value[strspn(value, "0123456789+-.,")]);
}

/* *reason says why the line was left out, if it was. Otherwise its metric joins `metrics`. */
static struct error *read_line(struct builder *builder, const struct line *line, struct names *metrics,
			       const char **reason)
{
	const char *metric = NULL;
	AUTO_FREE char *name = metric_of(line) ? split_metric(builder->suite, line->key, &metric) : NULL;
	if (!name || !*name) {
		*reason = "it is not NAME.METRIC VALUE";
		return NULL;
	}
	if (is_unreadable(metric, line->value)) {
		*reason = strchr(line->value, ',') ? "a number may have a decimal point, but no comma"
						   : "its value is not a number";
		return NULL;
	}
	if (names_find(&builder->unknown_metrics, metric, NULL)) {
		*reason = "the suite has no such metric";
		return NULL;
	}
	size_t test;
	TRY(builder_test(builder, name, &test));
	/* The value stays text until the suite says whether the metric is a number. */
	TRY(builder_append(builder, test, metric, &(struct value){ .kind = VALUE_TEXT, .text = line->value }));
	names_add(metrics, metric);
	return NULL;
}

struct error *read_metric_text(struct builder *builder, struct bytes content, bool may_be_stray)
{
	struct names *metrics = may_be_stray ? &builder->stray_metrics : &builder->meant_metrics;
	struct cursor in = cursor_over(text_skip_bom(content));
	__attribute__((cleanup(line_clear))) struct line line = { 0 };
	size_t skipped = 0;
	builder->report->has_metric_text = true;
	while (next_line(&in, &line)) {
		const char *reason = NULL;
		TRY(error_wrap(read_line(builder, &line, metrics, &reason), "line %zu", line.number));
		skipped += reason != NULL;
		if (reason && skipped <= MOST_LINES_NAMED)
			builder_warn(builder, builder->file_name, "line %zu (%.100s%s%.40s) was not read: %s",
				     line.number, line.key, line.value ? " " : "", line.value ?: "", reason);
	}
	if (skipped > MOST_LINES_NAMED)
		builder_warn(builder, builder->file_name, "%zu more line%s could not be read",
			     skipped - MOST_LINES_NAMED, plural(skipped - MOST_LINES_NAMED));
	return NULL;
}
