#include "bot/bisect/bisect.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/bisect/line.h"
#include "bot/bisect/step_search.h"
#include "bot/git.h"
#include "bot/paired/explanation.h"
#include "bot/run/binary.h"

/* A step that is less than this share of the change is no answer, but a part of a slope. */
#define LEAST_OF_CHANGE 0.25
/* One that is so many times the change was taken back, at least in part. */
#define OVERSHOOT 1.4
/* Unless a timeout is given, a commit that takes so much longer than the ends is skipped. */
#define TIMEOUT_FACTOR 20
#define LEAST_TIMEOUT 60

static void set_result(struct bisect_result *result, const struct stage *stage, struct bisection_step step,
		       enum bisect_outcome outcome, struct paired_change change)
{
	result->outcome = outcome;
	result->change = change;
	result->before = stage->line.items[step.good].hash;
	result->suspects.count = 0;
	for (size_t i = step.good + 1; i <= step.bad; i++)
		vector_push(&result->suspects, stage->line.items[i]);
}

/* False, leaving the result alone, unless the stage's step makes up that share of the whole. */
static bool take_step(struct bisect_result *result, const struct stage *stage, const struct paired_change *whole,
		      double share)
{
	if (paired_share(&stage->change, whole) < share)
		return false;
	set_result(result, stage, stage->step, stage->step.bad - stage->step.good == 1 ? BISECT_FOUND : BISECT_RANGE,
		   stage->change);
	return true;
}

/*
 * Looks for a step from one commit to the other, if they differ by that share of the whole. A negative share asks for
 * the opposite direction. Otherwise, and if either does not build or run, the stage's change has no verdict.
 */
static struct error *search_part(struct search *search, const char *from, const char *to,
				 const struct paired_change *whole, double share, struct stage *stage)
{
	TRY(commit_line_read(search->request->trees.repository, from, to, search->arena, &stage->line));
	SCOPED(error) err = search_compare(search, from, to, (struct strings){ 0 }, &stage->ends);
	if (err && search->rounds->failed)
		log_info("that part cannot be searched: %s", error_text(err));
	if (err)
		return search->rounds->failed ? NULL : TAKE(err);
	return paired_share(&stage->ends, whole) / share >= 1 ? search_find_step(search, stage) : NULL;
}

/* If a later commit reverted the step, what the ends differ by came after that. */
static struct error *pass_reverts(struct search *search)
{
	struct bisect_result *result = search->result;
	const char *bad = search->request->bad;
	while (sure_share_of_ends(result) > OVERSHOOT && !text_equal(last_suspect(result), bad)) {
		AUTO_STAGE down = { 0 };
		AUTO_STAGE rest = { 0 };
		log_info("that is more than the ends differ by, so the search goes on for what took it back");
		TRY(search_part(search, last_suspect(result), bad, &result->ends, -LEAST_OF_CHANGE, &down));
		if (!down.change.verdict || down.step.bad + 1 == down.line.count)
			break;
		TRY(search_part(search, down.line.items[down.step.bad].hash, bad, &result->ends, ENOUGH_OF_CHANGE,
				&rest));
		if (!take_step(result, &rest, &result->ends, LEAST_OF_CHANGE))
			break;
	}
	return NULL;
}

/* Whether a commit of the branch from `parent` back to where it forked explains half of the merge. */
static struct error *search_branch(struct search *search, const struct commit *merge, const char *parent,
				   bool *is_found)
{
	struct bisect_result *result = search->result;
	const struct paired_change whole = result->change;
	const char *fork = NULL;
	AUTO_STAGE stage = { 0 };
	error_free(git_merge_base(search->request->trees.repository, result->before, parent, search->arena, &fork));
	if (!fork || text_equal(fork, parent))
		return NULL;
	log_info("%.10s is a merge, so the search goes on in its branch", merge->hash);
	TRY(search_part(search, fork, parent, &whole, 0.5, &stage));
	*is_found = take_step(result, &stage, &whole, 0.5);
	if (*is_found && !result->merge)
		result->merge = merge->hash;
	return NULL;
}

static struct error *follow_merges(struct search *search)
{
	struct bisect_result *result = search->result;
	for (bool is_found = true; is_found && result->outcome == BISECT_FOUND;) {
		const struct commit merge = result->suspects.items[0];
		is_found = false;
		for (size_t i = 0; i < merge.parent_count && !is_found; i++)
			if (!text_equal(merge.parents[i], result->before))
				TRY(search_branch(search, &merge, merge.parents[i], &is_found));
	}
	return NULL;
}

