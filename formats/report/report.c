#include "formats/report/report.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/harnesses/harnesses.h"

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
	names_clear(&report->stray_metrics);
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
	names_clear(&builder->described);
	names_clear(&builder->unknown_metrics);
	names_clear(&builder->stray_metrics);
	names_clear(&builder->meant_metrics);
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
	bool is_log, is_named_as_results;
	struct mapping *mapping;
	struct buffer converted;
	struct tree tree;
};

/* lit's and the harnesses' results wait here until all other files are read, since an LNT report takes their place. */
struct documents {
	VECTOR(struct document) list;
	size_t entry_bytes;
	struct harness_files of_harnesses; /* The other documents are lit's, and have a tree. */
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
	vector_clear(&documents->of_harnesses);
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

static void defer(struct document *document, struct documents *deferred)
{
	deferred->entry_bytes += document->tree.entry_bytes;
	vector_push(&deferred->list, *document);
	*document = (struct document){ 0 };
}

static struct error *refuse_content(struct bytes content)
{
	return error_new(ERR_INPUT, "%s", !content.size ? "is empty" : harness_advice(content) ?: "not " REPORT_FORMATS);
}

/* Whether an object has any sign of being meant as an LNT report, whose reader can then say what it lacks. */
static bool has_key_of_lnt_report(const struct value *root)
{
	static const char *const keys[] = { "format_version", "machine", "run", "tests", "Machine", "Run", "Tests" };
	size_t index;
	value_for_each(member, root) if (text_find(member->key, keys, COUNT_OF(keys), &index)) return true;
	return !root->count;
}

/* Reads the content into the run, or moves the document to `deferred`. */
static struct error *read_or_defer(struct builder *builder, struct bytes content, struct document *document,
				   struct documents *deferred)
{
	begin_document(builder, document);
	TRY(as_utf8(&content, &document->converted));
	unsigned forms = sniff_harness_forms(content);
	if (forms) {
		vector_push(&deferred->of_harnesses,
			    { .name = document->name, .content = content, .is_log = document->is_log, .forms = forms });
		defer(document, deferred);
		return NULL;
	}
	enum report_likeness as_text = sniff_metric_text(content);
	bool lacks_usual_metric = as_text == LIKE_OWN_METRICS || as_text == LIKE_ANY_METRICS;
	if (as_text > (is_tree(content) ? LIKE_FEW_METRICS : LIKE_NO_REPORT))
		return read_metric_text(builder, content,
					document->is_log || (lacks_usual_metric && !document->is_named_as_results));
	if (!is_tree(content))
		return refuse_content(content);
	SCOPED(error)
	malformed = tree_read(content, MOST_KEPT_BYTES - MIN(deferred->entry_bytes, MOST_KEPT_BYTES), &document->tree);
	if (malformed)
		return harness_advice(content) ? refuse_content(content) : TAKE(malformed);
	if (!value_is(document->tree.root, VALUE_OBJECT))
		return error_new(ERR_INPUT, "a report must be an object with machine, run and tests");
	if (!has_key_of_lnt_report(document->tree.root))
		return refuse_content(content);
	if (!is_lit_results(&document->tree))
		return read_lnt_report(builder, &document->tree);
	defer(document, deferred);
	return NULL;
}

static struct error *finish_report(struct builder *builder, const struct documents *deferred, struct report **out)
{
	TRY(harnesses_read(builder, deferred->of_harnesses));
	builder->metrics_before_lit = builder->report->run->metric_names.list.count;
	vector_for_each(document, &deferred->list) {
		if (!document->tree.root)
			continue;
		begin_document(builder, document);
		TRY(name_document(read_lit_results(builder, &document->tree), document));
	}
	vector_for_each(metric, &builder->stray_metrics.list)
		if (!names_find(&builder->meant_metrics, *metric, NULL))
			names_add(&builder->report->stray_metrics, *metric);
	*out = TAKE(builder->report);
	return NULL;
}

struct error *report_read_files(const struct report_file *files, size_t count, const char *suite,
				struct strings unknown_metrics, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	AUTO_DOCUMENTS deferred = { 0 };
	vector_for_each(metric, &unknown_metrics)
		names_add(&builder.unknown_metrics, *metric);
	for (size_t i = 0; i < count; i++) {
		AUTO_DOCUMENT document = { .name = files[i].name ?: files[i].path,
					   .is_log = files[i].is_log,
					   .is_named_as_results = files[i].is_named_as_results };
		TRY(mapping_open(files[i].path, &document.mapping));
		struct error *err = read_or_defer(&builder, document.mapping->bytes, &document, &deferred);
		TRY(name_document(err, &document));
	}
	return finish_report(&builder, &deferred, out);
}

struct error *report_read(struct bytes content, const char *suite, struct report **out)
{
	AUTO_BUILDER builder = builder_start(suite);
	AUTO_DOCUMENTS deferred = { 0 };
	AUTO_DOCUMENT document = { 0 };
	TRY(read_or_defer(&builder, content, &document, &deferred));
	return finish_report(&builder, &deferred, out);
}
