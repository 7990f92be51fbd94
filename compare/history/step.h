/* step.h: a lasting change in a series. */
#pragma once

#include "compare/history/series.h"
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

/* The first column that shows the whole change. */
static inline size_t step_end(const struct step *step)
{
	return step->kind == KIND_DRIFT ? step->last : step->at;
}

struct steps {
	size_t count;
	struct step items[SERIES_LIMIT + 1];
};
