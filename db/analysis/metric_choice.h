/* metric_choice.h: which of a suite's measures the user wants judged. */
#pragma once

#include "db/analysis/metric_matrix.h"

/* Gives its index in the list. ERR_NOT_FOUND, with the right names, if there is none. */
MUST_USE struct error *measures_find(const struct measures *measures, const char *name, size_t *index);

/*
 * Leaves out the measures that no name stands for. A name is that of a measure or, if no watched one has it, "speed" or
 * "size". Those two, and no names at all, stand only for watched metrics. ERR_INPUT for another name, with a list of
 * the right ones.
 */
MUST_USE struct error *measures_choose(struct measures *measures, struct strings names);
/* Whether all of the profiles' totals are left out. */
bool measures_leave_out_profiles(const struct measures *measures);
