#include "cli/print/bisection.h"

#include <math.h>

#include "base/json_stream.h"
#include "cli/print/comparison.h"
#include "cli/print/figures.h"
#include "cli/print/headline.h"

enum { LISTED_SUSPECTS = 20 };
/* A step that is less than this share of the change between the ends is said to be only a part of it. */
#define WHOLE_CHANGE 0.7

static const struct culprit *culprit_of(const struct bisect_result *result)
{
	return &result->comparison->tests.items->culprit;
}

/* "+5.1% (+4.8% to +5.5%) in execution_time" */
static const char *change_text(struct document *document, const struct bisect_result *result)
{
	const struct paired_change *change = &result->change;
	if (result->measure == MEASURE_FAILURE)
		return !change->verdict	   ? "no change in whether it fails"
		       : change->ratio > 1 ? "a failure"
					   : "a failure's end";
	const char *interval = document_text(document, " (%s)", figure_interval(change->low, change->high).text);
	return document_text(document, "%s%s in %s", figure_change(change->ratio).text,
			     isnan(change->low) ? "" : interval, measure_name(result->measure));
}

static const char *headline(struct document *document, const struct bisect_result *result)
{
	const struct commit *first = result->suspects.items;
	const char *change = change_text(document, result);
	if (culprit_of(result)->name)
		change = document_text(document, "%s, in %s", change, culprit_text(document, culprit_of(result)));
	switch (result->outcome) {
	case BISECT_FOUND:
		return document_text(document, "%.10s \"%s\" brought %s.", first->hash, first->subject, change);
	case BISECT_RANGE:
		return document_text(document,
				     "One of %zu commits brought %s. All but the last could not be built or run.",
				     result->suspects.count, change);
	case BISECT_SPREAD:
		return document_text(
			document,
			"The ends differ by %s, but no one commit could be shown to bring much of that. It may be "
			"spread over several, or the machine too noisy.",
			change);
	default:
		return document_text(document, "The ends, %.10s and %.10s, %s: %s.", result->before,
				     last_suspect(result),
				     result->change.is_sure ? "do not differ by enough to matter"
							    : "could not be told apart in the time",
				     change);
	}
}

void bisection_print(const struct bisect_result *result)
{
	AUTO_DOCUMENT document = { 0 };
	document_paragraph(&document, headline(&document, result));
	size_t count = result->outcome <= BISECT_RANGE ? result->suspects.count : 0;
	for (const struct commit *commit = result->suspects.items;
	     commit < result->suspects.items + MIN(count, LISTED_SUSPECTS); commit++)
		document_item(&document, document_text(&document, "%s %s", commit->hash, commit->subject));
	document_left_out(&document, count, LISTED_SUSPECTS);
	if (result->merge)
		document_item(&document, document_text(&document, "merged by %s", result->merge));
	double share = sure_share_of_ends(result);
	if (share < WHOLE_CHANGE || share > 1 / WHOLE_CHANGE)
		document_paragraph(
			&document,
			document_text(
				&document,
				"The ends differ by %s, so other commits %s. Bisect either side of this one to find them.",
				figure_change(result->ends.ratio).text,
				share < 1 ? "add to it" : "take part of it back"));
	if (result->ends_are_same_program)
		document_paragraph(
			&document,
			"Both ends ran the same code. If they should not, see that the command names the program by a path within the commit's tree.");
	if (result->change.verdict && measure_is_time(result->measure)) {
		print_blank_line();
		comparison_print(result->comparison, COMPARISON_TABLE);
	}
}

/* A failure has no ratio. */
static void write_change(const struct bisect_result *result, const struct paired_change *change, struct buffer *out)
{
	double factor = result->measure == MEASURE_FAILURE ? NAN : 1;
	stream_ratio(out, "ratio", factor * change->ratio);
	stream_ratio(out, "low", factor * change->low);
	stream_ratio(out, "high", factor * change->high);
	stream_text(out, "verdict", verdict_name(change->verdict));
}

void bisection_print_json(const struct bisect_result *result)
{
	static const char *const outcomes[] = { [BISECT_FOUND] = "found",
						[BISECT_RANGE] = "range",
						[BISECT_SPREAD] = "spread",
						[BISECT_UNCHANGED] = "unchanged" };
	const struct commit *found = result->outcome == BISECT_FOUND ? result->suspects.items : &(struct commit){ 0 };
	AUTO_BUFFER out = { 0 };
	stream_open(&out, NULL, '{');
	stream_text(&out, "commit", found->hash);
	stream_text(&out, "subject", found->subject);
	write_change(result, &result->change, &out);
	culprit_write(culprit_of(result), "culprit", &out);
	stream_text(&out, "outcome", outcomes[result->outcome]);
	stream_text(&out, "metric", measure_name(result->measure));
	stream_text(&out, "before", result->before);
	stream_text(&out, "merge", result->merge);
	stream_open(&out, "suspects", '[');
	for (size_t i = 0; result->outcome != BISECT_UNCHANGED && i < result->suspects.count; i++) {
		stream_open(&out, NULL, '{');
		stream_text(&out, "commit", result->suspects.items[i].hash);
		stream_text(&out, "subject", result->suspects.items[i].subject);
		stream_close(&out, '}');
	}
	stream_close(&out, ']');
	stream_open(&out, "skipped", '[');
	vector_for_each(skipped, &result->skipped) {
		stream_open(&out, NULL, '{');
		stream_text(&out, "commit", skipped->hash);
		stream_text(&out, "reason", skipped->reason);
		stream_close(&out, '}');
	}
	stream_close(&out, ']');
	stream_open(&out, "ends", '{');
	write_change(result, &result->ends, &out);
	stream_close(&out, '}');
	stream_texts(&out, "notes", result->comparison->notes.items, result->comparison->notes.count);
	stream_close(&out, '}');
	print_json_text(&out);
}
