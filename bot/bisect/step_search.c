#include "bot/bisect/step_search.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

/* A place that is not borne out is measured again with twice the lead, so many times. */
enum { RETRIES = 2 };
/* A commit halfway between the ends gains no lead, so after so many rounds for each vote its majority is taken. */
enum { MOST_ROUNDS_FOR_A_VOTE = 8 };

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

struct error *search_build_both(struct search *search, const char *before, const char *after, struct strings wanted,
				struct program programs[SIDES])
{
	wanted = words_joined(search->arena, WORDS(before, after), wanted);
	TRY(prepare(search, before, wanted, &programs[BEFORE]));
	return prepare(search, after, wanted, &programs[AFTER]);
}

/* A comparison that stayed in doubt is not noted, so it is made again if it is needed again. */
struct error *search_compare(struct search *search, const char *before, const char *after, struct strings wanted,
			     struct paired_change *out)
{
	const char *key =
		arena_printf(search->arena, "%s %s..%s", measure_name(search->rounds->measure), before, after);
	struct program programs[SIDES];
	if (notebook_get_change(search->notebook, key, out))
		return NULL;
	TRY(search_build_both(search, before, after, wanted, programs));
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
	TRY(search_build_both(search, first_of(stage), last_of(stage), wanted, programs));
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

static void list_skipped(struct search *search, const char *hash, const char *reason)
{
	vector_for_each(skipped, &search->result->skipped)
		if (text_equal(skipped->hash, hash))
			return;
	vector_push(&search->result->skipped, { .hash = hash, .reason = arena_text(search->arena, reason) });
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
	list_skipped(search, hash, error_text(err));
	return notebook_put(search->notebook, skip_key(search, hash), json_text(error_text(err)));
}

static void recall_votes(struct search *search, struct stage *stage)
{
	stage->votes = arena_alloc(search->arena, stage->line.count, sizeof *stage->votes);
	for (size_t i = 1; i + 1 < stage->line.count; i++) {
		const char *hash = stage->line.items[i].hash;
		const json_t *lead = notebook_get(search->notebook, vote_key(search, stage, i));
		const char *reason = json_string_value(notebook_get(search->notebook, skip_key(search, hash)));
		stage->votes[i] = (struct commit_votes){ .lead = (int)json_integer_value(lead),
							 .is_measured = lead,
							 .is_skipped = reason };
		if (reason)
			list_skipped(search, hash, reason);
	}
}

struct error *search_find_step(struct search *search, struct stage *stage)
{
	recall_votes(search, stage);
	int lead = bisection_sufficient_lead(stage->ends.confusion);
	for (int retries = 0; retries <= RETRIES; retries++, lead *= 2) {
		while ((stage->step = bisection_next(stage->votes, stage->line.count, lead)).next)
			TRY(measure_or_skip(search, stage, lead));
		TRY(search_compare(search, stage->line.items[stage->step.good].hash,
				   stage->line.items[stage->step.bad].hash, WORDS(first_of(stage), last_of(stage)),
				   &stage->change));
		if (paired_share(&stage->change, &stage->ends) >= ENOUGH_OF_CHANGE)
			break;
	}
	return NULL;
}
