#include "bot/bisect/bisect.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/bisect/line.h"
#include "bot/git.h"
#include "bot/paired/explanation.h"
#include "bot/run/binary.h"
#include "compare/bisection.h"

/* A step that is this share of the change between the ends ends the search. */
#define ENOUGH_OF_CHANGE 0.6
/* Otherwise the commits beside it are measured again with twice the lead, so many times. */
enum { RETRIES = 2 };
/* A step that is less than this share of the change is no answer, but a part of a slope. */
#define LEAST_OF_CHANGE 0.25
/* One that is so many times the change was taken back, at least in part. */
#define OVERSHOOT 1.4
/* A commit halfway between the ends gains no lead, so after so many rounds for each vote its majority is taken. */
enum { MOST_ROUNDS_FOR_A_VOTE = 8 };
/* Unless a timeout is given, a commit that takes so much longer than the ends is skipped. */
#define TIMEOUT_FACTOR 20
#define LEAST_TIMEOUT 60

struct search {
	struct bisect_request *request;
	struct bisect_result *result;
	struct arena *arena;
	struct notebook *notebook;
	struct rounds *rounds;
};

/* One line of commits, whose ends are known to differ. */
struct stage {
	struct commits line;
	struct commit_votes *votes;
	struct paired_change ends;
	struct bisection_step step;
	struct paired_change change; /* Across the step. */
};

static void stage_clear(struct stage *stage)
{
	vector_clear(&stage->line);
}

#define AUTO_STAGE __attribute__((cleanup(stage_clear))) struct stage

static const char *first_of(const struct stage *stage)
{
	return stage->line.items[0].hash;
}

static const char *last_of(const struct stage *stage)
{
	return stage->line.items[stage->line.count - 1].hash;
}

static const char *skip_key(const struct search *search, const char *commit)
{
	return arena_printf(search->arena, "skipped %s", commit);
}

static const char *vote_key(const struct search *search, const struct stage *stage, size_t index)
{
	return arena_printf(search->arena, "lead of %s in %s..%s", stage->line.items[index].hash, first_of(stage),
			    last_of(stage));
}

/* ERR_INPUT, with the program as the rounds' `failed`, if it does not build. */
static struct error *prepare(struct search *search, const char *commit, struct strings wanted, struct program *out)
{
	struct built_commit built;
	search->rounds->failed = NULL;
	TRY(worktrees_build(&search->request->trees, commit, wanted, search->arena, &built));
	*out = (struct program){ .name = arena_printf(search->arena, "%.10s", commit),
				 .words = search->request->command,
				 .folder = built.folder };
	if (!built.failure)
		return NULL;
	search->rounds->failed = out;
	return error_new(ERR_INPUT, "%s does not build: the build %s", out->name, built.failure);
}

static struct error *prepare_both(struct search *search, const char *before, const char *after, struct strings wanted,
				  struct program programs[SIDES])
{
	wanted = words_joined(search->arena, WORDS(before, after), wanted);
	TRY(prepare(search, before, wanted, &programs[BEFORE]));
	return prepare(search, after, wanted, &programs[AFTER]);
}

/* A comparison that stayed in doubt is not noted, so it is made again if it is needed again. */
static struct error *compare_commits(struct search *search, const char *before, const char *after,
				     struct strings wanted, struct paired_change *out)
{
	const char *key =
		arena_printf(search->arena, "%s %s..%s", measure_name(search->rounds->measure), before, after);
	struct program programs[SIDES];
	if (notebook_get_change(search->notebook, key, out))
		return NULL;
	TRY(prepare_both(search, before, after, wanted, programs));
	TRY(rounds_compare(search->rounds, (const struct program *[]){ &programs[BEFORE], &programs[AFTER] },
			   clock_steady(), out));
	if (search->rounds->measure == MEASURE_FAILURE)
		log_info("%.10s to %.10s: %s", before, after,
			 out->verdict ? "one of them fails" : "no sure difference");
	else
		log_info("%.10s to %.10s: %+.1f%%%s in %zu pairs", before, after, 100 * (out->ratio - 1),
			 out->verdict	? ""
			 : out->is_sure ? ", which is too small to matter,"
					: ", which may be noise,",
			 out->pairs);
	return out->verdict || out->is_sure ? notebook_put_change(search->notebook, key, out) : NULL;
}

