#include "cli/print/comparison.h"

#include <math.h>

#include "base/file.h"
#include "cli/print/commit_range.h"
#include "cli/print/figures.h"
#include "cli/print/headline.h"
#include "cli/print/hotspots.h"
#include "cli/print/markdown.h"
#include "cli/print/metric_tables.h"
#include "model/branch.h"
#include "model/functions/function_label.h"

/* Of each table, unless the comment is then too long. */
enum { MARKDOWN_ROWS = 50 };
/* For lists that are no findings, such as that of the added tests. */
enum { LISTED_NAMES = 10 };

static const char *side_text(struct document *document, const struct comparison_side *side)
{
	if (side->file)
		return document_name(document, side->file);
	AUTO_FREE char *name = run_name(side->machine, side->branch, side->order);
	const char *runs = side->runs.count > 1 ? document_text(document, "%zu runs, pooled", side->runs.count)
						: document_text(document, "run %" PRId64, side->id);
	return document_text(document, "%s (%s)", document_name(document, name), runs);
}

static void print_base_notes(struct document *document, const struct comparison *comparison)
{
	vector_for_each(note, &comparison->notes)
		document_item(document, document_sentence(document, *note));
}

static void print_sides(struct document *document, const struct comparison *comparison)
{
	document_item(document, document_text(document, "before: %s", side_text(document, &comparison->before)));
	document_item(document, document_text(document, "after:  %s", side_text(document, &comparison->after)));
	print_base_notes(document, comparison);
}

static void print_machine_differences(struct document *document, const struct comparison *comparison, size_t most)
{
	size_t count = comparison->machine_differences.count;
	if (!count)
		return;
	document_heading(document, "The machine differs, which may explain changes");
	for (size_t i = 0; i < MIN(count, most); i++) {
		const struct machine_difference *difference = &comparison->machine_differences.items[i];
		const char *before = difference->before ? document_name(document, difference->before) : "unset";
		const char *after = difference->after ? document_name(document, difference->after) : "unset";
		document_item(document, document_text(document, "%s: %s → %s",
						      document_name(document, difference->field), before, after));
	}
	document_left_out(document, count, most);
}

static void print_tests_with_status(struct document *document, const struct comparison *comparison,
				    enum test_status status, const char *title, size_t most)
{
	size_t count = 0;
	vector_for_each(test, &comparison->tests) {
		if (test->status != status)
			continue;
		if (count++ == 0)
			document_heading(document, title);
		if (count <= most)
			document_item(document, document_text(document, "%s%s", document_name(document, test->name),
							      test->muted ? " (muted)" : ""));
	}
	document_left_out(document, count, most);
}

static void print_functions(struct document *document, const struct comparison *comparison, size_t most)
{
	size_t count = comparison->functions.count;
	if (!count)
		return;
	document_heading(document, "Functions");
	document_table(document, "VERDICT|>CHANGE|>OF TEST|IN|BINARY|FUNCTION");
	for (size_t i = 0; i < MIN(count, most); i++) {
		const struct function_summary *function = &comparison->functions.items[i];
		document_cell(document, verdict_name(function->verdict));
		document_cell(document, figure_change(function->ratio).text);
		document_cell(document, figure_change(1 + function->change).text);
		document_cell(document, function->tests.count == 1
						? document_name(document, function->tests.items[0])
						: document_text(document, "%zu tests", function->tests.count));
		document_cell(document, document_name(document, path_name(function->binary)));
		document_cell(document, document_name(document, function_label(&document->arena, function->source_file,
									       function->name, function->aliases)));
	}
	document_end_table(document);
	document_left_out(document, count, most);
}

static const char *mean_interval_text(struct document *document, const struct metric_summary *metric)
{
	if (isnan(metric->low))
		return "";
	return document_text(document, " (%s%s)", figure_interval(metric->low, metric->high).text,
			     metric->interval_from_history ? "" : ", by the tests' spread alone");
}

static void print_means(struct document *document, const struct comparison *comparison)
{
	size_t count = 0;
	vector_for_each(metric, &comparison->metrics) {
		if (!metric->tests)
			continue;
		if (count++ == 0)
			document_heading(document, "Geometric mean, with its 95% interval");
		AUTO_BUFFER line = { 0 };
		buffer_printf(&line, "%s %s%s", document_name(document, metric->name),
			      figure_change(metric->geomean).text, mean_interval_text(document, metric));
		if (metric->verdict != VERDICT_UNCHANGED)
			buffer_printf(&line, ": %s", document_strong(document, verdict_name(metric->verdict)));
		if (metric->confirmed.entries.count)
			buffer_printf(&line, ", %s", confirmed_text(document, &metric->confirmed));
		buffer_add_text(&line, metric->gates ? "" : "; does not gate");
		document_item(document, buffer_text(&line));
	}
}

