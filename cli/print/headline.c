#include "cli/print/headline.h"

#include <ctype.h>
#include <math.h>

#include "cli/print/figures.h"
#include "cli/print/hotspots.h"
#include "model/short_name.h"

static const char *labelled_culprit_text(struct document *document, const char *label, const struct culprit *culprit)
{
	const char *one_sided = culprit->part > 0 ? "new" : "gone";
	return document_text(document, "%s (%s%s%s)", document_name(document, label),
			     isnan(culprit->ratio) ? one_sided : figure_change(culprit->ratio).text,
			     culprit->same_code ? ", code unchanged" : "", document_place(document, culprit->place));
}

const char *culprit_text(struct document *document, const struct culprit *culprit)
{
	return culprit->name ? labelled_culprit_text(document, culprit_label(&document->arena, culprit), culprit) : "";
}

/* The table below the headline has the whole names. */
static const char *short_culprit_text(struct document *document, struct culprit culprit)
{
	struct arena *arena = &document->arena;
	const char *label = function_short_name(arena, culprit_label(arena, &culprit));
	if (culprit.place.inlined)
		culprit.place.inlined = function_short_name(arena, culprit.place.inlined);
	return labelled_culprit_text(document, label, &culprit);
}

void list_add_count(struct buffer *list, size_t count, const char *one, const char *many)
{
	if (count)
		buffer_printf(list, "%s%zu %s", list->size ? ", " : "", count, count == 1 ? one : many);
}

/* What keeps a gate that has passed from being an all-clear. */
static const char *reservation(struct document *document, const struct gate *gate,
			       const struct comparison_summary *summary)
{
	bool has_regression = summary->not_gating;
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++)
		has_regression |= summary->aspects[aspect].verdict == VERDICT_REGRESSED;
	const char *doubt = NULL;
	if (!has_regression && summary->statuses[TEST_REMOVED])
		doubt = "not every test was run";
	else if (!has_regression && (summary->unconfirmed || summary->inconclusive))
		doubt = "not every test is settled";
	if (gate->other_differences)
		doubt = document_text(document, "%s%sthe patch is not all that differs from its base", doubt ?: "",
				      doubt ? ", and " : "");
	if (!doubt)
		return has_regression ? " that fails the gate" : "";
	return document_text(document, "%s, but %s", has_regression ? " that fails the gate" : " found", doubt);
}

void headline_print_verdict(struct document *document, const struct gate *gate,
			    const struct comparison_summary *summary)
{
	static const char *const verdicts[GATE_RESULTS] = {
		[GATE_PASSED] = "No regression", [GATE_FAILED] = "Regression", [GATE_NOT_JUDGED] = "Could not judge"
	};
	const char *rest = gate->reason ? document_text(document, ": %s", document_sentence(document, gate->reason))
					: reservation(document, gate, summary);
	if (document->markdown)
		document_paragraph(document, document_text(document, "### %s%s", verdicts[gate->result], rest));
}

/* What is to be said of the test's speed or size. */
static const char *test_finding(const struct comparison *comparison, const struct test_comparison *test,
				enum aspect aspect)
{
	if (test->aspects[aspect].verdict != VERDICT_UNCHANGED)
		return verdict_name(test->aspects[aspect].verdict);
	/* The summary counts this test alone. */
	if (comparison->summary.aspects[aspect].unconfirmed)
		return "shows an unconfirmed jump";
	if (aspect == ASPECT_SPEED && comparison->summary.unresolved)
		return "cannot be judged without its symbols";
	return comparison->summary.aspects[aspect].inconclusive ? "is inconclusive" : "shows no change beyond noise";
}