/* Runs the commit beside both ends, until it has been nearer to one of them `lead` times more than to the other. */
static struct error *take_votes(struct search *search, struct stage *stage, int lead,
				struct program programs[MOST_PROGRAMS])
{
	enum { BETWEEN = SIDES };
	const struct commit *line = stage->line.items;
	const struct bisection_step step = stage->step;
	const struct strings wanted = WORDS(first_of(stage), last_of(stage), line[step.bad].hash, line[step.good].hash);
	const struct program *const all[] = { &programs[BEFORE], &programs[AFTER], &programs[BETWEEN] };
	struct commit_votes *votes = &stage->votes[step.next];
	struct measured runs[MOST_PROGRAMS] = { 0 };
	TRY(prepare_both(search, first_of(stage), last_of(stage), wanted, programs));
	TRY(prepare(search, line[step.next].hash, wanted, &programs[BETWEEN]));
	TRY(rounds_measure(search->rounds, &all[BETWEEN], 1, runs));
	size_t made = 0;
	for (; abs(votes->lead) < lead && made < MOST_ROUNDS_FOR_A_VOTE * (size_t)lead; made++) {
		log_progress("measuring %s: round %zu", programs[BETWEEN].name, made + 1);
		TRY(rounds_measure(search->rounds, all, MOST_PROGRAMS, runs));
		double values[MOST_PROGRAMS];
		for (size_t i = 0; i < MOST_PROGRAMS; i++)
			values[i] = stage->ends.is_processor_time ? runs[i].processor : runs[i].value;
		bool is_above = values[BETWEEN] * values[BETWEEN] > values[BEFORE] * values[AFTER];
		votes->lead += is_above == (stage->ends.ratio > 1) ? 1 : -1;
	}
	votes->lead = votes->lead > 0 ? lead : -lead;
	votes->is_measured = true;
	size_t left = votes->lead > 0 ? step.next - step.good : step.bad - step.next;
	log_info("%s is like the %s end, after %zu rounds%s", programs[BETWEEN].name, votes->lead > 0 ? "bad" : "good",
		 made,
		 step.good < step.next && step.next < step.bad
			 ? arena_printf(search->arena, "; %zu commit%s left", left, plural(left))
			 : "");
	return notebook_put(search->notebook, vote_key(search, stage, step.next), json_integer(votes->lead));
}

static struct error *measure_or_skip(struct search *search, struct stage *stage, int lead)
{
	struct program programs[MOST_PROGRAMS];
	const char *hash = stage->line.items[stage->step.next].hash;
	SCOPED(error) err = take_votes(search, stage, lead, programs);
	if (!err || search->rounds->failed != &programs[MOST_PROGRAMS - 1])
		return TAKE(err);
	log_info("skipped: %s", error_text(err));
	stage->votes[stage->step.next].is_skipped = true;
	vector_push(&search->result->skipped, { .hash = hash, .reason = arena_text(search->arena, error_text(err)) });
	return notebook_put(search->notebook, skip_key(search, hash), json_text(error_text(err)));
}

static void recall_votes(struct search *search, struct stage *stage)
{
	stage->votes = arena_alloc(search->arena, stage->line.count, sizeof *stage->votes);
	for (size_t i = 1; search->notebook->is_resumed && i + 1 < stage->line.count; i++) {
		const char *hash = stage->line.items[i].hash;
		const json_t *lead = notebook_get(search->notebook, vote_key(search, stage, i));
		const char *reason = json_string_value(notebook_get(search->notebook, skip_key(search, hash)));
		stage->votes[i] = (struct commit_votes){ .lead = (int)json_integer_value(lead),
							 .is_measured = lead,
							 .is_skipped = reason };
		if (reason)
			vector_push(&search->result->skipped,
				    { .hash = hash, .reason = arena_text(search->arena, reason) });
	}
}

