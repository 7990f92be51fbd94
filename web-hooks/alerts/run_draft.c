/* run_draft.c: what an alert says of a finished run. */
#include "base/json_stream.h"
#include "views/comparison/comparison.h"
#include "views/comparison/json.h"
#include "web-hooks/alerts/draft.h"

static const char *what_regressed(struct draft *draft, const struct test_comparison *test)
{
	if (test->status == TEST_NEW_FAILURE)
		return "now fails";
	vector_for_each(metric, &test->metrics)
		if (metric->verdict == VERDICT_REGRESSED)
			return draft_change(draft, metric->name,
					    metric->confirmed.entries.count ? metric->confirmed.ratio
									    : metric->adjusted);
	return "slower";
}

static const char *outcome_of_run(struct draft *draft, const struct comparison *comparison)
{
	const struct comparison_summary *summary = &comparison->summary;
	if (!comparison_side_exists(&comparison->before))
		return "the machine's first run";
	if (summary->tests == summary->statuses[TEST_REMOVED])
		return "the run has no tests";
	size_t muted = 0;
	vector_for_each(test, &comparison->tests)
		muted += test->muted && test->verdict == VERDICT_REGRESSED;
	return arena_printf(&draft->arena, "%zu regressed and %zu improved of %zu tests since %s%s",
			    summary->verdicts[VERDICT_REGRESSED] - muted, summary->verdicts[VERDICT_IMPROVED],
			    summary->tests - summary->statuses[TEST_REMOVED],
			    draft_order(draft, comparison->before.order),
			    muted ? arena_printf(&draft->arena, ", and %zu muted regressed", muted) : "");
}

struct error *draft_run(struct db *db, const struct notice *notice, struct draft *draft)
{
	SCOPED(comparison) comparison = NULL;
	TRY(comparison_load_findings(db, notice->run, &comparison));
	const struct comparison_side *after = &comparison->after;
	draft->subject = arena_printf(&draft->arena, "%s: %s",
				      draft_run_name(draft, after->machine, after->branch, after->order),
				      outcome_of_run(draft, comparison));
	comparison_write_side(&comparison->after, "run", &draft->members);
	comparison_write_side(&comparison->before, "previous", &draft->members);
	comparison_write_summary(&comparison->summary, &draft->members);
	stream_open(&draft->members, "regressed", '[');
	vector_for_each(test, &comparison->tests) {
		if (test->verdict != VERDICT_REGRESSED || test->muted)
			continue;
		draft_add_line(draft, draft_name(draft, test->name), what_regressed(draft, test), &test->culprit);
		if (draft->line_count <= MOST_ITEMS)
			comparison_write_test(test, false, &draft->members);
	}
	stream_close(&draft->members, ']');
	draft_end_lines(draft);
	AUTO_JSON commits = commit_range_json(&comparison->commits);
	stream_value(&draft->members, "commits", commits);
	draft_add_commits(draft, &comparison->commits);
	return NULL;
}
