#include "compare/history/machine_states.h"

#include <math.h>

#include "base/alloc.h"
#include "compare/stats.h"

/* A change of state is the machine's if it is at most so many times as large as two that came and went. */
#define DEPARTURE_MARGIN 2.5
/* Two runs are in one state if their tests' changes scatter at most so many times as much as usual, or under this. */
#define STATE_LIMIT 2.0
#define LEAST_SCATTER 0.004
/* The scatter of few tests is uncertain, so their limit rises by this over the root of their count. */
#define FEW_TESTS_MARGIN 6.0
/* A run is held against so many of a state's latest runs. */
enum { COMPARED_RUNS = 3 };
/* Each state's runs are compared with every later run, so there is a limit. Further ones share a number. */
enum { MOST_STATES = 16, OTHER_STATE = MOST_STATES - 1 };
/* A state that is seen only once, but for more runs than this, has come to stay. */
enum { LONGEST_VISIT = 2 * LONGEST_SPIKE };

struct search {
	const struct value_table *table;
	double *scratch; /* For each test. */
	struct run_state *runs;
	size_t state_count;
};

size_t value_table_changes(const struct value_table *table, size_t from, size_t to, double *changes)
{
	size_t count = 0;
	for (size_t test = 0; test < table->tests; test++) {
		changes[count] = table->values[to * table->tests + test] - table->values[from * table->tests + test];
		count += !isnan(changes[count]);
	}
	return count;
}

/* NaN if the runs share too few tests. 0 if most tests changed alike, as exact ones do by not changing. */
static double scatter_between(const struct search *search, size_t from, size_t to)
{
	size_t count = value_table_changes(search->table, from, to, search->scratch);
	return count < LEAST_TESTS ? NAN : robust_deviation(search->scratch, count);
}

/* How far the median test moved, up or down. */
static double move_between(const struct search *search, size_t from, size_t to)
{
	size_t count = value_table_changes(search->table, from, to, search->scratch);
	for (size_t i = 0; i < count; i++)
		search->scratch[i] = fabs(search->scratch[i]);
	return count ? median(search->scratch, count) : 0;
}

/* Whether most runs have no scatter at all. Where only some have none, a coarse timer has hidden it. */
static bool is_mostly_exact(const struct search *search)
{
	size_t known = 0, exact = 0;
	for (size_t column = 1; column < search->table->columns; column++) {
		known += !isnan(search->runs[column].scatter);
		exact += search->runs[column].scatter == 0;
	}
	return exact && 2 * exact >= known;
}

/* The most scatter between two runs of one state. Even in a pool of many, a tenth of the nearby pairs share one. */
static double scatter_limit(const struct search *search)
{
	enum { FARTHEST = 3 };
	if (is_mostly_exact(search))
		return LEAST_SCATTER;
	double scatters[FARTHEST * SERIES_LIMIT];
	size_t count = 0;
	for (size_t column = 1; column < search->table->columns; column++) {
		for (size_t back = 1; back <= MIN(column, FARTHEST); back++) {
			scatters[count] = back == 1 ? search->runs[column].scatter
						    : scatter_between(search, column - back, column);
			count += scatters[count] > 0;
		}
	}
	double usual = count ? nth_smallest(scatters, count, count / 10) : 0;
	return fmax(usual * fmax(STATE_LIMIT, 1.25 + FEW_TESTS_MARGIN / sqrt((double)search->table->tests)),
		    LEAST_SCATTER);
}

static size_t closest_state(const struct search *search, size_t column, double *least)
{
	size_t compared[MOST_STATES] = { 0 }, closest = 0;
	*least = INFINITY;
	for (size_t earlier = column; earlier-- > 0;) {
		size_t state = search->runs[earlier].state;
		if (state == OTHER_STATE || compared[state]++ >= COMPARED_RUNS)
			continue;
		double scatter = scatter_between(search, earlier, column);
		if (scatter < *least) {
			*least = scatter;
			closest = state;
		}
	}
	return closest;
}

static void assign_states(struct search *search)
{
	double limit = scatter_limit(search);
	search->state_count = 1;
	for (size_t column = 1; column < search->table->columns; column++) {
		struct run_state *run = &search->runs[column];
		run->state = run[-1].state;
		/* While there is one state, a run that is like the last one needs no more comparisons. */
		if (!(run->scatter > 0) || (search->state_count == 1 && run->scatter <= limit))
			continue;
		double least;
		size_t closest = closest_state(search, column, &least);
		run->move = (float)move_between(search, column - 1, column);
		run->state = (uint8_t)(least <= limit ? closest : MIN(search->state_count, OTHER_STATE));
		search->state_count = MAX(search->state_count, run->state + 1U);
	}
}

/* A visit is a stretch of runs in one state. */
static size_t visit_end(const struct search *search, size_t from)
{
	size_t to = from + 1;
	while (to < search->table->columns && search->runs[to].state == search->runs[from].state)
		to++;
	return to;
}

struct state_counts {
	size_t runs[MOST_STATES], visits[MOST_STATES], commonest;
};

static struct state_counts count_states(const struct search *search)
{
	struct state_counts counts = { 0 };
	for (size_t from = 0, to; from < search->table->columns; from = to) {
		size_t state = search->runs[from].state;
		to = visit_end(search, from);
		counts.runs[state] += to - from;
		counts.visits[state]++;
		if (counts.runs[state] > counts.runs[counts.commonest])
			counts.commonest = state;
	}
	return counts;
}

