#include "compare/history/entries.h"

#include <math.h>

#include "compare/stats.h"

/* Steps that are this near to each other are the same step. A drift goes on after a pause of up to so many runs. */
enum { SAME_STEP_DISTANCE = 3, SAME_DRIFT_DISTANCE = 16 };
/* Where the suite moves, a test that moves the same way needs so many times the tests' scatter, or twice as far. */
#define OWN_STEP_SCATTERS 3
/* Fields that had held for fewer runs than this change all the time, and explain nothing. */
enum { STEADY_FIELDS_RUNS = 3 };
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

/* `first` is where the test's entries begin. */
static void add_entry(struct entry_search *search, size_t first, struct entry entry)
{
	struct entry *same = find_in_family(search, first, entry.row, &entry.step);
	if (!same)
		vector_push(&search->found, entry);
	else if (entry.step.confirmed && !same->step.confirmed)
		*same = entry;
}

static void find_steps(const struct series *series, const struct spike_record *record, const struct entries *known,
		       size_t row, struct steps *steps)
{
	struct steps of_row;
	of_row.count = 0;
	vector_for_each(entry, known)
		if (entry->row == row && of_row.count < SERIES_LIMIT)
			of_row.items[of_row.count++] = entry->step;
	steps_find(series, record, &of_row, steps);
}

/* Where the machine is known to move all tests as far, it may stay there for longer than a test's spike. */
static bool has_outlasted_machine(const struct machine_model *model, const struct step *step)
{
	const struct series *suite = &model->suite;
	size_t at = series_index(suite, step->at);
	return suite->count - at >= LEAST_RUNS_FOR_MACHINE_CHANGE ||
	       !spikes_explain(&model->suite_spikes, &(struct spikes){ 0 }, jump_of(suite, at, 1, step->size));
}

void entry_search_begin(struct entry_search *search, struct test_sample sample, const struct entries *known)
{
	sample.machine_fields = search->machine_fields;
	search->models = xcalloc(search->row_count, sizeof *search->models);
	for (size_t row = 0; row < search->row_count; row++) {
		struct machine_model *model = &search->models[row];
		struct steps steps;
		machine_model_fit(model, &sample, row, search->rows[row].traits);
		find_steps(&model->suite, &model->suite_spikes, known, row, &steps);
		for (struct step *step = steps.items; step < steps.items + steps.count; step++) {
			step->after /= step->before;
			step->before = 1;
			step->confirmed &= has_outlasted_machine(model, step);
			add_entry(search, 0, (struct entry){ .test = NO_TEST, .row = row, .step = *step });
		}
	}
	search->suite_entries = search->found.count;
}

/* The suite's step whose range has this column, or NULL. */
static const struct step *suite_step_at(const struct entry_search *search, size_t row, size_t column)
{
	for (const struct entry *entry = search->found.items; entry < search->found.items + search->suite_entries;
	     entry++)
		if (entry->step.kind == KIND_STEP && entry->step.previous < column && column <= entry->step.at &&
		    search->rows[entry->row].family == search->rows[row].family)
			return &entry->step;
	return NULL;
}

/* Whether a nearby step of the suite cancels this one. */
static bool is_passing(const struct entry_search *search, size_t row, const struct step *step)
{
	for (size_t column = step->at - MIN(step->at, LONGEST_SPIKE); column <= step->at + LONGEST_SPIKE; column++) {
		const struct step *other = suite_step_at(search, row, column);
		if (other && fabs(other->size + step->size) < fabs(step->size) / 2)
			return true;
	}
	return false;
}

/* Whether the test is still on its new level once any short stay of the suite is over. */
static bool has_outlasted(const struct series *series, const struct step *step)
{
	size_t at = series_index(series, step->at), from = at + LONGEST_SPIKE;
	return from < series->count &&
	       (series_level(series, from, MIN(from + LEVEL_RUNS, series->count)) - series->y[at - 1]) / step->size >
		       0.5;
}

