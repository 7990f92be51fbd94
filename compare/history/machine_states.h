/*
 * machine_states.h: which runs found the machine in the same state. A pool of runners has one for each kind of
 * processor, named or not, and each speeds the tests up unequally. So two runs are in one state if they differ by about
 * the same ratio in all tests.
 */
#pragma once

#include "compare/history/series.h"

/* Fewer tests than this tell nothing about the machine. */
enum { LEAST_TESTS = 8 };

/* Some tests' series, by column and then by test, with NaN where one has no value. */
struct value_table {
	size_t columns, tests;
	double *values;
};

/* Lists the changes of the tests that both columns have, and returns their count. */
size_t value_table_changes(const struct value_table *table, size_t from, size_t to, double *changes);

struct run_state {
	uint8_t state;	 /* Numbered from 0 by falling count of runs. */
	bool is_learned; /* The state has been seen on separate occasions, so each test's speed in it can be told. */
	/*
	 * Most tests changed here, and by more than the machine's states explain. Such a run keeps the earlier state.
	 */
	bool is_real_change;
	bool is_unexplained; /* The state changed here by more than it has before, whether or not that lasted. */
	float scatter;	     /* Between the tests' changes from the previous run. NaN if too few are in both. */
	float move; /* How far the median test moved from it, up or down. It is known where the state changed. */
};

/* Fills in one for each column. */
void machine_states_find(const struct value_table *table, struct run_state *runs);

/* The same from the machine's fields, of which each column has a fingerprint. Only `state` and `is_learned` are set. */
void machine_states_name(const uint32_t *fields, size_t columns, struct run_state *runs);

/* Takes the test's own offset in each learned state out of its series. */
void machine_states_remove(const struct run_state *runs, struct series *series);
