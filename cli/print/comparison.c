#include "cli/print/comparison.h"

#include <math.h>

#include "base/file.h"
#include "cli/print/figures.h"
#include "cli/print/hotspots.h"

/* A review comment has a size limit. */
enum { MARKDOWN_ROWS = 50 };
/* For lists that are no findings, such as that of the added tests. */
enum { LISTED_NAMES = 10 };

static const char *side_text(struct document *document, const struct comparison_side *side)
{
	if (side->file)
		return document_name(document, side->file);
	const char *run = document_text(document, "%s@%s", side->machine, side->order);
	return document_text(document, "%s (run %" PRId64 ")", document_name(document, run), side->id);
}

/* "`transform` (+30.1%)", or nothing. */
static const char *culprit_text(struct document *document, const struct culprit *culprit)
{
	if (!culprit->name)
		return "";
	const char *one_sided = culprit->part > 0 ? "new" : "gone";
	return document_text(document, "%s (%s)", document_name(document, culprit->name),
			     isnan(culprit->ratio) ? one_sided : figure_change(culprit->ratio).text);
}

static void print_test_headline(struct document *document, const struct test_comparison *test)
{
	static const char *const by_status[TEST_STATUSES] = {
		[TEST_NEW_FAILURE] = "fails now", [TEST_FIXED] = "passes again", [TEST_FAILING] = "still fails",
		[TEST_ADDED] = "is new",	  [TEST_REMOVED] = "is gone",
	};
	const char *by_verdict =
		test->verdict == VERDICT_UNCHANGED ? "shows no change beyond noise" : verdict_name(test->verdict);
	document_paragraph(document,
			   document_text(document, "%s %s%s%s.", document_name(document, test->name),
					 document_strong(document, by_status[test->status] ?: by_verdict),
					 test->culprit.name ? " in " : "", culprit_text(document, &test->culprit)));
}

static void add_count(struct buffer *line, size_t count, const char *one, const char *many)
{
	if (count)
		buffer_printf(line, "%s%zu %s", line->size ? ", " : "", count, count == 1 ? one : many);
}

static void print_run_headline(struct document *document, const struct comparison_summary *summary)
{
	size_t failures = summary->statuses[TEST_NEW_FAILURE], fixed = summary->statuses[TEST_FIXED];
	AUTO_BUFFER line = { 0 };
	add_count(&line, failures, "new failure", "new failures");
	add_count(&line, summary->verdicts[VERDICT_REGRESSED] - failures, "regressed", "regressed");
	add_count(&line, summary->verdicts[VERDICT_IMPROVED] - fixed, "improved", "improved");
	add_count(&line, fixed, "fixed", "fixed");
	const char *findings = document_strong(document, line.size ? buffer_text(&line) : "No change beyond noise");
	document_paragraph(document, document_text(document, "%s among %zu test%s.", findings, summary->tests,
						   plural(summary->tests)));
}

static void print_sides(struct document *document, const struct comparison *comparison)
{
	document_item(document, document_text(document, "before: %s", side_text(document, &comparison->before)));
	document_item(document, document_text(document, "after:  %s", side_text(document, &comparison->after)));
}

static void print_machine_differences(struct document *document, const struct comparison *comparison)
{
	if (!comparison->machine_differences.count)
		return;
	document_heading(document, "The machine differs, which may explain changes");
	vector_for_each(difference, &comparison->machine_differences) {
		const char *before = difference->before ? document_name(document, difference->before) : "unset";
		const char *after = difference->after ? document_name(document, difference->after) : "unset";
		document_item(document, document_text(document, "%s: %s → %s",
						      document_name(document, difference->field), before, after));
	}
}

static void print_left_out(struct document *document, size_t count, size_t shown)
{
	if (count > shown)
		document_item(document, document_text(document, "and %zu more", count - shown));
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
			document_item(document, document_name(document, test->name));
	}
	print_left_out(document, count, most);
}

/* A metric that has the table's verdict or, if the test has no such metric, its main event. */
struct change_row {
	const struct test_comparison *test;
	const char *name;
	struct figure before, after;
	double ratio, noise;
	bool names_culprit;
};

struct change_rows VECTOR_OF(struct change_row);

static void add_change_rows(const struct test_comparison *test, enum verdict verdict, struct change_rows *rows)
{
	size_t first = rows->count;
	vector_for_each(metric, &test->metrics)
		if (metric->verdict == verdict)
			vector_push(rows, { .test = test,
					    .name = metric->name,
					    .before = figure_value(metric->before),
					    .after = figure_value(metric->after),
					    .ratio = metric->ratio,
					    .noise = metric->noise });
	vector_for_each(event, &test->events)
		if (rows->count == first && event->main && event->verdict == verdict)
			vector_push(rows, { .test = test,
					    .name = event->name,
					    .before = figure_cost(event->before, event->name),
					    .after = figure_cost(event->after, event->name),
					    .ratio = event->ratio,
					    .noise = NAN });
	if (rows->count > first)
		rows->items[first].names_culprit = test->verdict == verdict;
}