static double timeout_after(double seconds)
{
	return fmax(TIMEOUT_FACTOR * seconds, LEAST_TIMEOUT);
}

/* If the program fails or hangs at the bad end alone, that is the change to look for. */
static struct error *try_ends(struct search *search)
{
	struct rounds *rounds = search->rounds;
	struct program programs[SIDES];
	struct measured runs[SIDES] = { 0 };
	double given = rounds->timeout;
	TRY(search_build_both(search, search->request->good, search->request->bad, (struct strings){ 0 }, programs));
	TRY(rounds_measure(rounds, (const struct program *[]){ &programs[BEFORE] }, 1, &runs[BEFORE]));
	rounds->timeout = given ?: timeout_after(runs[BEFORE].wall);
	SCOPED(error) err = rounds_measure(rounds, (const struct program *[]){ &programs[AFTER] }, 1, &runs[AFTER]);
	rounds->timeout = given;
	if (err && (!runs[AFTER].has_failed || !search->request->may_bisect_failure))
		return TAKE(err);
	if (err)
		log_info("%s; so the search is for the commit that made it fail", error_text(err));
	bool is_failure = err || rounds->measure == MEASURE_FAILURE;
	return notebook_put(search->notebook, "ends",
			    json_pack("{ss sf}", "measure",
				      measure_name(is_failure ? MEASURE_FAILURE : rounds->measure), "seconds",
				      fmax(runs[BEFORE].wall, is_failure ? 0 : runs[AFTER].wall)));
}

static struct error *choose_measure(struct search *search)
{
	struct rounds *rounds = search->rounds;
	if (!notebook_get(search->notebook, "ends"))
		TRY(try_ends(search));
	const json_t *ends = notebook_get(search->notebook, "ends");
	measure_named(json_get_text(ends, "measure"), &rounds->measure);
	rounds->timeout = rounds->timeout ?: timeout_after(json_number_value(json_object_get(ends, "seconds")));
	return NULL;
}

static struct error *explain_result(struct search *search)
{
	struct bisect_result *result = search->result;
	struct program programs[SIDES];
	struct binary_hash hashes[SIDES] = { 0 };
	TRY(search_build_both(search, result->before, last_suspect(result), (struct strings){ 0 }, programs));
	for (enum side side = BEFORE; result->outcome == BISECT_UNCHANGED && side < SIDES; side++)
		TRY(binary_hash(search->rounds->runner, &programs[side], NULL, &hashes[side]));
	result->ends_are_same_program = *hashes[BEFORE].text && text_equal(hashes[BEFORE].text, hashes[AFTER].text);
	return explain_change(search->rounds, (const struct program *[]){ &programs[BEFORE], &programs[AFTER] },
			      clock_steady(), &result->change, &result->comparison);
}

struct error *bisect(struct bisect_request *request, struct bisect_result *result)
{
	struct search search = { .request = request,
				 .result = result,
				 .arena = &result->arena,
				 .notebook = request->trees.notebook,
				 .rounds = &request->rounds };
	AUTO_STAGE stage = { 0 };
	TRY(commit_line_read(request->trees.repository, request->good, request->bad, search.arena, &stage.line));
	log_info("%s among %zu commit%s, in %s", search.notebook->is_resumed ? "resuming the search" : "searching",
		 stage.line.count - 1, plural(stage.line.count - 1), search.notebook->folder);
	TRY(choose_measure(&search));
	TRY(search_compare(&search, request->good, request->bad, (struct strings){ 0 }, &stage.ends));
	result->measure = request->rounds.measure;
	result->ends = stage.ends;
	set_result(result, &stage, (struct bisection_step){ .bad = stage.line.count - 1 },
		   stage.ends.verdict ? BISECT_SPREAD : BISECT_UNCHANGED, stage.ends);
	if (stage.ends.verdict) {
		TRY(search_find_step(&search, &stage));
		take_step(result, &stage, &stage.ends, LEAST_OF_CHANGE);
		TRY(pass_reverts(&search));
		TRY(follow_merges(&search));
	}
	return explain_result(&search);
}

double sure_share_of_ends(const struct bisect_result *result)
{
	const struct paired_change *step = &result->change, *ends = &result->ends;
	return step->low > ends->high || step->high < ends->low ? paired_share(step, ends) : 1;
}

void bisect_result_clear(struct bisect_result *result)
{
	comparison_free(result->comparison);
	vector_clear(&result->suspects);
	vector_clear(&result->skipped);
	arena_clear(&result->arena);
}
