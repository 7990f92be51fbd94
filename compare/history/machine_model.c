#include "compare/history/machine_model.h"

#include <math.h>

#include "base/alloc.h"
#include "compare/history/run_jump.h"
#include "compare/history/segments.h"
#include "compare/stats.h"

/* How much the tests' responses to the common factor differ, before a test's own runs tell. */
#define RESPONSE_DEVIATION 0.3

/* A common factor that is steadier than this is not worth a response. Beyond so many deviations it gets none. */
#define LEAST_WOBBLE 0.002
#define WOBBLE_DEVIATIONS 4

/* A change between two runs of so many of a test's deviations is the test's own. */
#define OUTSIZED_CHANGE 5

/* Two runs alone cannot tell a noisy night from a change of most tests. This lets one of MACHINE_DRIFT count. */
#define MOST_SPREAD_OF_TWO 3

/* The sample's series, and a table to take medians across them. */
struct fit {
	struct machine_model *model;
	struct series *raw;
	struct value_table table;
	double *scratch;
};

static void set_row(struct fit *fit, size_t test, const struct series *series, const double *values)
{
	for (size_t at = 0; at < series->count; at++)
		fit->table.values[series->column[at] * fit->table.tests + test] = values[at];
}

/* Copies a column's values to the scratch space. Returns their count, or 0 if they are too few. */
static size_t list_column(const struct fit *fit, size_t column)
{
	size_t count = 0;
	for (size_t test = 0; test < fit->table.tests; test++) {
		fit->scratch[count] = fit->table.values[column * fit->table.tests + test];
		count += !isnan(fit->scratch[count]);
	}
	return count < LEAST_TESTS ? 0 : count;
}

static void remove_common(const struct machine_model *model, struct series *series)
{
	for (size_t at = 0; at < series->count; at++) {
		series_take_out(series, at, model->effects[series->column[at]].common);
		series->spread[at] = model->effects[series->column[at]].spread;
	}
	machine_states_remove(model->states, series);
}

/* A regression of the test's changes on those of the wobble, without outsized ones, and shrunk towards none. */
static void remove_response(const struct machine_model *model, struct series *series)
{
	double variance = 2 * square(series->noise.deviation), response = 0;
	for (int round = 0; round < 2; round++) {
		double products = 0, squares = variance / square(RESPONSE_DEVIATION);
		for (size_t at = 1; at < series->count; at++) {
			double x = model->effects[series->column[at]].wobble -
				   model->effects[series->column[at - 1]].wobble;
			double y = series->y[at] - series->y[at - 1];
			if (square(y - response * x) < 9 * (variance + (round ? 0 : square(RESPONSE_DEVIATION * x)))) {
				products += x * y;
				squares += x * x;
			}
		}
		response = products / squares;
	}
	for (size_t at = 0; at < series->count; at++)
		series_take_out(series, at, response * model->effects[series->column[at]].wobble);
}

static void remove_machine(const struct machine_model *model, size_t judged, struct series *series)
{
	if (model->suite.count)
		remove_common(model, series);
	else
		machine_states_remove(model->named_states, series);
	series->usual_deviation = model->usual_deviation;
	size_t judged_run = judged == SIZE_MAX ? SIZE_MAX : series_index(series, judged);
	series_measure_noise(series, judged_run);
	if (model->has_wobble) {
		remove_response(model, series);
		series_measure_noise(series, judged_run);
	}
	/* Counts have no noisy runs. Where they scatter, a commit has changed them. */
	for (size_t at = 0; series->noise.is_count && at < series->count; at++)
		series->spread[at] = 1;
}

/* The latest column before this one that has enough tests and is in the wanted state, or in any learned one. */
static size_t earlier_column(const struct fit *fit, size_t column, bool same_state)
{
	const struct run_state *states = fit->model->states;
	for (size_t earlier = column; earlier-- > 0;)
		if (states[earlier].is_learned && (!same_state || states[earlier].state == states[column].state) &&
		    list_column(fit, earlier))
			return earlier;
	return SIZE_MAX;
}

/* NaN if the columns share too few tests. */
static double median_change(const struct fit *fit, size_t from, size_t to)
{
	size_t count = value_table_changes(&fit->table, from, to, fit->scratch);
	return count < LEAST_TESTS ? NAN : median(fit->scratch, count);
}

/*
 * A weighted mean without the outsized changes. The errors of such means cancel along a chain of runs, whereas those of
 * medians add up.
 */
