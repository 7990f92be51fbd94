/* threshold.h: the last step of making a profile. */
#pragma once

#include "model/profile.h"

/*
 * Moves each symbol that exceeds `percent` in no event to below_threshold, and sorts symbols and unresolved rows
 * hottest first. The events' totals must be set. It may be applied again with a higher threshold.
 */
void profile_apply_threshold(struct profile *profile, double percent);
