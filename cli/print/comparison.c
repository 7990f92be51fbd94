#include "cli/print/comparison.h"

#include <math.h>

#include "base/file.h"
#include "cli/print/figures.h"
#include "cli/print/hotspots.h"

/* A review comment has a size limit, and nobody reads a longer list of names anywhere. */
enum { MARKDOWN_ROWS = 50, LISTED_NAMES = 10 };

static const char *name_at(struct document *document, const json_t *object, const char *key)
{
	return document_name(document, json_get_text(object, key));
}

static size_t count_at(const json_t *object, const char *key)
{
	return (size_t)json_integer_value(json_object_get(object, key));
}

static const char *side_of(struct document *document, const json_t *side)
{

	if (json_get_text(side, "file"))
		return name_at(document, side, "file");
	const char *run = document_text(document, "%s@%s", json_get_text(side, "machine") ?: "",
					json_get_text(side, "order") ?: "");
	return document_text(document, "%s (run %zu)", document_name(document, run), count_at(side, "id"));
}

/* "`transform` +30.1%" */
static const char *culprit_of(struct document *document, const json_t *test)
{
	const json_t *culprit = json_object_get(test, "culprit");
	if (!json_is_object(culprit))
		return "";
	double ratio = number_at(culprit, "ratio");
	const char *absent = number_at(culprit, "part") > 0 ? "new" : "gone";
	return document_text(document, "%s (%s)", name_at(document, culprit, "name"),
			     isnan(ratio) ? absent : figure_change(ratio).text);
}

static void print_test_headline(struct document *document, const json_t *test)
{
	static const char *const outcomes[][3] = {
		{ "status", "new-failure", "fails now" }, { "status", "fixed", "passes again" },
		{ "status", "failing", "still fails" },	  { "status", "added", "is new" },
		{ "status", "removed", "is gone" },	  { "verdict", "regressed", "regressed" },
		{ "verdict", "improved", "improved" },	  { NULL, NULL, "shows no change beyond noise" },
	};
	size_t i = 0;
	while (outcomes[i][0] && !text_at_is(test, outcomes[i][0], outcomes[i][1]))
		i++;
	const char *culprit = culprit_of(document, test);
	document_paragraph(document,
			   document_text(document, "%s %s%s%s.", name_at(document, test, "name"),
					 document_strong(document, outcomes[i][2]), *culprit ? " in " : "", culprit));
}

static void add_count(struct buffer *line, size_t count, const char *one, const char *many)
{
	if (count)
		buffer_printf(line, "%s%zu %s", line->size ? ", " : "", count, count == 1 ? one : many);
}

static void print_run_headline(struct document *document, const json_t *summary)
{
	size_t failures = count_at(summary, "new_failures"), fixed = count_at(summary, "fixed"),
	       tests = count_at(summary, "tests");
	AUTO_BUFFER line = { 0 };
	add_count(&line, failures, "new failure", "new failures");
	add_count(&line, count_at(summary, "regressed") - failures, "regressed", "regressed");
	add_count(&line, count_at(summary, "improved") - fixed, "improved", "improved");
	add_count(&line, fixed, "fixed", "fixed");
	const char *findings = document_strong(document, line.size ? buffer_text(&line) : "No change beyond noise");
	document_paragraph(document, document_text(document, "%s among %zu test%s.", findings, tests, plural(tests)));
}

static void print_machine_differences(struct document *document, const json_t *differences)
{
	if (!json_array_size(differences))
		return;
	document_paragraph(document, document_strong(document, "The machine differs, which may explain changes"));
	size_t index;
	json_t *difference;
	json_array_foreach(differences, index, difference) {
		const char *before = json_get_text(difference, "before"), *after = json_get_text(difference, "after");
		document_item(document, document_text(document, "%s: %s → %s", name_at(document, difference, "field"),
						      before ? document_name(document, before) : "unset",
						      after ? document_name(document, after) : "unset"));
	}
}

static void print_rest(struct document *document, size_t count, size_t shown)
{
	if (count > shown)
		document_item(document, document_text(document, "and %zu more", count - shown));
}

