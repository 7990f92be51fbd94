/* steps.h: the lasting changes in a series. docs/statistics.md explains the method. */
#pragma once

#include "compare/history/spikes.h"
#include "compare/verdict.h"

struct step {
	enum step_kind kind;
	size_t previous, at;  /* The columns of the last run at the old level and of the first at the new. */
	size_t last;	      /* The column up to which a drift goes, or at which a failure ends, or SIZE_MAX. */
	double before, after; /* The two levels, in the metric's unit. */
	double size;	      /* From one to the other, on the series' scale. */
	enum verdict verdict;
	bool confirmed;	  /* It has lasted longer than the machine's spikes. */
	bool is_recent;	  /* It lies among its series' last few runs, however many columns those cover. */
	bool same_binary; /* At `previous` and `at`. */
};

struct steps {
	size_t count;
	struct step items[SERIES_LIMIT + 1];
};

/* The steps in order, and any drift. The series' noise must have been measured. */
void steps_find(const struct series *series, const struct spike_record *record, struct steps *steps);

/* Whether the level `later` has taken back at least three quarters of a step. */
bool step_is_undone(double before, double after, double later);
/* For a step that is no longer found: the column from which the series is back at its old level, or SIZE_MAX. */
size_t step_undone_at(const struct series *series, const struct step *step);
