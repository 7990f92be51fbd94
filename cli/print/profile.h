/* profile.h: a profile as text tables. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

#define OPTION_LIMIT BRACED(.name = "limit", .value = "N", .help = "rows in a table (default 40; 0 for all)")
#define OPTION_CALLS BRACED(.name = "calls", .value = "FUNCTION", .help = "print this function's callers and callees")
enum { PROFILE_ROWS = 40 };

/* A table of symbols for each event, with inclusive cost where the profile has stacks. `limit` rows at most, or 0. */
void profile_print(const struct profile *profile, size_t limit);
/* One function's callers and callees. ERR_NOT_FOUND if the profile has no stacks, or the function is on none. */
MUST_USE struct error *profile_print_calls(const struct profile *profile, const char *function);
/* Logs its warnings and notes on standard error, each after `label`. */
void profile_log_warnings(const struct profile *profile, const char *label);
