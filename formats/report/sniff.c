/* sniff.c: whether a file is meant as a report, judged without parsing it. */
#include "base/text.h"
#include "formats/harnesses/harnesses.h"

enum { TEXT_HEAD_BYTES = 512, PLIST_HEAD_BYTES = 1024, SEARCHED_BYTES = 64 << 10, MOST_CONVERTED_BYTES = 64 << 20 };

bool is_utf16(struct bytes content)
{
	return content.size >= 2 &&
	       (memcmp(content.data, "\xff\xfe", 2) == 0 || memcmp(content.data, "\xfe\xff", 2) == 0);
}

bool is_text(struct bytes head)
{
	size_t size = MIN(head.size, (size_t)TEXT_HEAD_BYTES);
	/* A power cut can leave zeros at the end of a file. */
	while (size > 1 && !head.data[size - 1])
		size--;
	return !size || is_utf16(head) || !memchr(head.data, 0, size);
}

/* `keys` ends with NULL. */
static bool is_among(struct bytes key, const char *const *keys)
{
	for (; *keys; keys++)
		if (key.size == strlen(*keys) && strncasecmp((const char *)key.data, *keys, key.size) == 0)
			return true;
	return false;
}

/* Finds a report's keys inside other text, such as after a script's banner or in a list of reports. */
static bool has_part_of_report(struct bytes content)
{
	static const char *const markers[] = {
		"\"format_version\"", "\"execution_time\"",   "\"exec_time\"",
		"\"run_order\"",      "<key>run_order</key>", "<key>format_version</key>"
	};
	content.size = MIN(content.size, (size_t)SEARCHED_BYTES);
	for (size_t i = 0; i < COUNT_OF(markers); i++)
		if (bytes_contain(content, markers[i]))
			return true;
	return false;
}

/* It is a report if two of a report's keys are at the top level. One is enough if it is cut short, or is like lit's. */
static enum report_likeness sniff_json(struct bytes json)
{
	static const char *const of_report[] = { "format_version", "__version__", "machine", "run", "tests", NULL };
	static const char *const of_harness[] = { "benchmarks", "results", NULL };
	size_t found = 0, depth = 0;
	bool from_harness = false;
	struct bytes string = { 0 };
	for (size_t at = 0; at < json.size && found < 2; at++) {
		uint8_t next = json.data[at];
		depth += (size_t)(next == '{' || next == '[') - (size_t)(next == '}' || next == ']');
		if (next == ':' && depth == 1) {
			found += is_among(string, of_report);
			from_harness |= is_among(string, of_harness);
		}
		if (next != '"')
			continue;
		size_t start = ++at;
		while (at < json.size && json.data[at] != '"')
			at += json.data[at] == '\\' ? 2 : 1;
		string = (struct bytes){ json.data + start, at - start };
	}
	if (found > 1 || (found && (depth || (bytes_contain(json, "\"code\"") && bytes_contain(json, "\"metrics\"")))))
		return LIKE_REPORT;
	return from_harness || has_part_of_report(json) ? LIKE_OTHER_RESULTS : LIKE_NO_REPORT;
}

static enum report_likeness sniff_own_formats(struct bytes content)
{
	enum report_likeness as_text = sniff_metric_text(content);
	/* A title may start with a bracket. */
	if (as_text > LIKE_FEW_METRICS)
		return as_text;
	if (!is_tree(content))
		return has_part_of_report(content) ? LIKE_OTHER_RESULTS : as_text;
	if (!bytes_contain((struct bytes){ content.data, MIN(content.size, (size_t)PLIST_HEAD_BYTES) }, "<plist"))
		return sniff_json(content);
	bool has_machine = bytes_contain(content, "<key>Machine</key>") || bytes_contain(content, "<key>machine</key>");
	return has_machine ? LIKE_REPORT : LIKE_NO_REPORT;
}

static unsigned harness_forms_unless_report(struct bytes text, enum report_likeness likeness)
{
	return likeness >= LIKE_TITLED_METRICS ? 0 : harness_forms_in(text);
}

unsigned sniff_harness_forms(struct bytes text)
{
	return harness_forms_unless_report(text, sniff_own_formats(text));
}

/* If the text is malformed, reading the report gives the error later. */
static struct bytes sniffed_text(struct bytes content, struct buffer *converted)
{
	if (!is_utf16(content))
		return content;
	text_convert("UTF-16", (struct bytes){ content.data, MIN(content.size, (size_t)MOST_CONVERTED_BYTES) },
		     converted);
	return buffer_bytes(converted);
}

enum report_likeness report_sniff(struct bytes content, size_t searched_bytes)
{
	AUTO_BUFFER converted = { 0 };
	content = sniffed_text(content, &converted);
	enum report_likeness likeness = sniff_own_formats(content);
	unsigned forms = harness_forms_unless_report((struct bytes){ content.data, MIN(content.size, searched_bytes) },
						     likeness);
	return !forms ? likeness : harness_forms_are_criterion_files(forms) ? LIKE_CRITERION_FILE : LIKE_HARNESS;
}

const char *report_advice(struct bytes content)
{
	AUTO_BUFFER converted = { 0 };
	return harness_advice(sniffed_text(content, &converted));
}
