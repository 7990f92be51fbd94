#include "compare/history/steps.h"

#include <math.h>

#include "compare/history/drift.h"
#include "compare/history/run_jump.h"
#include "compare/history/segments.h"
#include "compare/stats.h"

static bool is_flat(const struct series *series)
{
	double low = INFINITY, high = -INFINITY;
	for (size_t i = 0; i < series->count; i++) {
		low = MIN(low, series->y[i]);
		high = MAX(high, series->y[i]);
	}
	return series->count < 2 || high - low < series_least_change(series, 0) / 2;
}

/*
 * The first run at the new level, as an index into all runs. Spikes near a step can hide that run or pull the cut away
 * from it, so here no run counts for more than the step's own size.
 */
static size_t first_run_of(const struct segments *segments, const struct cut *cut)
{
	const struct series *all = segments->all;
	const uint8_t *columns = segments->kept.column;
	size_t found = series_index(all, columns[cut->at]), best = found;
	if (cut->binary == BINARY_NEW && all->column[found - 1] == columns[cut->at - 1])
		return found;
	size_t low = series_index(all, columns[cut->at - 1 - MIN((cut->at - cut->from - 1) / 2, LONGEST_SPIKE)]) + 1;
	size_t high = series_index(all, columns[cut->at + MIN((cut->to - cut->at - 1) / 2, LONGEST_SPIKE)]);
	double sum = 0, most = -INFINITY;
	for (size_t at = high; at >= low; at--) {
		sum += fmin(fmax((all->y[at] - cut->before) / cut->size, 0), 1) - 0.5;
		double score = sum + (at == found ? 0.1 : 0);
		if (score > most) {
			most = score;
			best = at;
		}
	}
	return best;
}

static bool is_confirmed(const struct segments *segments, const struct cut *cut, size_t first)
{
	const struct series *all = segments->all;
	size_t end = MIN(series_index(all, segments->kept.column[cut->to - 1]) + 1, first + 2 * LONGEST_SPIKE);
	size_t runs = end - first, short_of_it = 0;
	for (size_t at = first; at < end; at++)
		short_of_it += !cut_is_passed(cut, all->y[at]);
	/* A run that lacks the test still shows that time has passed, but only one such counts. */
	if (MIN(runs + 1, all->column[end - 1] - all->column[first] + 1U) > LONGEST_SPIKE)
		return 5 * short_of_it <= runs;
	return runs > 1 && !short_of_it && segments_believe(segments, all, first, end, cut->size);
}

static struct step step_at(const struct series *series, size_t at, double size)
{
	return (struct step){
		.previous = series->column[at - 1],
		.at = series->column[at],
		.size = size,
		.is_recent = series->count - at < 2 * LONGEST_SPIKE,
		.verdict = verdict_of(size),
		.same_binary = series_same_binary(series, at - 1, at),
	};
}

static struct step step_of_cut(const struct segments *segments, size_t number)
{
	const struct series *kept = &segments->kept;
	struct cut cut = segments_cut(segments, number);
	size_t first = first_run_of(segments, &cut);
	struct step step = step_at(segments->all, first, cut.size);
	step.before = series_value(kept, cut.near_from, cut.at, kept->machine[cut.at - 1]);
	step.after = series_value(kept, cut.at, cut.near_to, kept->machine[cut.at - 1]);
	step.confirmed = cut.is_known || is_confirmed(segments, &cut, first);
	return step;
}

/* A step at the last run is what the comparison with the run before it finds, unless that was a spike. */
static void add_last_jump(const struct segments *segments, struct steps *steps)
{
	const struct series *series = segments->all;
	size_t last = series->count - 1;
	struct run_jump jump = run_jump_judge(series, segments->record, last - 1, last);
	bool ends_spike =
		segments->kept.count > 1 && segments->kept.column[segments->kept.count - 2] != series->column[last - 1];
	if (jump.finding != FINDING_CHANGED || ends_spike)
		return;
	struct step *step = &steps->items[steps->count++];
	*step = step_at(series, last, jump.size);
	step->before = series_value(series, last - 1, last, series->machine[last - 1]);
	step->after = series_value(series, last, last + 1, series->machine[last - 1]);
}

/* What a known step began was a commit and its revert, and explains no other jump. */
static void drop_known_stays(const struct steps *known, struct spikes *spikes)
{
	size_t kept = 0;
	for (size_t i = 0; i < spikes->count; i++) {
		bool is_known = false;
		for (size_t k = 0; known && k < known->count; k++)
			is_known |= known->items[k].at == spikes->items[i].column;
		if (!is_known)
			spikes->items[kept++] = spikes->items[i];
	}
	spikes->count = kept;
}

void steps_find(const struct series *series, const struct spike_record *record, const struct steps *known,
		struct steps *steps)
{
	steps->count = 0;
	if (is_flat(series))
		return;
	struct spikes own;
	spikes_find(series, &own);
	drop_known_stays(known, &own);
	struct segments segments = { .all = series, .record = record, .own = &own, .known = known };
	segments_find(&segments, series->count);
	for (size_t number = 1; number < segments.count; number++)
		if (!segments_follow_suite(&segments, number))
			steps->items[steps->count++] = step_of_cut(&segments, number);
	/* A further step the same way bears out the one before it. */
	for (struct step *step = steps->items + steps->count; step-- > steps->items + 1;)
		step[-1].confirmed |= step->confirmed && step->verdict == step[-1].verdict;
	/* One that has had its time and is still unsure is dropped. */
	size_t kept = 0;
	for (size_t i = 0; i < steps->count; i++)
		if (steps->items[i].confirmed || steps->items[i].is_recent)
			steps->items[kept++] = steps->items[i];
	steps->count = kept;
	if (drift_find(&segments, &steps->items[steps->count]))
		steps->count++;
	add_last_jump(&segments, steps);
}

size_t step_undone_at(const struct series *series, const struct step *step)
{
	enum { LEAST_RUNS = 3 };
	size_t start = series_index(series, step->previous + 1);
	if (!start)
		return SIZE_MAX;
	struct cut cut = { .before = series_level(series, start - MIN(start, LEVEL_RUNS), start), .size = step->size };
	size_t from = series_index(series, step->kind == KIND_DRIFT ? step->last : step->at);
	/* If the step's own run no longer shows it, that run was replaced, and no more are needed. */
	for (size_t at = from; at + (at == from ? 1 : LEAST_RUNS) <= series->count; at++) {
		double level = series_level(series, at, MIN(at + LEVEL_RUNS, series->count));
		if (!cut_is_passed(&cut, series->y[at]) && step_is_undone(0, step->size, level - cut.before))
			return series->column[at];
	}
	return SIZE_MAX;
}

bool step_is_undone(double before, double after, double later)
{
	return (later - before) / (after - before) <= 0.25;
}