static void print_names(struct document *document, const json_t *tests, const char *status, const char *title,
			size_t most)
{
	size_t index, count = 0;
	json_t *test;
	json_array_foreach(tests, index, test) {
		if (!text_at_is(test, "status", status))
			continue;
		if (count++ == 0)
			document_paragraph(document, document_strong(document, title));
		if (count <= most)
			document_item(document, name_at(document, test, "name"));
	}
	print_rest(document, count, most);
}

struct row {
	const json_t *test, *item; /* A metric or, if none has the verdict, the main event. */
	bool is_event, is_first;
};

struct rows VECTOR_OF(struct row);

static void collect_rows(const json_t *test, const char *verdict, struct rows *rows)
{
	size_t index, start = rows->count;
	json_t *item;
	json_array_foreach(json_object_get(test, "metrics"), index, item)
		if (text_at_is(item, "verdict", verdict))
			vector_push(rows, { test, item, .is_first = rows->count == start });
	json_array_foreach(json_object_get(test, "events"), index, item)
		if (rows->count == start && text_at_is(item, "verdict", verdict) &&
		    json_is_true(json_object_get(item, "main")))
			vector_push(rows, { test, item, .is_event = true, .is_first = true });
}

static void print_row(struct document *document, const struct row *row, const char *verdict, bool with_culprit)
{
	document_cell(document, figure_change(number_at(row->item, "ratio")).text);
	document_cell(document, comparison_noise(document, row->item));
	for (const char *const *side = (const char *const[]){ "before", "after", NULL }; *side; side++) {
		double value = number_at(row->item, *side);
		document_cell(document, row->is_event ? figure_cost(value, json_get_text(row->item, "name")).text
						      : figure_value(value).text);
	}
	document_cell(document, name_at(document, row->item, "name"));
	document_cell(document, name_at(document, row->test, "name"));
	if (with_culprit)
		document_cell(document, row->is_first && text_at_is(row->test, "verdict", verdict)
						? culprit_of(document, row->test)
						: "");
}

static void print_changes(struct document *document, const json_t *tests, const char *verdict, const char *title,
			  size_t most)
{
	AUTO_VECTOR struct rows rows = { 0 };
	size_t index;
	json_t *test;
	json_array_foreach(tests, index, test)
		collect_rows(test, verdict, &rows);
	if (!rows.count)
		return;
	bool with_culprit = false;
	vector_for_each(row, &rows)
		with_culprit |= json_is_object(json_object_get(row->test, "culprit"));
	document_paragraph(document, document_strong(document, title));
	document_table(document, document_text(document, ">CHANGE|>NOISE|>BEFORE|>AFTER|METRIC|TEST%s",
					       with_culprit ? "|FUNCTION" : ""));
	for (size_t i = 0; i < MIN(rows.count, most); i++)
		print_row(document, &rows.items[i], verdict, with_culprit);
	document_end_table(document);
	print_rest(document, rows.count, most);
}

static void print_functions(struct document *document, const json_t *functions, size_t most)
{
	size_t count = json_array_size(functions);
	if (!count)
		return;
	document_paragraph(document, document_strong(document, "Functions"));
	document_table(document, "VERDICT|>CHANGE|>OF TEST|IN|BINARY|FUNCTION");
	for (size_t i = 0; i < MIN(count, most); i++) {
		const json_t *function = json_array_get(functions, i), *tests = json_object_get(function, "tests");
		document_cell(document, text_at_is(function, "verdict", "regressed") ? "regressed" : "improved");
		document_cell(document, figure_change(number_at(function, "ratio")).text);
		document_cell(document, figure_change(1 + number_at(function, "change")).text);
		document_cell(document, json_array_size(tests) == 1
						? document_name(document, json_string_value(json_array_get(tests, 0)))
						: document_text(document, "%zu tests", json_array_size(tests)));
		document_cell(document, document_name(document, path_name(json_get_text(function, "binary") ?: "")));
		document_cell(document, name_at(document, function, "name"));
	}
	document_end_table(document);
	print_rest(document, count, most);
}

