#include "ingest/report.h"

#include "base/file.h"
#include "base/text.h"
#include "ingest/formats/builder.h"

void report_free(struct report *report)
{
	if (!report)
		return;
	run_free(report->run);
	vector_clear(&report->recordings);
	free(report);
}

static struct builder builder_start(const char *suite)
{
	struct report *report = NEW(struct report);
	report->run = run_new();
	return (struct builder){ .report = report, .suite = suite };
}

static void builder_clear(struct builder *builder)
{
	report_free(builder->report);
	vector_clear(&builder->progress);
	names_clear(&builder->recordings_named);
}

#define AUTO_BUILDER __attribute__((cleanup(builder_clear))) struct builder

static bool starts_with(struct bytes content, const char *prefix)
{
	return content.size >= strlen(prefix) && memcmp(content.data, prefix, strlen(prefix)) == 0;
}

static bool is_utf16(struct bytes content)
{
	return starts_with(content, "\xff\xfe") || starts_with(content, "\xfe\xff");
}

/* Leaves lit's results to the caller, since an LNT report that follows them takes their place. */
static struct error *read_unless_lit(struct builder *builder, struct bytes content, bool *is_lit)
{
	if (content.size > REPORT_MAX_BYTES)
		return error_new(ERR_LIMIT, "larger than the limit of %d MiB", REPORT_MAX_BYTES >> 20);
	if (is_utf16(content))
		return error_new(ERR_INPUT, "is in UTF-16; save it as UTF-8");
	if (!is_tree(content)) {
		if (is_metric_text(content))
			return read_metric_text(builder, content);
		return error_new(ERR_INPUT, content.size
						    ? "not an LNT report (JSON or XML plist), lit's results or lines "
						      "of NAME.METRIC VALUE"
						    : "is empty");
	}
	AUTO_ARENA arena = { 0 };
	const struct value *root = NULL;
	TRY(tree_read(content, NULL, NULL, &arena, &root));
	if (!value_is(root, VALUE_OBJECT))
		return error_new(ERR_INPUT, "a report must be an object with machine, run and tests");
	*is_lit = is_lit_results(content, root);
	return *is_lit ? NULL : read_lnt_report(builder, content, root);
}

static struct error *read_file(struct builder *builder, const struct report_file *file, bool *is_lit)
{
	SCOPED(mapping) mapping = NULL;
	TRY(mapping_open(file->path, &mapping));
	builder->file++;
	struct error *err =
		*is_lit ? read_lit_results(builder, mapping->bytes) : read_unless_lit(builder, mapping->bytes, is_lit);
	return error_wrap(err, "%s", file->name ?: file->path);
}

struct error *report_read_files(const struct report_file *files, size_t count, const char *suite, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	AUTO_FREE bool *is_lit = xcalloc(count + 1, sizeof *is_lit);
	for (size_t i = 0; i < count; i++)
		TRY(read_file(&builder, &files[i], &is_lit[i]));
	for (size_t i = 0; i < count; i++)
		if (is_lit[i])
			TRY(read_file(&builder, &files[i], &is_lit[i]));
	*out = TAKE(builder.report);
	return NULL;
}

struct error *report_read(struct bytes content, const char *suite, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	bool is_lit = false;
	TRY(read_unless_lit(&builder, content, &is_lit));
	if (is_lit)
		TRY(read_lit_results(&builder, content));
	*out = TAKE(builder.report);
	return NULL;
}

static bool contains(struct bytes content, const char *text)
{
	return memmem(content.data, content.size, text, strlen(text)) != NULL;
}

static bool is_report_key(struct bytes key)
{
	static const char *const keys[] = { "format_version", "__version__", "machine", "run", "tests" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (key.size == strlen(keys[i]) && strncasecmp((const char *)key.data, keys[i], key.size) == 0)
			return true;
	return false;
}

/* Two of a report's keys at the top tell, and one does in a file that is cut short. */
static bool has_report_keys(struct bytes json)
{
	size_t found = 0, depth = 0;
	struct bytes string = { 0 };
	for (size_t at = 0; at < json.size && found < 2; at++) {
		uint8_t next = json.data[at];
		depth += (size_t)(next == '{' || next == '[') - (size_t)(next == '}' || next == ']');
		found += next == ':' && depth == 1 && is_report_key(string);
		if (next != '"')
			continue;
		size_t start = ++at;
		while (at < json.size && json.data[at] != '"')
			at += json.data[at] == '\\' ? 2 : 1;
		string = (struct bytes){ json.data + start, at - start };
	}
	return found > 1 || (found && (depth || (contains(json, "\"code\"") && contains(json, "\"metrics\""))));
}

bool report_sniff(const struct report_file *file)
{
	const char *name = path_name(file->name ?: file->path);
	if (strcasecmp(name, "report.json") == 0 || strcasecmp(name, "report.plist") == 0)
		return true;
	SCOPED(mapping) mapping = NULL;
	SCOPED(error) err = mapping_open(file->path, &mapping);
	/* Reading it will say what is wrong. */
	if (err || is_utf16(mapping->bytes))
		return text_ends_with(name, ".json");
	struct bytes content = mapping->bytes;
	if (!is_tree(content))
		return is_metric_text(content);
	if (contains((struct bytes){ content.data, MIN(content.size, (size_t)1024) }, "<plist"))
		return contains(content, "<key>Machine</key>") || contains(content, "<key>machine</key>");
	return has_report_keys(content);
}
