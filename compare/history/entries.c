#include "compare/history/entries.h"

#include <math.h>

#include "compare/stats.h"

/* Steps that are this near to each other are the same step. A drift goes on after a pause of up to so many runs. */
enum { SAME_STEP_DISTANCE = 3, SAME_DRIFT_DISTANCE = 16 };
/* Where the suite moves, a test has an entry of its own only if it is so many times the tests' scatter away. */
#define OWN_STEP_SCATTERS 3
/* The reported time refutes a step in a profile's total if it falls short of it by so many standard errors. */
#define REFUTING_Z 2.5
/* Within fewer runs than this, a second processor may as well be part of a pool. */
enum { LEAST_RUNS_FOR_MACHINE_CHANGE = 13 };

size_t step_distance(const struct step *a, const struct step *b)
{
	if (a->verdict != b->verdict || a->kind != b->kind)
		return SIZE_MAX;
	/* Each covers the columns after `previous`. For a failure that is not known. */
	size_t first[2] = { a->previous < a->at ? a->previous + 1 : a->at,
			    b->previous < b->at ? b->previous + 1 : b->at };
	bool is_drift = a->kind == KIND_DRIFT;
	size_t start = MAX(first[0], first[1]), end = is_drift ? MIN(a->last, b->last) : MIN(a->at, b->at);
	size_t gap = start - MIN(start, end);
	return gap > (is_drift			? SAME_DRIFT_DISTANCE
		      : a->kind == KIND_FAILURE ? 0
						: SAME_STEP_DISTANCE)
		       ? SIZE_MAX
		       : gap;
}

/* Among the entries from `first` on, one of another row of the family that stands for the same step. */
static struct entry *find_in_family(const struct entry_search *search, size_t first, size_t row,
				    const struct step *step)
{
	for (size_t i = first; i < search->found.count; i++) {
		struct entry *entry = &search->found.items[i];
		if (entry->row != row && search->rows[entry->row].family == search->rows[row].family &&
		    step_distance(&entry->step, step) != SIZE_MAX)
			return entry;
	}
	return NULL;
}

/* Whether the series of the reported time could have shown a step in a total, and does not. */
static bool is_refuted(const struct series *time, const struct step *step)
{
	size_t end = series_index(time, step->previous + 1), start = end - MIN(end, LEVEL_RUNS);
	size_t from = series_index(time, step->kind == KIND_DRIFT ? step->last : step->at);
	size_t to = MIN(from + LEVEL_RUNS, time->count);
	if (start == end || from == to)
		return false;
	double missing = fabs(step->size) -
			 copysign(1, step->size) * (series_level(time, from, to) - series_level(time, start, end));
	double variance = series_variance_of_mean(time, start, end) + series_variance_of_mean(time, from, to);
	return missing > fmax(fabs(step->size) / 2, series_limit(time, REFUTING_Z) * sqrt(variance));
}

/* `first` is where the test's entries begin, and `time` is its series in the family's first row. */
static void add_entry(struct entry_search *search, size_t first, struct entry entry, const struct series *time)
{
	struct entry *same = find_in_family(search, first, entry.row, &entry.step);
	if (same && entry.step.confirmed && !same->step.confirmed)
		*same = entry;
	const struct entry_row *row = &search->rows[entry.row];
	if (!same && !(row->is_total && !search->rows[row->family].is_total && is_refuted(time, &entry.step)))
		vector_push(&search->found, entry);
}

/* Where the machine is known to move all tests as far, it may stay there for longer than a test's spike. */
static bool has_outlasted_machine(const struct machine_model *model, const struct step *step)
{
	const struct series *suite = &model->suite;
	size_t at = series_index(suite, step->at);
	return suite->count - at >= LEAST_RUNS_FOR_MACHINE_CHANGE ||
	       !spikes_explain(&model->suite_spikes, &(struct spikes){ 0 }, jump_of(suite, at, 1, step->size));
}

void entry_search_begin(struct entry_search *search, const struct test_sample *sample)
{
	search->models = xcalloc(search->row_count, sizeof *search->models);
	for (size_t row = 0; row < search->row_count; row++) {
		struct machine_model *model = &search->models[row];
		struct steps steps;
		machine_model_fit(model, sample, row, search->rows[row].traits);
		steps_find(&model->suite, &model->suite_spikes, &steps);
		for (struct step *step = steps.items; step < steps.items + steps.count; step++) {
			step->after /= step->before;
			step->before = 1;
			step->confirmed &= has_outlasted_machine(model, step);
			add_entry(search, 0, (struct entry){ .test = NO_TEST, .row = row, .step = *step },
				  &search->models[0].suite);
		}
	}
}

/*
 * The suite's step at a column, unless it is one side of a short stay: a test's lasting change is then its own. The
 * suite's entries come first.
 */
