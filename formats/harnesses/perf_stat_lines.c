#include "formats/harnesses/perf_stat_lines.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

#define DIGITS "0123456789"

enum { LONGEST_LINE = 1000, LONGEST_NUMBER = 40, MOST_LEADING_FIELDS = 4, LEAST_NANOSECONDS = 1000 };

/* Each of these moves *at past what it reads, and leaves it alone otherwise. */

static bool take(const char **at, const char *text)
{
	const char *after = text_after(*at, text);
	*at = after ?: *at;
	return after;
}

/* A comma is a decimal one only before so many digits, since it may also be the separator. */
static bool take_number(const char **at, size_t decimals, double *out)
{
	size_t whole = strspn(*at, DIGITS), length = whole;
	char mark = (*at)[whole], text[LONGEST_NUMBER + 1] = { 0 };
	size_t fraction = mark ? strspn(*at + whole + 1, DIGITS) : 0;
	if (fraction && (mark == '.' || (mark == ',' && fraction == decimals)))
		length += 1 + fraction;
	if (!whole || length > LONGEST_NUMBER)
		return false;
	memcpy(text, *at, length);
	text[whole] = length > whole ? '.' : '\0';
	*at += length;
	return text_to_double(text, out);
}

static bool take_value(const char **at, size_t decimals, double *out)
{
	*out = NAN;
	return take(at, "<not counted>") || take(at, "<not supported>") || take_number(at, decimals, out);
}

static bool copy_field(char *to, size_t longest, const char *from, size_t length)
{
	if (length > longest)
		return false;
	*(char *)mempcpy(to, from, length) = '\0';
	return true;
}

/* What follows the event: with -r its variance, then the nanoseconds and the percentage for which it ran. */
static bool parse_end(const char *at, const char *separator, struct perf_count *out)
{
	double number, nanoseconds, percent;
	if (!take(&at, separator))
		return false;
	const char *variance = at;
	if (take_number(&variance, 2, &number) && take(&variance, "%") && take(&variance, separator))
		at = variance;
	if (!take_number(&at, 0, &nanoseconds) || !take(&at, separator))
		return false;
	size_t whole = strspn(at, DIGITS);
	const char *start = at;
	if (!take_number(&at, 2, &percent) || at != start + whole + strlen(".00") || (*at && !take(&at, separator)))
		return false;
	out->running = percent / 100;
	out->runtime = nanoseconds;
	out->is_sure = (nanoseconds >= LEAST_NANOSECONDS || isnan(out->value)) && percent <= 100 &&
		       (!*out->unit || text_equal(out->unit, "msec") || text_equal(out->unit, "ns") ||
			text_equal(out->unit, "Joules"));
	return true;
}

/* VALUE, UNIT, EVENT and the rest. An event such as cpu/event=0x3c,umask=0/ may have the separator in it. */
static bool parse_fields(const char *at, struct perf_count *out)
{
	if (!take_value(&at, 2, &out->value) || !*at || !strchr(SEPARATORS ": #@!~^&*+=", *at))
		return false;
	const char separator[] = { *at++, '\0' };
	size_t unit_length = strcspn(at, separator);
	if (!at[unit_length] || isdigit((unsigned char)*at) || !copy_field(out->unit, LONGEST_UNIT, at, unit_length))
		return false;
	const char *event = at + unit_length + 1;
	for (const char *end = event;
	     isalpha((unsigned char)*event) && (end = strchr(end + 1, *separator)) && end - event <= LONGEST_EVENT;)
		if (parse_end(end, separator, out))
			return copy_field(out->event, LONGEST_EVENT, event, (size_t)(end - event));
	return false;
}

static bool parse_separated(const char *line, struct perf_count *out)
{
	const char *at = line + strspn(line, " ");
	for (size_t fields = 0; fields <= MOST_LEADING_FIELDS && *at; fields++) {
		out->is_split = fields > 0;
		if (parse_fields(at, out))
			return true;
		at += strcspn(at, SEPARATORS);
		at += *at != '\0';
	}
	return false;
}

/*
 * Where the key's value begins, inside its quotes if it has any, or NULL. A parser of JSON will not do: perf writes
 * decimal commas in some locales, and some versions leave out a brace.
 */
static const char *member(const char *line, const char *quoted_key)
{
	const char *at = strstr(line, quoted_key);
	if (!at)
		return NULL;
	at += strlen(quoted_key);
	at += strspn(at, " ");
	if (!take(&at, ":"))
		return NULL;
	at += strspn(at, " ");
	return at + (*at == '"');
}

static bool parse_json(const char *line, struct perf_count *out)
{
	static const char *const splits[] = { "\"interval\"", "\"cpu\"",    "\"core\"", "\"cache\"", "\"cluster\"",
					      "\"die\"",      "\"socket\"", "\"node\"", "\"thread\"" };
	const char *value = member(line, "\"counter-value\""), *event = member(line, "\"event\"");
	const char *unit = member(line, "\"unit\"") ?: "", *running = member(line, "\"pcnt-running\"");
	const char *runtime = member(line, "\"event-runtime\"");
	double percent = 100;
	if (runtime)
		take_number(&runtime, 0, &out->runtime);
	if (running)
		take_number(&running, 2, &percent);
	out->running = percent / 100;
	out->is_sure = true;
	for (size_t i = 0; i < COUNT_OF(splits); i++)
		out->is_split |= member(line, splits[i]) != NULL;
	return value && event && take_value(&value, 6, &out->value) && strchr("\",", *value) && strchr(event, '"') &&
	       copy_field(out->event, LONGEST_EVENT, event, strcspn(event, "\"")) && *out->event &&
	       copy_field(out->unit, LONGEST_UNIT, unit, strcspn(unit, "\""));
}

bool perf_count_parse(const char *line, struct perf_count *out)
{
	*out = (struct perf_count){ 0 };
	return strlen(line) <= LONGEST_LINE && (*line == '{' ? parse_json(line, out) : parse_separated(line, out));
}
