#include "formats/report/report.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/report/builder.h"

/* Parsed entries wait in memory until the rest of their file has said how to read them. Past this, they are dropped. */
#define MOST_KEPT_BYTES ((size_t)64 << 20)

void report_free(struct report *report)
{
	if (!report)
		return;
	run_free(report->run);
	vector_clear(&report->recordings);
	vector_clear(&report->warnings);
	vector_clear(&report->described_metrics);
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

/* One report, from its bytes to its tree. */
struct document {
	const char *name; /* NULL for a report in memory. */
	struct mapping *mapping;
	struct buffer converted;
	struct tree tree;
};

/* lit's results wait here until all other files are read, since an LNT report takes their place for its tests. */
struct documents {
	VECTOR(struct document) list;
	size_t entry_bytes;
};

static void document_clear(struct document *document)
{
	tree_clear(&document->tree);
	buffer_clear(&document->converted);
	mapping_free(document->mapping);
	*document = (struct document){ 0 };
}

static void documents_clear(struct documents *documents)
{
	vector_for_each(document, &documents->list)
		document_clear(document);
	vector_clear(&documents->list);
}

#define AUTO_DOCUMENT __attribute__((cleanup(document_clear))) struct document
#define AUTO_DOCUMENTS __attribute__((cleanup(documents_clear))) struct documents

static void begin_document(struct builder *builder, const struct document *document)
{
	builder->file++;
	builder->file_name = document->name;
}

static struct error *name_document(struct error *err, const struct document *document)
{
	return document->name ? error_wrap(err, "%s", document->name) : err;
}

/* Reads the content into the run, or moves the document to `lit_results`. */
static struct error *read_or_defer(struct builder *builder, struct bytes content, struct document *document,
				   struct documents *lit_results)
{
	begin_document(builder, document);
	TRY(as_utf8(&content, &document->converted));
	if (sniff_metric_text(content) > (is_tree(content) ? LIKE_FEW_METRICS : LIKE_NO_REPORT))
		return read_metric_text(builder, content);
	if (!is_tree(content))
		return error_new(ERR_INPUT, content.size
						    ? "not an LNT report (JSON or XML plist), lit's results or lines "
						      "of NAME.METRIC VALUE"
						    : "is empty");
	TRY(tree_read(content, MOST_KEPT_BYTES - MIN(lit_results->entry_bytes, MOST_KEPT_BYTES), &document->tree));
	if (!value_is(document->tree.root, VALUE_OBJECT))
		return error_new(ERR_INPUT, "a report must be an object with machine, run and tests");
	if (!is_lit_results(&document->tree))
		return read_lnt_report(builder, &document->tree);
	lit_results->entry_bytes += document->tree.entry_bytes;
	vector_push(&lit_results->list, *document);
	*document = (struct document){ 0 };
	return NULL;
}

static struct error *finish_report(struct builder *builder, const struct documents *lit_results, struct report **out)
{
	vector_for_each(document, &lit_results->list) {
		begin_document(builder, document);
		TRY(name_document(read_lit_results(builder, &document->tree), document));
	}
	*out = TAKE(builder->report);
	return NULL;
}

struct error *report_read_files(const struct report_file *files, size_t count, const char *suite,
				struct strings unknown_metrics, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	AUTO_DOCUMENTS lit_results = { 0 };
	vector_for_each(metric, &unknown_metrics)
		names_add(&builder.unknown_metrics, *metric);
	for (size_t i = 0; i < count; i++) {
		AUTO_DOCUMENT document = { .name = files[i].name ?: files[i].path };
		TRY(mapping_open(files[i].path, &document.mapping));
		struct error *err = read_or_defer(&builder, document.mapping->bytes, &document, &lit_results);
		TRY(name_document(err, &document));
	}
	return finish_report(&builder, &lit_results, out);
}

struct error *report_read(struct bytes content, const char *suite, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	AUTO_DOCUMENTS lit_results = { 0 };
	AUTO_DOCUMENT document = { 0 };
	TRY(read_or_defer(&builder, content, &document, &lit_results));
	return finish_report(&builder, &lit_results, out);
}
