#include "bot/paired/explanation.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/run/profiler.h"
#include "resolver/symbols/finder.h"
#include "resolver/symbols/module.h"
#include "views/comparison/recorded_evidence.h"

/* Starting perf takes about this long, so a shorter program runs several times in each recording. */
#define RECORDING_SECONDS 0.3
#define REPEATING_SCRIPT "n=$1; shift; while [ $n -gt 0 ]; do \"$@\" || exit; n=$((n - 1)); done"
/* The profiles are compared after so many rounds, and whenever those have doubled. */
enum { FIRST_ROUNDS = 4, MOST_ROUNDS = 64, MOST_RUNS_IN_A_ROUND = 1000 };
/* A function without a line gets this many times its rounds, in case more samples give it one. */
enum { ROUNDS_FOR_A_LINE = 2 };

struct explainer {
	struct rounds *rounds;
	const struct program *const *programs;
	const struct paired_change *change;
	struct arena arena;
	struct profiler *profiler;
	struct finder *finder;
	struct module_cache *cache;
	size_t runs_in_a_round;
	struct side_recordings {
		VECTOR(struct recording) files;
		struct profile_list singles;
		struct profile *sum;
	} sides[SIDES];
	struct symbol_modules modules[SIDES];
	struct comparison *comparison;
	struct strings notes;
};

static void explainer_clear(struct explainer *explainer)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		struct side_recordings *recordings = &explainer->sides[side];
		vector_for_each(profile, &recordings->singles)
			profile_free(*profile);
		vector_clear(&recordings->singles);
		vector_clear(&recordings->files);
		profile_free(recordings->sum);
		vector_clear(&explainer->modules[side]);
	}
	comparison_free(explainer->comparison);
	module_cache_free(explainer->cache);
	folder_finder_free(explainer->finder);
	profiler_free(explainer->profiler);
	vector_clear(&explainer->notes);
	arena_clear(&explainer->arena);
}

#define add_note(explainer, ...) vector_push(&(explainer)->notes, arena_printf(&(explainer)->arena, __VA_ARGS__))

/* With the sums of the recordings, if there are any. */
static void compare(struct explainer *explainer)
{
	const struct paired_change *change = explainer->change;
	enum measure measure = explainer->rounds->measure;
	bool is_size = measure == MEASURE_MEMORY || measure == MEASURE_CODE_SIZE;
	const struct compared_metric metric = { .name = measure_name(measure),
						.unit = is_size			   ? "bytes"
							: measure_is_time(measure) ? "seconds"
										   : NULL,
						.traits.threshold = explainer->rounds->least_change,
						.aspect = is_size ? ASPECT_SIZE : ASPECT_SPEED };
	const struct point points[(1 + TIMED_KINDS) * SIDES] = { { .best = change->before, .samples = 1 },
								 { .best = change->after, .samples = 1 } };
	const struct side_recordings *sides = explainer->sides;
	const struct compared_test test = { .name = explainer->programs[AFTER]->name,
					    .present = { true, true },
					    .points = points,
					    .profiles = { sides[BEFORE].sum, sides[AFTER].sum },
					    .paired = change,
					    .rounds = { sides[BEFORE].singles, sides[AFTER].singles } };
	struct recorded_evidence evidence = recorded_evidence_of(explainer->modules);
	const struct compared_runs runs = { .metrics = &metric,
					    .metric_count = 1,
					    .tests = &test,
					    .test_count = 1,
					    .columns = SIDES,
					    .column = { BEFORE, AFTER },
					    .evidence = &evidence.source,
					    .profiles_left_out = true };
	comparison_free(explainer->comparison);
	struct comparison *comparison = explainer->comparison = comparison_new();
	comparison->before.file = arena_text(&comparison->arena, explainer->programs[BEFORE]->name);
	comparison->after.file = arena_text(&comparison->arena, explainer->programs[AFTER]->name);
	comparison_fill(comparison, &runs, (struct comparison_options){ .detail = COMPARISON_FULL });
}

static struct error *record_side(struct explainer *explainer, enum side side, double seconds)
{
	struct program program = *explainer->programs[side];
	const char *count = arena_printf(&explainer->arena, "%zu", explainer->runs_in_a_round);
	if (explainer->runs_in_a_round > 1)
		program.words = words_joined(&explainer->arena, WORDS("/bin/sh", "-c", REPEATING_SCRIPT, "sh", count),
					     program.words);
	struct recording file = { .name = program.name };
	SCOPED(profile) profile = NULL;
	TRY(profiler_record(explainer->profiler, &program,
			    (struct recording_request){ .seconds = seconds,
							.timeout = explainer->rounds->timeout *
								   (double)explainer->runs_in_a_round },
			    &file.path));
	TRY(resolve(&file, 1, &(struct resolve_options){ .finder = explainer->finder, .cache = explainer->cache },
		    &profile));
	vector_push(&explainer->sides[side].files, file);
	vector_push(&explainer->sides[side].singles, TAKE(profile));
	return NULL;
}

