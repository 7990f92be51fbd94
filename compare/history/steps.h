/* steps.h: the lasting changes in a series. docs/statistics.md explains the method. */
#pragma once

#include "compare/history/spikes.h"
#include "compare/history/step.h"

/*
 * The steps in order, and any drift. The series' noise must have been measured. `known`, which may be NULL, has those
 * that were confirmed earlier. They stand for as long as the series shows half of them, so that it keeps to one story.
 */
void steps_find(const struct series *series, const struct spike_record *record, const struct steps *known,
		struct steps *steps);

/* Whether the level `later` has taken back at least three quarters of a step. */
bool step_is_undone(double before, double after, double later);
/* For a step that is no longer found: the column from which the series is back at its old level, or SIZE_MAX. */
size_t step_undone_at(const struct series *series, const struct step *step);
