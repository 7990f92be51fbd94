#include "cli/print/metric_tables.h"

#include <math.h>

#include "cli/print/figures.h"
#include "cli/print/headline.h"
#include "cli/print/hotspots.h"

/* The adjusted change is shown if it differs from the plain one by this much, and by a fifth of its own size. */
#define NOTABLE_DIFFERENCE 0.01

const char *confirmed_text(struct document *document, const struct confirmed_summary *confirmed)
{
	const struct listed_entry *first = confirmed->entries.items;
	if (confirmed->entries.count == 0)
		return "";
	const char *change =
		isnan(confirmed->ratio) ? "" : document_text(document, "%s in ", figure_change(confirmed->ratio).text);
	const char *entries = confirmed->entries.count > 1
				      ? document_text(document, "%zu entries", confirmed->entries.count)
				      : document_text(document, "%s %" PRId64,
						      first->kind == KIND_DRIFT ? "drift" : "step", first->id);
	return document_text(document, "confirmed by later runs (%s%s)", change, entries);
}

static bool adjusted_is_notable(const struct metric_comparison *metric)
{
	return fabs(log(metric->adjusted / metric->ratio)) > fmax(NOTABLE_DIFFERENCE, fabs(log(metric->adjusted)) / 5);
}

static void explain_adjusted(struct document *document)
{
	document_paragraph(document, "The verdict rests on the adjusted change: that against the test's recent level, "
				     "less what the machine did to all tests.");
}

static const char *join(struct document *document, const char *first, const char *second)
{
	return document_text(document, "%s%s%s", first, *first && *second ? "; " : "", second);
}

static const char *note_text(struct document *document, const struct test_comparison *test,
			     const struct metric_comparison *metric)
{
	const char *earlier = test->earlier.order ? document_text(document, "against %s",
								  document_name(document, test->earlier.order))
						  : "";
	return join(document, join(document, earlier, confirmed_text(document, &metric->confirmed)),
		    test->muted	    ? "muted"
		    : metric->gates ? ""
				    : "does not gate");
}

/* A metric or, where no metric of speed has the test's verdict, the main event in the form of one. */
struct row {
	const struct test_comparison *test;
	struct metric_comparison metric;
	bool is_event, names_culprit;
};

struct table_rows VECTOR_OF(struct row);

static struct row event_row(const struct test_comparison *test, const struct event_comparison *event)
{
	return (struct row){ .test = test,
			     .is_event = true,
			     .metric = { .name = event->name,
					 .before = event->before,
					 .after = event->after,
					 .ratio = event->ratio,
					 .adjusted = NAN,
					 .noise = NAN,
					 .gates = test->fails_gate || event->verdict != VERDICT_REGRESSED } };
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;
	return COMPARE(metric_comparison_size(&y->metric), metric_comparison_size(&x->metric))
		       ?: COMPARE(x->test, y->test) ?: strcmp(x->metric.name, y->metric.name);
}

/* The columns that only some tables need. */
struct optional_columns {
	bool adjusted, culprit, note;
};

static void print_row(struct document *document, const struct row *row, struct optional_columns with)
{
	const struct metric_comparison *metric = &row->metric;
	document_cell(document, figure_change(metric->ratio).text);
	if (with.adjusted)
		document_cell(document, figure_change(metric->adjusted).text);
	document_cell(document, figure_noise(metric->noise).text);
	document_cell(document,
		      (row->is_event ? figure_cost(metric->before, metric->name) : figure_value(metric->before)).text);
	document_cell(document,
		      (row->is_event ? figure_cost(metric->after, metric->name) : figure_value(metric->after)).text);
	document_cell(document, document_name(document, metric->name));
	document_cell(document, document_name(document, row->test->name));
	if (with.culprit)
		document_cell(document, row->names_culprit ? culprit_text(document, &row->test->culprit) : "");
	if (with.note)
		document_cell(document, note_text(document, row->test, metric));
}

/* Largest first. Returns whether the table has the adjusted changes. */
static bool print_rows(struct document *document, struct table_rows *rows, size_t most)
{
	vector_sort(rows, compare_rows);
	struct optional_columns with = { 0 };
	size_t shown = MIN(rows->count, most);
	for (const struct row *row = rows->items; row < rows->items + shown; row++) {
		with.adjusted |= adjusted_is_notable(&row->metric);
		with.culprit |= row->names_culprit;
		with.note |= *note_text(document, row->test, &row->metric) != '\0';
	}
	document_table(document, document_text(document, ">CHANGE%s|>NOISE|>BEFORE|>AFTER|METRIC|TEST%s%s",
					       with.adjusted ? "|>ADJUSTED" : "", with.culprit ? "|FUNCTION" : "",
					       with.note ? "|NOTE" : ""));
	for (size_t i = 0; i < shown; i++)
		print_row(document, &rows->items[i], with);
	document_end_table(document);
	return with.adjusted;
}

static enum aspect aspect_of(const struct comparison *comparison, const struct metric_comparison *metric)
{
	const struct metric_summary *summary = comparison_find_metric(comparison, metric->name);
	return summary ? summary->aspect : ASPECT_SPEED;
}