static void print_ignored_changes(struct document *document, const struct comparison_summary *summary)
{
	AUTO_BUFFER line = { 0 };
	list_add_count(&line, summary->same_binary, "whose binary is the same", "whose binaries are the same");
	list_add_count(&line, summary->common_shift, "only as all tests did", "only as all tests did");
	list_add_count(&line, summary->too_few_samples, "with too few samples to say", "with too few samples to say");
	list_add_count(&line, summary->too_small, "too small to matter", "too small to matter");
	if (line.size)
		document_paragraph(document, document_text(document, "Tests that moved but do not count: %s.",
							   buffer_text(&line)));
}

static void print_notes(struct document *document, const struct comparison *comparison, bool with_names)
{
	size_t count = 0;
	vector_for_each(test, &comparison->tests) {
		vector_for_each(note, &test->notes) {
			if (count++ == 0)
				document_heading(document, "Take care");
			if (count > LISTED_NAMES)
				continue;
			const char *text = document_sentence(document, *note);
			if (with_names)
				text = document_text(document, "%s: %s", document_name(document, test->name), text);
			document_item(document, text);
		}
	}
	document_left_out(document, count, LISTED_NAMES);
}

static void print_single_test(struct document *document, const struct comparison *comparison)
{
	metric_tables_print_test(document, &comparison->tests.items[0]);
	test_events_print(document, &comparison->tests.items[0]);
	print_notes(document, comparison, false);
}

static void print_run(struct document *document, const struct comparison *comparison, size_t most)
{
	if (document->markdown)
		print_means(document, comparison);
	print_tests_with_status(document, comparison, TEST_NEW_FAILURE, "New failures", most);
	metric_tables_print_changes(document, comparison, most);
	print_functions(document, comparison, most);
	metric_tables_print_doubts(document, comparison, most);
	print_tests_with_status(document, comparison, TEST_FIXED, "Fixed", most);
	print_tests_with_status(document, comparison, TEST_FAILING, "Still failing", LISTED_NAMES);
	print_tests_with_status(document, comparison, TEST_ADDED, "Added", LISTED_NAMES);
	print_tests_with_status(document, comparison, TEST_REMOVED, "Not run", LISTED_NAMES);
	if (!document->markdown)
		print_means(document, comparison);
	print_ignored_changes(document, &comparison->summary);
	print_notes(document, comparison, true);
}

static void print_first_run(struct document *document, const struct comparison *comparison)
{
	const char *what =
		text_equal(comparison->after.branch, PATCH_BRANCH) ? "has no base" : "is its machine's first run";
	document_paragraph(document, document_text(document, "%s %s, so there is nothing to compare it with.",
						   side_text(document, &comparison->after), what));
	print_base_notes(document, comparison);
}

static void print_circumstances(struct document *document, const struct comparison *comparison, size_t most)
{
	if (document->markdown)
		document_heading(document, "Compared");
	print_sides(document, comparison);
	print_commit_range(document, &comparison->commits, MIN(most, LISTED_NAMES));
	print_machine_differences(document, comparison, most);
}

/* A reviewer wants the findings first. At a terminal, the first lines say what was compared. */
static void print_comparison(struct document *document, const struct comparison *comparison, size_t most)
{
	headline_print_verdict(document, &comparison->gate, &comparison->summary);
	if (!comparison_side_exists(&comparison->before)) {
		print_first_run(document, comparison);
		return;
	}
	bool is_single = comparison->summary.tests == 1 && comparison->tests.count == 1;
	(is_single ? headline_print_test : headline_print_run)(document, comparison);
	if (!document->markdown)
		print_circumstances(document, comparison, most);
	if (is_single)
		print_single_test(document, comparison);
	else
		print_run(document, comparison, most);
	if (document->markdown)
		print_circumstances(document, comparison, most);
}

static bool fits_into_comment(const struct comparison *comparison, size_t most)
{
	AUTO_DOCUMENT document = { .markdown = true, .only_measures = true };
	print_comparison(&document, comparison, most);
	return !document_is_too_long(&document);
}

void comparison_print(const struct comparison *comparison, enum comparison_style style)
{
	AUTO_DOCUMENT document = { .markdown = style == COMPARISON_MARKDOWN };
	size_t most = document.markdown ? MARKDOWN_ROWS : SIZE_MAX;
	while (document.markdown && most > 1 && !fits_into_comment(comparison, most))
		most /= 2;
	print_comparison(&document, comparison, most);
	if (document_is_too_long(&document)) {
		print_blank_line();
		print_line("The rest is too long for a comment.");
	}
}

void comparison_print_failure(const struct error *cause)
{
	AUTO_DOCUMENT document = { .markdown = true };
	headline_print_verdict(&document, &(struct gate){ .result = GATE_NOT_JUDGED, .reason = error_text(cause) },
			       &(struct comparison_summary){ 0 });
}

void comparison_print_link(const char *url)
{
	AUTO_ARENA arena = { 0 };
	print_blank_line();
	print_line("%s", markdown_link(&arena, "The whole comparison", url));
}