static double mean_change(const struct fit *fit, size_t from, size_t to, const double *deviations)
{
	double middle = median_change(fit, from, to), sum = 0, weights = 0;
	const struct value_table *table = &fit->table;
	for (size_t test = 0; test < table->tests; test++) {
		double change = table->values[to * table->tests + test] - table->values[from * table->tests + test];
		/* No test weighs more than the median one. One that looks quiet by chance would be taken for the
		 * machine. */
		double deviation = fmax(deviations[test], fit->model->usual_deviation);
		if (fabs(change - middle) < OUTSIZED_CHANGE * deviation) {
			sum += change / square(deviation);
			weights += 1 / square(deviation);
		}
	}
	return weights > 0 ? sum / weights : middle;
}

/*
 * The common factor is a chain of the changes between runs, so that the tests' own steps, however many, do not move it.
 * The first chain links the runs of each state. With the states' offsets out, the second links all runs.
 */
static void fit_common(struct fit *fit)
{
	struct machine_model *model = fit->model;
	for (size_t test = 0; test < fit->table.tests; test++)
		set_row(fit, test, &fit->raw[test], fit->raw[test].y);
	machine_states_find(&fit->table, model->states);
	bool is_still[SERIES_LIMIT] = { 0 };
	for (size_t column = 1; column < model->columns; column++) {
		size_t from = earlier_column(fit, column, true);
		from = from == SIZE_MAX ? earlier_column(fit, column, false) : from;
		from = from == SIZE_MAX ? column - 1 : from;
		double change = median_change(fit, from, column);
		/* Where most tests repeat their values to the digit, the machine did nothing. */
		is_still[column] = change == 0;
		model->effects[column].common = model->effects[from].common + (isnan(change) ? 0 : change);
	}

	double deviations[SAMPLE_TESTS], corrections[SERIES_LIMIT] = { 0 };
	for (size_t test = 0; test < fit->table.tests; test++) {
		struct series series = fit->raw[test];
		remove_common(model, &series);
		series_measure_noise(&series, SIZE_MAX);
		deviations[test] = series.noise.deviation;
		set_row(fit, test, &series, series.y);
	}
	memcpy(fit->scratch, deviations, fit->table.tests * sizeof *deviations);
	model->usual_deviation = median(fit->scratch, fit->table.tests);
	for (size_t column = 1; column < model->columns; column++) {
		size_t from = earlier_column(fit, column, false);
		double change = from == SIZE_MAX || is_still[column] ? NAN : mean_change(fit, from, column, deviations);
		corrections[column] = isnan(change) ? corrections[column - 1] : corrections[from] + change;
		model->effects[column].common += corrections[column];
	}
}

/*
 * Each of the common factor's spikes counts as a test's, in both directions. They include the visits to other states.
 */
static void record_suite_spikes(struct machine_model *model, struct series *common)
{
	struct spikes spikes;
	common->noise = model->suite.noise;
	spikes_find(common, &spikes);
	model->suite_spikes.coverage = 1;
	for (size_t i = 0; i < 2 * spikes.count; i++) {
		struct jump spike = spikes.items[i / 2];
		spike.height *= i % 2 ? -1 : 1;
		vector_push(&model->suite_spikes.list, { .jump = spike, .test = i / 2 });
	}
}

static void fit_wobble(struct machine_model *model)
{
	const struct series *suite = &model->suite;
	struct spikes own;
	spikes_find(suite, &own);
	struct segments segments = { .all = suite, .record = &model->suite_spikes, .own = &own };
	segments_find(&segments, suite->count);
	double limit = WOBBLE_DEVIATIONS * suite->noise.deviation;
	for (size_t number = 0, at = 0; number < segments.count; number++) {
		size_t from = segments.starts[number], to = segments.starts[number + 1];
		double values[SERIES_LIMIT];
		memcpy(values, segments.kept.y + from, (to - from) * sizeof *values);
		double level = median(values, to - from);
		for (; at < suite->count && (to == segments.kept.count || suite->column[at] < segments.kept.column[to]);
		     at++)
			model->effects[suite->column[at]].wobble = fmin(fmax(suite->y[at] - level, -limit), limit);
	}
	model->has_wobble = true;
}

static void fit_suite(struct fit *fit)
{
	struct machine_model *model = fit->model;
	struct series *suite = &model->suite;
	for (size_t column = 0; column < model->columns; column++)
		if (list_column(fit, column))
			series_add(suite, column, model->effects[column].common);
	struct series common = *suite;
	machine_states_remove(model->states, suite);
	machine_states_remove(model->named_states, suite);
	/* A run in a state that has not been learned says nothing about the programs. */
	for (size_t at = suite->count; at-- > 0;)
		if (!model->states[suite->column[at]].is_learned)
			series_remove(suite, at, 1);
	series_measure_noise(suite, SIZE_MAX);
	record_suite_spikes(model, &common);
	if (suite->count > LEVEL_RUNS && suite->noise.deviation > LEAST_WOBBLE)
		fit_wobble(model);
}