static void add_change_rows(const struct comparison *comparison, const struct test_comparison *test, enum aspect aspect,
			    enum verdict verdict, struct table_rows *rows)
{
	size_t first = rows->count;
	vector_for_each(metric, &test->metrics)
		if (metric->verdict == verdict && aspect_of(comparison, metric) == aspect)
			vector_push(rows, { .test = test, .metric = *metric });
	if (aspect != ASPECT_SPEED)
		return;
	vector_for_each(event, &test->events)
		if (rows->count == first && event->main && event->verdict == verdict)
			vector_push(rows, event_row(test, event));
	if (rows->count > first)
		rows->items[first].names_culprit = test->verdict == verdict && test->culprit.name;
}

void metric_tables_print_changes(struct document *document, const struct comparison *comparison, size_t most)
{
	bool has_sizes = comparison->summary.aspects[ASPECT_SIZE].tests, any_adjusted = false;
	for (enum verdict verdict = VERDICT_REGRESSED; verdict < VERDICTS; verdict++) {
		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
			AUTO_VECTOR struct table_rows rows = { 0 };
			vector_for_each(test, &comparison->tests)
				add_change_rows(comparison, test, aspect, verdict, &rows);
			if (!rows.count)
				continue;
			const char *title = verdict == VERDICT_REGRESSED ? "Regressed" : "Improved";
			document_heading(document,
					 has_sizes ? document_text(document, "%s in %s", title, aspect_name(aspect))
						   : title);
			any_adjusted |= print_rows(document, &rows, most);
			document_left_out(document, rows.count, most);
		}
	}
	if (any_adjusted)
		explain_adjusted(document);
}

static const char *unseen_text(struct document *document, double noise)
{
	return isnan(noise) ? "the noise is unknown"
			    : document_text(document, "a change under %.1f%% could not have been seen", 100 * noise);
}

/* A line for each metric, and the tests that moved most. */
static void print_inconclusive(struct document *document, const struct comparison *comparison, struct table_rows *moved)
{
	bool any = false;
	vector_for_each(metric, &comparison->metrics) {
		if (!metric->inconclusive)
			continue;
		if (!any)
			document_heading(document, "Inconclusive");
		any = true;
		bool is_median = metric->inconclusive > 1 && !isnan(metric->inconclusive_noise);
		document_item(document, document_text(document, "%s of %zu test%s: %s%s",
						      document_name(document, metric->name), metric->inconclusive,
						      plural(metric->inconclusive), is_median ? "typically, " : "",
						      unseen_text(document, metric->inconclusive_noise)));
	}
	if (!moved->count)
		return;
	document_heading(document, "Inconclusive tests that moved most");
	print_rows(document, moved, LISTED_INCONCLUSIVE);
}

void metric_tables_print_doubts(struct document *document, const struct comparison *comparison, size_t most)
{
	AUTO_VECTOR struct table_rows unconfirmed = { 0 };
	AUTO_VECTOR struct table_rows moved = { 0 };
	vector_for_each(test, &comparison->tests) {
		bool by_profile = test->inconclusive;
		vector_for_each(metric, &test->metrics) {
			by_profile &= !metric->inconclusive;
			if (metric->finding == FINDING_UNCONFIRMED)
				vector_push(&unconfirmed, { .test = test, .metric = *metric });
			else if (metric_comparison_may_have_moved(metric))
				vector_push(&moved, { .test = test, .metric = *metric });
		}
		vector_for_each(event, &test->events)
			if (by_profile && event->main)
				vector_push(&moved, event_row(test, event));
	}
	if (unconfirmed.count) {
		document_heading(document,
				 "Unconfirmed: this machine's spikes could explain these, so run these tests again");
		print_rows(document, &unconfirmed, most);
		document_left_out(document, unconfirmed.count, most);
	}
	print_inconclusive(document, comparison, &moved);
}

static const char *metric_conclusion_text(struct document *document, const struct metric_comparison *metric)
{
	if (metric->finding == FINDING_UNCONFIRMED)
		return "unconfirmed: run the test again";
	if (metric->inconclusive && (metric->finding == FINDING_WITHIN_NOISE || metric->finding == FINDING_TOO_SMALL))
		return document_text(document, "inconclusive: %s", unseen_text(document, metric->noise));
	const char *conclusion = metric->finding == FINDING_COMMON_SHIFT
					 ? "moved only as all tests did"
					 : conclusion_text(document, metric->verdict, metric->finding);
	return metric->inconclusive ? document_text(document, "inconclusive: %s", conclusion) : conclusion;
}

void metric_tables_print_test(struct document *document, const struct test_comparison *test)
{
	if (!test->metrics.count)
		return;
	bool with_adjusted = false, with_interval = !isnan(test->metrics.items->low);
	vector_for_each(metric, &test->metrics)
		with_adjusted |= adjusted_is_notable(metric);
	document_heading(document, "Metrics");
	document_table(document,
		       document_text(document, "METRIC|>BEFORE|>AFTER|>CHANGE%s|>%s|FINDING",
				     with_adjusted ? "|>ADJUSTED" : "", with_interval ? "95% INTERVAL" : "NOISE"));
	vector_for_each(metric, &test->metrics) {
		document_cell(document, document_name(document, metric->name));
		document_cell(document, figure_value(metric->before).text);
		document_cell(document, figure_value(metric->after).text);
		document_cell(document, figure_change(metric->ratio).text);
		if (with_adjusted)
			document_cell(document, figure_change(metric->adjusted).text);
		document_cell(document, with_interval ? figure_interval(metric->low, metric->high).text
						      : figure_noise(metric->noise).text);
		document_cell(document, join(document, metric_conclusion_text(document, metric),
					     note_text(document, test, metric)));
	}
	document_end_table(document);
	if (with_adjusted)
		explain_adjusted(document);
}