static const struct entry *suite_step_at(const struct entry_search *search, size_t row, size_t column)
{
	const struct entry *found = NULL;
	bool seen[VERDICTS] = { 0 };
	vector_for_each(entry, &search->found) {
		if (entry->test != NO_TEST)
			break;
		if (entry->step.kind != KIND_STEP || search->rows[entry->row].family != search->rows[row].family)
			continue;
		found = entry->step.at == column ? entry : found;
		seen[entry->step.verdict] |=
			entry->step.at <= column + LONGEST_SPIKE && column <= entry->step.at + LONGEST_SPIKE;
	}
	return seen[VERDICT_REGRESSED] && seen[VERDICT_IMPROVED] ? NULL : found;
}

/* Where the suite moved too, adds that to the step. False if the suite's entry says all that there is to say. */
static bool stands_out(const struct entry_search *search, size_t row, const struct series *series, struct step *step)
{
	const struct entry *suite = step->kind == KIND_STEP ? suite_step_at(search, row, step->at) : NULL;
	if (!suite)
		return true;
	double own = step->size;
	step->size += suite->step.size;
	step->after *= exp(series->traits.bigger_is_better ? -suite->step.size : suite->step.size);
	return fabs(own) > OWN_STEP_SCATTERS * search->models[row].states[step->at].scatter &&
	       step->size * copysign(1, own) >= series_least_change(series, 0);
}

void entry_search_add_test(struct entry_search *search, size_t test, const struct point *points)
{
	size_t first = search->found.count;
	struct series time, other;
	time.count = 0;
	search->test_count++;
	for (size_t row = 0; row < search->row_count; row++) {
		struct series *series = row ? &other : &time;
		struct steps steps;
		machine_model_series(&search->models[row], points + row * search->columns, SIZE_MAX, series);
		steps_find(series, &search->models[row].spikes, &steps);
		for (struct step *step = steps.items; step < steps.items + steps.count; step++)
			if (stands_out(search, row, series, step))
				add_entry(search, first, (struct entry){ .test = test, .row = row, .step = *step },
					  &time);
	}
}

static bool is_step_at(const struct entry *entry, size_t column)
{
	return entry->step.kind == KIND_STEP && entry->step.at == column;
}

/*
 * The one entry that stands for those at a column: the suite's, or else the geometric mean of the tests' in the first
 * row in which a third of them moved. False if there is neither.
 */
static bool sum_up(const struct entry_search *search, size_t column, struct entry *out)
{
	for (size_t row = 0; row < search->row_count; row++) {
		size_t count = 0, confirmed = 0;
		double sum = 0;
		vector_for_each(entry, &search->found) {
			if (entry->row != row || !is_step_at(entry, column))
				continue;
			*out = *entry;
			if (entry->test == NO_TEST)
				return true;
			count++;
			confirmed += entry->step.confirmed;
			sum += entry->step.size;
		}
		if (count < 2 || 3 * count < search->test_count)
			continue;
		double size = sum / (double)search->test_count;
		out->test = NO_TEST;
		out->step = (struct step){ .previous = column - 1,
					   .at = column,
					   .before = 1,
					   .after = exp(search->rows[row].traits.bigger_is_better ? -size : size),
					   .size = size,
					   .verdict = verdict_of(size),
					   .confirmed = 2 * confirmed >= count };
		return true;
	}
	return false;
}

/* Whether the fields that end or begin at this column were only a short stay between two others that are alike. */
static bool is_pool(const struct entry_search *search, size_t column)
{
	const uint32_t *fields = search->machine_fields;
	for (size_t away = 1; away < LEAST_RUNS_FOR_MACHINE_CHANGE; away++)
		if ((away < column && fields[column - 1 - away] == fields[column]) ||
		    (column + away < search->columns && fields[column + away] == fields[column - 1]))
			return true;
	return false;
}

static void fold_machine_change(struct entry_search *search, size_t column)
{
	struct entry whole;
	if (!sum_up(search, column, &whole))
		return;
	size_t kept = 0;
	vector_for_each(entry, &search->found)
		if (!is_step_at(entry, column))
			search->found.items[kept++] = *entry;
	search->found.count = kept;
	if (is_pool(search, column))
		return;
	whole.step.confirmed &= search->columns >= LEAST_RUNS_FOR_MACHINE_CHANGE;
	vector_push(&search->found, whole);
}

void entry_search_end(struct entry_search *search)
{
	for (size_t column = 1; column < search->columns; column++)
		if (search->machine_fields[column] != search->machine_fields[column - 1])
			fold_machine_change(search, column);
}

void entry_search_clear(struct entry_search *search)
{
	for (size_t row = 0; search->models && row < search->row_count; row++)
		machine_model_clear(&search->models[row]);
	free(search->models);
	vector_clear(&search->found);
}