static struct error *sum_and_compare(struct explainer *explainer)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		struct side_recordings *recordings = &explainer->sides[side];
		const struct resolve_options options = { .finder = explainer->finder,
							 .cache = explainer->cache,
							 .threshold = DEFAULT_THRESHOLD,
							 .hits = true,
							 .checksums = true,
							 .modules = &explainer->modules[side] };
		profile_free(TAKE(recordings->sum));
		vector_clear(options.modules);
		TRY(resolve(recordings->files.items, recordings->files.count, &options, &recordings->sum));
	}
	compare(explainer);
	return NULL;
}

static struct error *record_rounds(struct explainer *explainer, double start)
{
	const struct rounds *rounds = explainer->rounds;
	double length = fmax(explainer->change->before, explainer->change->after);
	double deadline = start + rounds->seconds, begin = clock_steady();
	double round_seconds = SIDES * (fmax(length, RECORDING_SECONDS) + RECORDING_SECONDS);
	if (!rounds->least_pairs && begin + FIRST_ROUNDS * round_seconds > deadline)
		return error_new(ERR_LIMIT, "--max-time left too little time");
	TRY(profiler_open(rounds->runner, rounds->timeout, NULL, &explainer->profiler));
	explainer->finder = folder_finder_new(&(struct folder_finder_options){ .this_machine = true });
	explainer->cache = module_cache_new();
	explainer->runs_in_a_round = (size_t)fmin(ceil(RECORDING_SECONDS / length), MOST_RUNS_IN_A_ROUND);

	size_t made = 0, next_look = FIRST_ROUNDS, last = MOST_ROUNDS;
	while (made < last) {
		size_t order[SIDES];
		rounds_shuffle(order, SIDES);
		log_progress("%+.1f%%; looking for the function: round %zu", 100 * (explainer->change->ratio - 1),
			     made + 1);
		for (size_t i = 0; i < SIDES; i++)
			TRY(record_side(explainer, order[i], rounds->processor_seconds));
		double now = clock_steady();
		made++;
		if (made >= FIRST_ROUNDS && now + 1.5 * (now - begin) / (double)made > deadline)
			last = made;
		if (made != next_look && made != last)
			continue;
		TRY(sum_and_compare(explainer));
		next_look = 2 * made;
		const struct culprit *culprit = &explainer->comparison->tests.items->culprit;
		if (culprit->name)
			last = MIN(last, culprit->place.line ? made : ROUNDS_FOR_A_LINE * made);
	}
	add_note(explainer, "The profiles are the sums of %zu further runs of each.",
		 made * explainer->runs_in_a_round);
	return NULL;
}

static struct error *find_function(struct explainer *explainer, double start)
{
	SCOPED(error) err = record_rounds(explainer, start);
	if (err && !error_is(err, ERR_INPUT) && !error_is(err, ERR_NOT_FOUND) && !error_is(err, ERR_LIMIT))
		return TAKE(err);
	if (err)
		add_note(explainer, "The search for the function ended: %s.", error_text(err));
	else if (!explainer->comparison->tests.items->culprit.name)
		add_note(
			explainer,
			"No function could be shown to explain the change. It may be spread over many, lie in code without symbols, in the kernel or in waiting, or need a longer --max-time.");
	return NULL;
}

static void note_pairs(struct explainer *explainer)
{
	const struct paired_change *change = explainer->change;
	const char *rest = change->pairs < LEAST_PAIRS ? " That is too few: give a longer --max-time."
			   : change->is_sure || change->verdict || change->mean_change
				   ? ""
				   : " Then the time was up: a longer --max-time narrows the interval.";
	add_note(explainer, "They ran in %zu pair%s, each in a random order.%s", change->pairs, plural(change->pairs),
		 rest);
	if (change->mean_change)
		add_note(explainer,
			 "Typical runs are alike, but the mean changed by %+.0f%%: some runs of one are far slower.",
			 100 * change->mean_change);
	if (change->is_processor_time)
		add_note(
			explainer,
			"Other processes were in the way, and neither program waits, so processor time stands for wall time.");
}

struct error *explain_change(struct rounds *rounds, const struct program *const programs[SIDES], double start,
			     const struct paired_change *change, struct comparison **out)
{
	__attribute__((cleanup(explainer_clear))) struct explainer explainer = { .rounds = rounds,
										 .programs = programs,
										 .change = change };
	note_pairs(&explainer);
	compare(&explainer);
	if (change->verdict && measure_is_time(rounds->measure))
		TRY(find_function(&explainer, start));
	struct comparison *comparison = TAKE(explainer.comparison);
	arena_list_init(&comparison->notes, &comparison->arena, explainer.notes.count);
	vector_for_each(note, &explainer.notes)
		*arena_list_add(&comparison->notes) = arena_text(&comparison->arena, *note);
	log_progress_end();
	*out = comparison;
	return NULL;
}
