/* test_profiles.h: one test's two profiles, compared in the light of its metrics and its history. */
#pragma once

#include "compare/runs.h"

/* The test has both profiles, and its metrics and hashes have been compared. The caller owns the result. */
struct hotspots *test_profiles_compare(const struct compared_runs *runs, const struct test_change *change);
