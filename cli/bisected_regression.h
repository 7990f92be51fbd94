/* bisected_regression.h: the regression that `bisect --regression` takes its range from, and notes its answer on. */
#pragma once

#include "cli/reading.h"
#include "model/commit.h"
#include "views/regressions.h"

/* Zeroed, it stands for none. */
struct bisected_regression {
	struct reading reading;
	struct regressions *list;
	const struct regression *entry;
};

/* Does nothing without --regression. */
MUST_USE struct error *bisected_regression_load(const struct args *args, struct bisected_regression *out);
void bisected_regression_clear(struct bisected_regression *regression);

/* Its two orders, as git may know them. They are in the arena. */
MUST_USE struct error *bisected_regression_ends(const struct bisected_regression *regression, struct arena *arena,
						const char *ends[SIDES]);
MUST_USE struct error *bisected_regression_note(struct bisected_regression *regression, const struct commit *commit);
