#include "compare/metric.h"

#include <math.h>

#include "compare/history/run_jump.h"

/* With so many other runs, the noise counts as estimated from history. */
enum { LEAST_HISTORY = 4 };

struct run_pair run_pair_of(const struct machine_model *model, size_t before, size_t after)
{
	return (struct run_pair){
		.model = model,
		.before = before,
		.after = after,
		.is_real_change =
			before != after && machine_model_is_real_change(model, MIN(before, after), MAX(before, after)),
	};
}

struct metric_change metric_one_sided(struct point before, struct point after)
{
	return (struct metric_change){
		.before = before.samples ? before.best : NAN,
		.after = after.samples ? after.best : NAN,
		.ratio = NAN,
		.adjusted = NAN,
		.noise = NAN,
		.finding = FINDING_ONE_SIDED,
	};
}

struct metric_change metric_of_pairs(const struct paired_change *paired)
{
	return (struct metric_change){
		.before = paired->before,
		.after = paired->after,
		.ratio = paired->ratio,
		.adjusted = paired->ratio,
		.noise = paired->mean_change ? fabs(paired->mean_change) : sqrt(paired->high / paired->low) - 1,
		.verdict = paired->verdict,
		.finding = paired->finding,
	};
}

struct metric_noise metric_noise_of(const struct machine_model *model, const struct point *points)
{
	struct series series;
	machine_model_series(model, points, SIZE_MAX, &series);
	if (series.count < 2)
		return (struct metric_noise){ .least_seen = NAN, .spike_rate = NAN };
	struct spikes own;
	spikes_find(&series, &own);
	size_t runs = 0;
	for (size_t i = 0; i < own.count; i++)
		runs += own.items[i].length;
	return (struct metric_noise){ .least_seen = expm1(run_jump_usual_limit(&series, &model->spikes, &own)),
				      .spike_rate = (double)runs / (double)series.count };
}

/* `from` comes before `to`. */
static struct run_jump judge(const struct run_pair *pair, struct series *series, size_t from, size_t to)
{
	double machine = series->machine[to] - series->machine[from];
	if (pair->is_real_change) {
		series->y[to] += machine;
		series->spread[from] = series->spread[to] = 1;
	}
	struct run_jump jump = run_jump_judge(series, &pair->model->spikes, from, to);
	/* Spikes strike single tests, so they do not explain what most tests did at once. */
	if (pair->is_real_change && jump.finding == FINDING_UNCONFIRMED && machine / jump.size > 0.5)
		jump.finding = FINDING_CHANGED;
	bool is_quiet = jump.finding == FINDING_WITHIN_NOISE || jump.finding == FINDING_TOO_SMALL;
	if (is_quiet && !pair->is_real_change &&
	    fabs(jump.size + machine) > fmax(jump.limit, series_least_change(series, from)) &&
	    fabs(machine) > fabs(jump.size))
		jump.finding = FINDING_COMMON_SHIFT;
	return jump;
}

struct metric_change metric_compare(const struct run_pair *pair, const struct point *points)
{
	struct point before = points[pair->before], after = points[pair->after];
	struct metric_change change = metric_one_sided(before, after);
	if (!before.samples || !after.samples)
		return change;
	if (before.best > 0 && after.best > 0)
		change.ratio = after.best / before.best;
	change.finding = FINDING_FAILED;
	if (before.failed || after.failed)
		return change;

	size_t earlier = MIN(pair->before, pair->after), later = MAX(pair->before, pair->after);
	struct series series;
	machine_model_series(pair->model, points, later, &series);
	size_t from = series_index(&series, earlier), to = series_index(&series, later);
	struct run_jump jump = judge(pair, &series, from, to);
	change.from_history = series.count >= LEAST_HISTORY + 2;
	if (pair->sitting == SITTING_IN_TURN || (pair->sitting == SITTING_BACK_TO_BACK && !change.from_history)) {
		struct run_jump own = two_samples_judge(&series, from, to, pair->sitting);
		if (!isnan(own.limit) && (!(jump.limit <= own.limit) || jump.finding == FINDING_UNCONFIRMED))
			jump = own;
	}
	double size = pair->before <= pair->after ? jump.size : -jump.size;
	change.adjusted = isnan(change.ratio) ? NAN : exp(series.traits.bigger_is_better ? -size : size);
	change.noise = expm1(jump.limit);
	change.finding = jump.finding;
	if (change.finding == FINDING_CHANGED)
		change.verdict = verdict_of(size);
	return change;
}