static void print_means(struct document *document, const json_t *metrics)
{
	AUTO_BUFFER line = { 0 };
	size_t index;
	json_t *metric;
	json_array_foreach(metrics, index, metric)
		if (count_at(metric, "tests"))
			buffer_printf(&line, "%s%s %s", line.size ? ", " : "", name_at(document, metric, "name"),
				      figure_change(number_at(metric, "geomean")).text);
	if (line.size)
		document_paragraph(document, document_text(document, "Geometric mean: %s.", buffer_text(&line)));
}

static void print_doubts(struct document *document, const json_t *summary)
{
	AUTO_BUFFER line = { 0 };
	add_count(&line, count_at(summary, "same_binary"), "whose binary is the same", "whose binaries are the same");
	add_count(&line, count_at(summary, "too_few_samples"), "with too few samples to say",
		  "with too few samples to say");
	add_count(&line, count_at(summary, "too_small"), "too small to matter", "too small to matter");
	if (line.size)
		document_paragraph(document, document_text(document, "Tests that moved but do not count: %s.",
							   buffer_text(&line)));
}

static void print_notes(struct document *document, const json_t *tests, bool with_names)
{
	size_t index, at, count = 0;
	json_t *test, *note;
	json_array_foreach(tests, index, test) {
		json_array_foreach(json_object_get(test, "notes"), at, note) {
			if (count++ == 0)
				document_paragraph(document, document_strong(document, "Take care"));
			if (count <= LISTED_NAMES)
				document_item(document,
					      document_text(document, "%s%s%s",
							    with_names ? name_at(document, test, "name") : "",
							    with_names ? ": " : "",
							    document_name(document, json_string_value(note))));
		}
	}
	print_rest(document, count, LISTED_NAMES);
}

static void print_run(struct document *document, const json_t *comparison)
{
	const json_t *tests = json_object_get(comparison, "tests");
	size_t most = document->markdown ? MARKDOWN_ROWS : SIZE_MAX;
	print_names(document, tests, "new-failure", "New failures", most);
	print_changes(document, tests, "regressed", "Regressed", most);
	print_changes(document, tests, "improved", "Improved", most);
	print_functions(document, json_object_get(comparison, "functions"), most);
	print_names(document, tests, "fixed", "Fixed", most);
	print_names(document, tests, "failing", "Still failing", LISTED_NAMES);
	print_names(document, tests, "added", "Added", LISTED_NAMES);
	print_names(document, tests, "removed", "Removed", LISTED_NAMES);
	print_means(document, json_object_get(comparison, "metrics"));
	print_doubts(document, json_object_get(comparison, "summary"));
}

void comparison_print(const json_t *comparison, enum comparison_style style)
{
	AUTO_DOCUMENT document = { .markdown = style == COMPARISON_MARKDOWN };
	const json_t *tests = json_object_get(comparison, "tests"), *summary = json_object_get(comparison, "summary");
	bool single = count_at(summary, "tests") == 1 && json_array_size(tests) == 1;
	if (!json_is_object(json_object_get(comparison, "before"))) {
		const char *run = side_of(&document, json_object_get(comparison, "after"));
		document_paragraph(
			&document,
			document_text(&document,
				      "%s is its machine's first run, so there is nothing to compare it with.", run));
		return;
	}
	if (single)
		print_test_headline(&document, json_array_get(tests, 0));
	else
		print_run_headline(&document, summary);
	document_item(&document, document_text(&document, "before: %s",
					       side_of(&document, json_object_get(comparison, "before"))));
	document_item(&document,
		      document_text(&document, "after:  %s", side_of(&document, json_object_get(comparison, "after"))));
	print_machine_differences(&document, json_object_get(comparison, "machine_differences"));
	if (single)
		comparison_print_test(&document, json_array_get(tests, 0));
	else
		print_run(&document, comparison);
	print_notes(&document, tests, !single);
}

bool comparison_has_regression(const json_t *comparison)
{
	return count_at(json_object_get(comparison, "summary"), "regressed") > 0;
}