static void fit_spreads(struct fit *fit)
{
	struct machine_model *model = fit->model;
	for (size_t test = 0; test < fit->table.tests; test++) {
		double values[SERIES_LIMIT];
		struct series series = fit->raw[test];
		remove_machine(model, SIZE_MAX, &series);
		series_running_level(&series, values);
		for (size_t at = 0; at < series.count; at++)
			values[at] = (series.y[at] - values[at]) / series.noise.deviation;
		set_row(fit, test, &series, values);
	}
	double most = model->columns == 2 ? MOST_SPREAD_OF_TWO : INFINITY;
	for (size_t column = 0, since_change = SIZE_MAX; column < model->columns; column++) {
		size_t count = list_column(fit, column);
		since_change = model->states[column].is_real_change ? 0 : since_change + (since_change < SIZE_MAX);
		/* The running level lags behind a change near the end, which must not be taken for noise. */
		if (count && since_change >= LONGEST_SPIKE)
			model->effects[column].spread =
				(float)fmin(fmax(1, robust_deviation(fit->scratch, count)), most);
	}
}

void machine_model_fit(struct machine_model *model, const struct test_sample *sample, size_t row,
		       struct metric_traits traits)
{
	*model = (struct machine_model){ .columns = sample->columns, .traits = traits };
	model->spikes.coverage = (double)sample->count / (double)MAX(sample->all, 1);
	model->suite.traits = (struct metric_traits){ .bigger_is_better = traits.bigger_is_better,
						      .threshold = traits_threshold(traits) * SUITE_THRESHOLD_SHARE };
	for (size_t column = 0; column < model->columns; column++)
		model->effects[column].spread = 1;

	if (sample->machine_fields)
		machine_states_name(sample->machine_fields, model->columns, model->named_states);
	assert(sample->count <= SAMPLE_TESTS);
	AUTO_FREE struct series *raw = xreallocarray(NULL, sample->count + 1, sizeof *raw);
	size_t count = 0;
	for (size_t i = 0; i < sample->count; i++) {
		series_init(&raw[count], sample->tests[i] + row * sample->columns, sample->columns, traits);
		count += raw[count].count > 1;
	}
	if (count >= LEAST_TESTS) {
		AUTO_FREE double *values = xreallocarray(NULL, (model->columns + 1) * count, sizeof *values);
		for (size_t i = 0; i < model->columns * count; i++)
			values[i] = NAN;
		struct fit fit = { .model = model,
				   .raw = raw,
				   .table = { .columns = model->columns, .tests = count, .values = values },
				   .scratch = values + model->columns * count };
		fit_common(&fit);
		fit_suite(&fit);
		fit_spreads(&fit);
	}
	size_t runs = 0;
	for (size_t test = 0; test < count; test++) {
		struct spikes spikes;
		remove_machine(model, SIZE_MAX, &raw[test]);
		if (raw[test].noise.is_count)
			continue;
		spikes_find(&raw[test], &spikes);
		spike_record_add(&model->spikes, &spikes);
		runs += raw[test].count;
	}
	spike_record_finish(&model->spikes, runs);
}

void machine_model_clear(struct machine_model *model)
{
	vector_clear(&model->spikes.list);
	vector_clear(&model->suite_spikes.list);
}

void machine_model_set_base(struct machine_model *model, struct series_base base)
{
	model->base = model->suite.base = base;
}

bool machine_model_is_real_change(const struct machine_model *model, size_t before, size_t after)
{
	const struct run_state *states = model->states;
	for (size_t column = before + 1; column <= after; column++)
		if (states[column].is_real_change)
			return true;
	/* A visit to a state that is new to the machine counts even if it ended soon. So does its end, if that is
	 * better. */
	if (states[after].is_unexplained && states[before].state != states[after].state &&
	    (states[after].state != 0 || model->effects[after].common < model->effects[before].common))
		return true;
	const struct series *suite = &model->suite;
	size_t from = series_index(suite, before), to = series_index(suite, after);
	return to < suite->count && suite->column[from] == before && suite->column[to] == after &&
	       run_jump_judge(suite, &model->suite_spikes, from, to).finding == FINDING_CHANGED;
}

void machine_model_restore_suite(const struct machine_model *model, struct series *series)
{
	const struct series *suite = &model->suite;
	for (size_t at = 0; suite->count && at < series->count; at++)
		series_take_out(series, at, -suite->y[MIN(series_index(suite, series->column[at]), suite->count - 1)]);
}

void machine_model_series(const struct machine_model *model, const struct point *points, size_t judged,
			  struct series *series)
{
	series_init(series, points, model->columns, model->traits);
	series->base = model->base;
	remove_machine(model, judged, series);
}