void headline_print_test(struct document *document, const struct comparison *comparison)
{
	static const char *const by_status[TEST_STATUSES] = {
		[TEST_NEW_FAILURE] = "fails now", [TEST_FIXED] = "passes again", [TEST_FAILING] = "still fails",
		[TEST_ADDED] = "is new",	  [TEST_REMOVED] = "is gone",
	};
	const struct test_comparison *test = comparison->tests.items;
	bool has_speed = test->aspects[ASPECT_SPEED].compared, has_size = test->aspects[ASPECT_SIZE].compared;
	const char *state = by_status[test->status] ?: has_speed || has_size ? NULL : "could not be compared";
	AUTO_BUFFER line = { 0 };
	buffer_add_text(&line, document_name(document, test->name));
	enum aspect first = has_speed ? ASPECT_SPEED : ASPECT_SIZE;
	buffer_printf(&line, " %s", document_strong(document, state ?: test_finding(comparison, test, first)));
	if (test->culprit.name)
		buffer_printf(&line, " in %s", short_culprit_text(document, test->culprit));
	else if (has_size && !state)
		buffer_printf(&line, " in %s", aspect_name(first));
	if (has_speed && has_size && !state)
		buffer_printf(&line, "; its size %s",
			      document_strong(document, test_finding(comparison, test, ASPECT_SIZE)));
	buffer_add_text(&line, test->muted			? ". It is muted, so it fails no gate."
			       : comparison->summary.not_gating ? ". This fails no gate."
								: ".");
	document_paragraph(document, buffer_text(&line));
}

static void add_findings(const struct comparison *comparison, enum aspect aspect, struct buffer *list)
{
	bool whole_suite[VERDICTS] = { 0 };
	vector_for_each(metric, &comparison->metrics)
		whole_suite[metric->verdict] |= metric->aspect == aspect;
	for (enum verdict verdict = VERDICT_REGRESSED; verdict < VERDICTS; verdict++)
		if (whole_suite[verdict])
			buffer_printf(list, "%sall tests together %s", list->size ? ", " : "", verdict_name(verdict));
	const struct aspect_summary *summary = &comparison->summary.aspects[aspect];
	list_add_count(list, summary->regressed, "regressed", "regressed");
	list_add_count(list, summary->improved, "improved", "improved");
	list_add_count(list, summary->unconfirmed, "unconfirmed", "unconfirmed");
	list_add_count(list, summary->inconclusive, "inconclusive", "inconclusive");
}

/* "1 new failure, 2 regressed", or with sizes "1 new failure; speed: 2 regressed; size: no change beyond noise". */
static void add_run_findings(const struct comparison *comparison, struct buffer *line)
{
	const struct comparison_summary *summary = &comparison->summary;
	bool has_sizes = summary->aspects[ASPECT_SIZE].tests;
	list_add_count(line, summary->statuses[TEST_NEW_FAILURE], "new failure", "new failures");
	if (!has_sizes)
		add_findings(comparison, ASPECT_SPEED, line);
	list_add_count(line, summary->statuses[TEST_FIXED], "fixed", "fixed");
	list_add_count(line, summary->unreadable, "without a usable measure", "without a usable measure");
	for (enum aspect aspect = 0; has_sizes && aspect < ASPECTS; aspect++) {
		AUTO_BUFFER list = { 0 };
		add_findings(comparison, aspect, &list);
		if (summary->aspects[aspect].tests)
			buffer_printf(line, "%s%s: %s", line->size ? "; " : "", aspect_name(aspect),
				      list.size ? buffer_text(&list) : "no change beyond noise");
	}
	if (line->size)
		return;
	if (comparison->gate.result == GATE_FAILED)
		list_add_count(line, summary->verdicts[VERDICT_REGRESSED], "regressed", "regressed");
	else
		buffer_add_text(line, comparison->gate.result == GATE_PASSED ? "no change beyond noise"
									     : "nothing to compare");
}

void headline_print_run(struct document *document, const struct comparison *comparison)
{
	const struct comparison_summary *summary = &comparison->summary;
	AUTO_BUFFER line = { 0 };
	add_run_findings(comparison, &line);
	char *findings = arena_text(&document->arena, buffer_text(&line));
	findings[0] = (char)toupper((unsigned char)findings[0]);
	const char *not_gating = document_text(document, " %zu regressed test%s no gate.", summary->not_gating,
					       summary->not_gating == 1 ? " fails" : "s fail");
	size_t removed = summary->statuses[TEST_REMOVED], tests = summary->tests - removed;
	const char *missing =
		document_text(document, " %zu more %s not run this time.", removed, removed == 1 ? "was" : "were");
	document_paragraph(document,
			   document_text(document, "%s%s among %zu test%s.%s%s", document_strong(document, findings),
					 summary->aspects[ASPECT_SIZE].tests ? "," : "", tests, plural(tests),
					 removed ? missing : "", summary->not_gating ? not_gating : ""));
}