static void print_change_row(struct document *document, const struct change_row *row, bool with_culprits)
{
	document_cell(document, figure_change(row->ratio).text);
	document_cell(document, noise_text(document, row->noise));
	document_cell(document, row->before.text);
	document_cell(document, row->after.text);
	document_cell(document, document_name(document, row->name));
	document_cell(document, document_name(document, row->test->name));
	if (with_culprits)
		document_cell(document, row->names_culprit ? culprit_text(document, &row->test->culprit) : "");
}

static void print_changes(struct document *document, const struct comparison *comparison, enum verdict verdict,
			  const char *title, size_t most)
{
	AUTO_VECTOR struct change_rows rows = { 0 };
	vector_for_each(test, &comparison->tests)
		add_change_rows(test, verdict, &rows);
	if (!rows.count)
		return;
	bool with_culprits = false;
	vector_for_each(row, &rows)
		with_culprits |= row->test->culprit.name != NULL;
	document_heading(document, title);
	document_table(document, document_text(document, ">CHANGE|>NOISE|>BEFORE|>AFTER|METRIC|TEST%s",
					       with_culprits ? "|FUNCTION" : ""));
	for (size_t i = 0; i < MIN(rows.count, most); i++)
		print_change_row(document, &rows.items[i], with_culprits);
	document_end_table(document);
	print_left_out(document, rows.count, most);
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
		document_cell(document, document_name(document, function->name));
	}
	document_end_table(document);
	print_left_out(document, count, most);
}

static void print_means(struct document *document, const struct comparison *comparison)
{
	AUTO_BUFFER line = { 0 };
	vector_for_each(metric, &comparison->metrics)
		if (metric->tests)
			buffer_printf(&line, "%s%s %s", line.size ? ", " : "", document_name(document, metric->name),
				      figure_change(metric->geomean).text);
	if (line.size)
		document_paragraph(document, document_text(document, "Geometric mean: %s.", buffer_text(&line)));
}

static void print_ignored_changes(struct document *document, const struct comparison_summary *summary)
{
	AUTO_BUFFER line = { 0 };
	add_count(&line, summary->same_binary, "whose binary is the same", "whose binaries are the same");
	add_count(&line, summary->too_few_samples, "with too few samples to say", "with too few samples to say");
	add_count(&line, summary->too_small, "too small to matter", "too small to matter");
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
			const char *text = document_name(document, *note);
			if (with_names)
				text = document_text(document, "%s: %s", document_name(document, test->name), text);
			document_item(document, text);
		}
	}
	print_left_out(document, count, LISTED_NAMES);
}

static void print_single_test(struct document *document, const struct comparison *comparison)
{
	print_test_headline(document, &comparison->tests.items[0]);
	print_sides(document, comparison);
	print_machine_differences(document, comparison);
	test_comparison_print(document, &comparison->tests.items[0]);
	print_notes(document, comparison, false);
}

static void print_run(struct document *document, const struct comparison *comparison)
{
	size_t most = document->markdown ? MARKDOWN_ROWS : SIZE_MAX;
	print_run_headline(document, &comparison->summary);
	print_sides(document, comparison);
	print_machine_differences(document, comparison);
	print_tests_with_status(document, comparison, TEST_NEW_FAILURE, "New failures", most);
	print_changes(document, comparison, VERDICT_REGRESSED, "Regressed", most);
	print_changes(document, comparison, VERDICT_IMPROVED, "Improved", most);
	print_functions(document, comparison, most);
	print_tests_with_status(document, comparison, TEST_FIXED, "Fixed", most);
	print_tests_with_status(document, comparison, TEST_FAILING, "Still failing", LISTED_NAMES);
	print_tests_with_status(document, comparison, TEST_ADDED, "Added", LISTED_NAMES);
	print_tests_with_status(document, comparison, TEST_REMOVED, "Removed", LISTED_NAMES);
	print_means(document, comparison);
	print_ignored_changes(document, &comparison->summary);
	print_notes(document, comparison, true);
}

static void print_first_run(struct document *document, const struct comparison_side *run)
{
	document_paragraph(document,
			   document_text(document,
					 "%s is its machine's first run, so there is nothing to compare it with.",
					 side_text(document, run)));
}

void comparison_print(const struct comparison *comparison, enum comparison_style style)
{
	AUTO_DOCUMENT document = { .markdown = style == COMPARISON_MARKDOWN };
	if (!comparison_side_exists(&comparison->before))
		print_first_run(&document, &comparison->after);
	else if (comparison->summary.tests == 1 && comparison->tests.count == 1)
		print_single_test(&document, comparison);
	else
		print_run(&document, comparison);
}
