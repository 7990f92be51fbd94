/* test_profiles.h: each test's two profiles, compared in the light of its metrics and its history. */
#pragma once

#include "compare/runs.h"

/* Sets the `hotspots` of a change for each of the tests, whose status, metrics and hashes have been compared. */
void test_profiles_compare(const struct compared_runs *runs, struct test_change *changes);
