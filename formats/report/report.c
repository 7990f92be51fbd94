#include "formats/report/report.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/report/builder.h"

void report_free(struct report *report)
{
	if (!report)
		return;
	run_free(report->run);
	vector_clear(&report->recordings);
	vector_clear(&report->warnings);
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
	names_clear(&builder->unknown_metrics);
}

#define AUTO_BUILDER __attribute__((cleanup(builder_clear))) struct builder

/* *content, which may come to point into `converted`, becomes UTF-8. */
static struct error *as_utf8(struct bytes *content, struct buffer *converted)
{
	if (content->size > REPORT_MAX_BYTES)
		return error_new(ERR_LIMIT, "larger than the limit of %d MiB", REPORT_MAX_BYTES >> 20);
	if (!is_utf16(*content))
		return NULL;
	if (!text_convert("UTF-16", *content, converted))
		return error_new(ERR_INPUT, "starts as UTF-16, but is cut short or goes on in another encoding");
	const char *text = buffer_text(converted);
	/* An XML declaration names the encoding that the text no longer has. */
	const char *declared = text_after(text, "<?xml") ? strstr(text, "?>") : NULL;
	size_t skipped = declared ? (size_t)(declared - text) + strlen("?>") : 0;
	*content = (struct bytes){ converted->data + skipped, converted->size - skipped };
	return NULL;
}

/* Leaves lit's results to the caller, since an LNT report that follows them takes their place. */
static struct error *read_unless_lit(struct builder *builder, struct bytes content, bool *is_lit)
{
	if (sniff_metric_text(content) > (is_tree(content) ? LIKE_FEW_METRICS : LIKE_NO_REPORT))
		return read_metric_text(builder, content);
	if (!is_tree(content))
		return error_new(ERR_INPUT, content.size
						    ? "not an LNT report (JSON or XML plist), lit's results or lines "
						      "of NAME.METRIC VALUE"
						    : "is empty");
	AUTO_ARENA arena = { 0 };
	const struct value *root = NULL;
	TRY(tree_read(content, NULL, NULL, &arena, &root));
	if (!value_is(root, VALUE_OBJECT))
		return error_new(ERR_INPUT, "a report must be an object with machine, run and tests");
	*is_lit = is_lit_results(content, root);
	return *is_lit ? NULL : read_lnt_report(builder, content, root);
}

/* The first call for some content sets *is_lit, and then a second call reads it. */
static struct error *read_content(struct builder *builder, struct bytes content, bool *is_lit)
{
	AUTO_BUFFER converted = { 0 };
	TRY(as_utf8(&content, &converted));
	return *is_lit ? read_lit_results(builder, content) : read_unless_lit(builder, content, is_lit);
}

static struct error *read_file(struct builder *builder, const struct report_file *file, bool *is_lit)
{
	SCOPED(mapping) mapping = NULL;
	TRY(mapping_open(file->path, &mapping));
	builder->file++;
	builder->file_name = file->name ?: file->path;
	return error_wrap(read_content(builder, mapping->bytes, is_lit), "%s", builder->file_name);
}

struct error *report_read_files(const struct report_file *files, size_t count, const char *suite,
				struct strings unknown_metrics, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	vector_for_each(metric, &unknown_metrics)
		names_add(&builder.unknown_metrics, *metric);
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
	TRY(read_content(&builder, content, &is_lit));
	if (is_lit)
		TRY(read_content(&builder, content, &is_lit));
	*out = TAKE(builder.report);
	return NULL;
}
