/* changed_functions.h: the functions that changed in a run, summed over its tests. */
#pragma once

#include "compare/runs.h"

/* Fills in `functions`, once the tests are judged and sorted. */
void changed_functions_list(struct run_change *run);