/* How much of the whole change the part makes up. 0 unless it has a verdict, and negative for the opposite one. */
static double share_of(const struct paired_change *part, const struct paired_change *whole)
{
	return part->verdict ? log(part->ratio) / log(whole->ratio) : 0;
}

/* The place that the votes give is then checked by comparing the commits on either side of it. */
static struct error *find_step(struct search *search, struct stage *stage)
{
	recall_votes(search, stage);
	int lead = bisection_sufficient_lead(stage->ends.confusion);
	for (int retries = 0; retries <= RETRIES; retries++, lead *= 2) {
		while ((stage->step = bisection_next(stage->votes, stage->line.count, lead)).next)
			TRY(measure_or_skip(search, stage, lead));
		TRY(compare_commits(search, stage->line.items[stage->step.good].hash,
				    stage->line.items[stage->step.bad].hash, WORDS(first_of(stage), last_of(stage)),
				    &stage->change));
		if (share_of(&stage->change, &stage->ends) >= ENOUGH_OF_CHANGE)
			break;
	}
	return NULL;
}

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
	if (share_of(&stage->change, whole) < share)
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
	SCOPED(error) err = compare_commits(search, from, to, (struct strings){ 0 }, &stage->ends);
	if (err && search->rounds->failed)
		log_info("that part cannot be searched: %s", error_text(err));
	if (err)
		return search->rounds->failed ? NULL : TAKE(err);
	return share_of(&stage->ends, whole) / share >= 1 ? find_step(search, stage) : NULL;
}

/* If a later commit reverted the step, what the ends differ by came after that. */
static struct error *pass_reverts(struct search *search)
{
	struct bisect_result *result = search->result;
	const char *bad = search->request->bad;
	while (share_of(&result->change, &result->ends) > OVERSHOOT && !text_equal(last_suspect(result), bad)) {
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
	double given = rounds->runner->timeout;
	TRY(prepare_both(search, search->request->good, search->request->bad, (struct strings){ 0 }, programs));
	TRY(rounds_measure(rounds, (const struct program *[]){ &programs[BEFORE] }, 1, &runs[BEFORE]));
	rounds->runner->timeout = given ?: timeout_after(runs[BEFORE].wall);
	SCOPED(error) err = rounds_measure(rounds, (const struct program *[]){ &programs[AFTER] }, 1, &runs[AFTER]);
	rounds->runner->timeout = given;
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
	struct runner *runner = search->rounds->runner;
	if (!notebook_get(search->notebook, "ends"))
		TRY(try_ends(search));
	const json_t *ends = notebook_get(search->notebook, "ends");
	measure_named(json_get_text(ends, "measure"), &search->rounds->measure);
	runner->timeout = runner->timeout ?: timeout_after(json_number_value(json_object_get(ends, "seconds")));
	return NULL;
}

static struct error *explain_result(struct search *search)
{
	struct bisect_result *result = search->result;
	struct program programs[SIDES];
	struct binary_hash hashes[SIDES] = { 0 };
	TRY(prepare_both(search, result->before, last_suspect(result), (struct strings){ 0 }, programs));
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
	TRY(compare_commits(&search, request->good, request->bad, (struct strings){ 0 }, &stage.ends));
	result->measure = request->rounds.measure;
	result->ends = stage.ends;
	set_result(result, &stage, (struct bisection_step){ .bad = stage.line.count - 1 },
		   stage.ends.verdict ? BISECT_SPREAD : BISECT_UNCHANGED, stage.ends);
	if (stage.ends.verdict) {
		TRY(find_step(&search, &stage));
		take_step(result, &stage, &stage.ends, LEAST_OF_CHANGE);
		TRY(pass_reverts(&search));
		TRY(follow_merges(&search));
	}
	return explain_result(&search);
}

void bisect_result_clear(struct bisect_result *result)
{
	comparison_free(result->comparison);
	vector_clear(&result->suspects);
	vector_clear(&result->skipped);
	arena_clear(&result->arena);
}