/*
 * Where the suite moved too, the step is only the test's distance from that, so the two are added. False if the test
 * did not really move, or the suite's entry says all that there is to say.
 */
static bool stands_out(const struct entry_search *search, size_t row, const struct series *series, struct step *step)
{
	const struct step *suite = step->kind == KIND_STEP ? suite_step_at(search, row, step->at) : NULL;
	if (!suite || (step->confirmed && is_passing(search, row, suite) && has_outlasted(series, step)))
		return true;
	double own = step->size, scatter = fmax(search->models[row].states[step->at].scatter, 0);
	step->size += suite->size;
	step->after *= exp(series->traits.bigger_is_better ? -suite->size : suite->size);
	if (own * suite->size > 0)
		return fabs(own) > fmin(OWN_STEP_SCATTERS * scatter, fabs(suite->size));
	return step->size * copysign(1, own) > fmax(series_least_change(series, 0), series_limit(series, NEW_BINARY_Z));
}

void entry_search_add_test(struct entry_search *search, size_t test, const struct point *points,
			   const struct entries *known)
{
	size_t first = search->found.count;
	search->test_count++;
	for (size_t row = 0; row < search->row_count; row++) {
		struct series series;
		struct steps steps;
		machine_model_series(&search->models[row], points + row * search->columns, SIZE_MAX, &series);
		find_steps(&series, &search->models[row].spikes, known, row, &steps);
		for (struct step *step = steps.items; step < steps.items + steps.count; step++)
			if (stands_out(search, row, &series, step))
				add_entry(search, first, (struct entry){ .test = test, .row = row, .step = *step });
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
		double sum = 0, losses = 0;
		vector_for_each(entry, &search->found) {
			if (entry->row != row || !is_step_at(entry, column))
				continue;
			*out = *entry;
			if (entry->test == NO_TEST)
				return true;
			count++;
			confirmed += entry->step.confirmed;
			sum += entry->step.size;
			losses += fmax(entry->step.size, 0);
		}
		if (count < 2 || 3 * count < search->test_count)
			continue;
		/* Where gains and losses cancel, the losses are what must be told. */
		double size = (fabs(sum) < SMALLEST_CHANGE * (double)search->test_count ? losses : sum) /
			      (double)search->test_count;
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

static bool fields_were_steady(const struct entry_search *search, size_t column)
{
	for (size_t back = 2; back <= MIN(column, STEADY_FIELDS_RUNS); back++)
		if (search->machine_fields[column - back] != search->machine_fields[column - 1])
			return false;
	return true;
}

/* The machine has other fields from this column on, and its speed with one of the two is not known. */
static void fold_machine_change(struct entry_search *search, size_t column)
{
	struct entry whole;
	bool is_passing_visit = is_pool(search, column);
	if ((is_passing_visit || fields_were_steady(search, column)) && sum_up(search, column, &whole)) {
		size_t kept = 0;
		vector_for_each(entry, &search->found)
			if (!is_step_at(entry, column))
				search->found.items[kept++] = *entry;
		search->found.count = kept;
		if (!is_passing_visit)
			vector_push(&search->found, whole);
	}
	vector_for_each(entry, &search->found)
		if (is_step_at(entry, column) && search->columns < LEAST_RUNS_FOR_MACHINE_CHANGE)
			entry->step.confirmed = false;
}

void entry_search_end(struct entry_search *search)
{
	const struct run_state *states = search->models[0].named_states;
	for (size_t column = 1; column < search->columns; column++)
		if (states[column].state != states[column - 1].state &&
		    !(states[column].is_learned && states[column - 1].is_learned))
			fold_machine_change(search, column);
}

void entry_search_clear(struct entry_search *search)
{
	for (size_t row = 0; search->models && row < search->row_count; row++)
		machine_model_clear(&search->models[row]);
	free(search->models);
	vector_clear(&search->found);
}
