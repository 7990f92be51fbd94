#include "compare/history/spikes.h"

#include <math.h>

#include "compare/stats.h"

#define SPIKE_DEVIATIONS 3.5
#define OUTSIZED_SPIKE_DEVIATIONS 5.5
/*
 * A spike explains a single run if it has this share of its height. A longer jump is in no hurry, since waiting only
 * delays an alert: far lower spikes, of either sign and half its length, keep it waiting.
 */
#define HEIGHT_SHARE 0.83
#define LONG_HEIGHT_SHARE 0.15
/* Once a test has had such a spike itself, a second in another test counts so many times. */
#define OWN_SPIKE_WEIGHT 4
/* Spikes' sizes fall off about as a power with this exponent, so among more tests there are larger ones. */
#define TAIL_EXPONENT 2.5
/* Normal noise gives fewer than this share of runs a spike. */
#define NORMAL_SPIKE_RATE 0.002
/* Spikes that more than this share of runs have count as noise. */
#define EVERYDAY_RATE 0.008

double spike_unit(const struct series *series)
{
	return sqrt(series->noise.deviation);
}

struct jump jump_of(const struct series *series, size_t at, size_t length, double size)
{
	return (struct jump){ .column = series->column[at],
			      .length = (uint8_t)MIN(length, UINT8_MAX),
			      .is_outsized = fabs(size) >
					     OUTSIZED_SPIKE_DEVIATIONS * series->noise.deviation * series->spread[at],
			      .height = (float)(size / spike_unit(series) / sqrt(series->spread[at])) };
}

static bool has_jump(const struct series *series)
{
	for (size_t at = 1; at < series->count; at++)
		if (fabs(series->y[at] - series->y[at - 1]) >= SPIKE_DEVIATIONS * series->noise.deviation)
			return true;
	return false;
}

void spikes_find(const struct series *series, struct spikes *spikes)
{
	double level[SERIES_LIMIT], deviation = series->noise.deviation;
	spikes->count = 0;
	if (!has_jump(series))
		return;
	series_running_level(series, level);
	for (size_t peak = 1, free = 0; peak + 1 < series->count; peak++) {
		double height = series->y[peak] - level[peak];
		if (fabs(height) < SPIKE_DEVIATIONS * deviation * series->spread[peak] ||
		    fabs(height) < SMALLEST_CHANGE / 2)
			continue;
		/* It extends over the neighbours that are at least half as far from the level. */
		size_t from = peak, to = peak + 1;
		while (from > free && (series->y[from - 1] - level[peak]) / height > 0.5)
			from--;
		while (to < series->count && (series->y[to] - level[peak]) / height > 0.5)
			to++;
		bool is_spike = from > 0 && to < series->count && to - from <= LONGEST_SPIKE &&
				spikes->count < COUNT_OF(spikes->items) && !series_suite_changed(series, from) &&
				!series_suite_changed(series, to) &&
				(series_binary_change(series, from - 1, from) != BINARY_NEW ||
				 series_binary_change(series, to - 1, to) != BINARY_NEW);
		if (is_spike)
			spikes->items[spikes->count++] =
				jump_of(series, from, to - from, series_level(series, from, to) - level[peak]);
		free = to;
		peak = to - 1;
	}
}

double spikes_usual_height(const struct spikes *spikes, size_t column, double direction)
{
	double largest[2] = { 0 };
	for (size_t i = 0; i < spikes->count; i++)
		if (spikes->items[i].column != column && spikes->items[i].length <= 2 &&
		    spikes->items[i].height * direction > 0)
			keep_two_largest(largest, fabsf(spikes->items[i].height));
	return largest[1];
}

void spike_record_add(struct spike_record *record, const struct spikes *spikes)
{
	size_t test = record->list.count;
	for (size_t i = 0; i < spikes->count; i++)
		vector_push(&record->list, { .jump = spikes->items[i], .test = test });
}

void spike_record_finish(struct spike_record *record, size_t runs)
{
	AUTO_FREE double *heights = xcalloc(record->list.count + 1, sizeof *heights);
	size_t count = 0, rare = 2 + (size_t)(EVERYDAY_RATE * (double)runs);
	vector_for_each(spike, &record->list)
		if (spike->jump.height > 0)
			heights[count++] = spike->jump.height;
	record->is_spiky = (double)record->list.count > 3 + NORMAL_SPIKE_RATE * (double)runs;
	record->everyday = count > rare ? nth_smallest(heights, count, count - 1 - rare) : 0;
}

/* `scale` multiplies the spike's height. */
static bool is_like(struct jump spike, struct jump jump, double scale, bool is_spiky)
{
	if (spike.column == jump.column || 2 * spike.length < jump.length || spike.length <= jump.repeats)
		return false;
	double share = scale * spike.height / jump.height;
	return jump.length == 1 ? share >= HEIGHT_SHARE
				: (is_spiky || spike.is_outsized) && fabs(share) >= LONG_HEIGHT_SHARE;
}

bool spikes_explain(const struct spike_record *record, const struct spikes *own, struct jump jump)
{
	if (jump.length > LONGEST_SPIKE)
		return false;
	struct recorded_spike first = { .test = SIZE_MAX };
	for (size_t i = 0; i < own->count; i++) {
		if (!is_like(own->items[i], jump, 1, record->is_spiky))
			continue;
		if (first.jump.length)
			return true;
		first.jump = own->items[i];
	}
	double scale = record->list.count ? pow(record->coverage, -1 / TAIL_EXPONENT) : 1;
	scale *= first.jump.length ? OWN_SPIKE_WEIGHT : 1;
	vector_for_each(spike, &record->list) {
		if (!is_like(spike->jump, jump, scale, record->is_spiky))
			continue;
		if (!first.jump.length)
			first = *spike;
		else if (spike->test != first.test && spike->jump.column != first.jump.column)
			return true;
	}
	return false;
}