/* The second largest move into a visit that has ended, and was not to the commonest state. */
static double usual_departure(const struct search *search, const struct state_counts *counts)
{
	double largest[2] = { 0 };
	for (size_t from = visit_end(search, 0), to; from < search->table->columns; from = to) {
		to = visit_end(search, from);
		if (to == search->table->columns || search->runs[from].state == counts->commonest)
			continue;
		keep_two_largest(largest, search->runs[from].move);
	}
	return largest[1];
}

/* Whether one of the next few runs after this column is in a state from before it. */
static bool comes_back(const struct search *search, size_t column)
{
	for (size_t later = column + 1; later <= column + LONGEST_SPIKE && later < search->table->columns; later++)
		for (size_t earlier = 0; earlier < column; earlier++)
			if (search->runs[earlier].state == search->runs[later].state &&
			    search->runs[later].state != search->runs[column].state)
				return true;
	return false;
}

/*
 * A commit that changes most tests looks like a new state too. So a change of state is the machine's only if the visit
 * on one side of it was short and has ended, or if the machine is known for such departures.
 */
static void undo_real_changes(struct search *search)
{
	struct state_counts counts = count_states(search);
	double explained = DEPARTURE_MARGIN * usual_departure(search, &counts);
	struct run_state *runs = search->runs;
	size_t columns = search->table->columns;
	for (size_t start = 0, from = visit_end(search, 0), to; from < columns; start = from, from = to) {
		to = visit_end(search, from);
		size_t old = runs[from - 1].state, new = runs[from].state;
		bool is_passing = comes_back(search, from) ||
				  (start > 0 && from - start <= LONGEST_SPIKE && counts.visits[new] > 1);
		bool has_stayed = counts.visits[new] == 1 && to - from > LONGEST_VISIT;
		bool is_known = runs[from].move <= explained;
		runs[from].is_unexplained = !is_known;
		if (is_passing || (!has_stayed && is_known))
			continue;
		runs[from].is_real_change = true;
		for (size_t column = 0; column < columns; column++)
			if (runs[column].state == new)
				runs[column].state = (uint8_t)old;
	}
}

static void number_by_count(struct search *search)
{
	struct state_counts counts = count_states(search);
	for (struct run_state *run = search->runs; run < search->runs + search->table->columns; run++) {
		size_t own = run->state;
		run->state = 0;
		for (size_t other = 0; other < search->state_count; other++)
			run->state += counts.runs[other] > counts.runs[own] ||
				      (counts.runs[other] == counts.runs[own] && other < own);
		run->is_learned = run->state == 0 || (counts.visits[own] > 1 && own != OTHER_STATE);
	}
}

void machine_states_find(const struct value_table *table, struct run_state *runs)
{
	AUTO_FREE double *scratch = xcalloc(table->tests + 1, sizeof *scratch);
	struct search search = { .table = table, .scratch = scratch, .runs = runs };
	for (size_t column = 0; column < table->columns; column++)
		runs[column] =
			(struct run_state){ .scatter = column ? (float)scatter_between(&search, column - 1, column)
							      : NAN };
	assign_states(&search);
	undo_real_changes(&search);
	number_by_count(&search);
}

void machine_states_name(const uint32_t *fields, size_t columns, struct run_state *runs)
{
	struct search search = { .table = &(struct value_table){ .columns = columns }, .runs = runs };
	for (size_t column = 0; column < columns; column++) {
		size_t first = 0;
		while (fields[first] != fields[column])
			first++;
		runs[column] =
			(struct run_state){ .state = first < column ? runs[first].state
								    : (uint8_t)MIN(search.state_count, OTHER_STATE) };
		search.state_count = MAX(search.state_count, runs[column].state + 1U);
	}
	struct state_counts counts = count_states(&search);
	/* Fields that are new in most runs, such as a date, name no state. */
	if (counts.commonest == OTHER_STATE)
		memset(runs, 0, columns * sizeof *runs);
	number_by_count(&search);
}

/*
 * The median difference across the edges of the state's visits, each held against the nearest run in a commoner state.
 * A step of the test's own spoils at most one of them. Of two middle ones, the smaller counts.
 */
static double offset_in_state(const struct run_state *runs, const struct series *series, size_t state)
{
	double differences[SERIES_LIMIT];
	size_t count = 0, last_inside = SIZE_MAX, last_outside = SIZE_MAX;
	bool is_inside = false;
	for (size_t at = 0; at < series->count; at++) {
		const struct run_state *run = &runs[series->column[at]];
		if (run->state > state || !run->is_learned)
			continue;
		*(run->state == state ? &last_inside : &last_outside) = at;
		if (is_inside != (run->state == state) && last_inside != SIZE_MAX && last_outside != SIZE_MAX)
			differences[count++] = series->y[last_inside] - series->y[last_outside];
		is_inside = run->state == state;
	}
	if (count < 2)
		return 0;
	sort_numbers(differences, count);
	return fmin(fmax(0, differences[(count - 1) / 2]), differences[count / 2]);
}

void machine_states_remove(const struct run_state *runs, struct series *series)
{
	bool is_present[MOST_STATES] = { 0 };
	for (size_t at = 0; at < series->count; at++)
		is_present[runs[series->column[at]].state] |= runs[series->column[at]].is_learned;
	for (size_t state = 1; state < MOST_STATES; state++) {
		double offset = is_present[state] ? offset_in_state(runs, series, state) : 0;
		for (size_t at = 0; offset != 0 && at < series->count; at++)
			if (runs[series->column[at]].state == state)
				series_take_out(series, at, offset);
	}
}
