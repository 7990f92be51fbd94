/* go_names.h: the names of Go's benchmarks as tests. */
#pragma once

#include "formats/harnesses/results.h"

/*
 * The results from `first` on have the names that Go printed, and their packages as scopes. Each becomes
 * PACKAGE/NAME.
 *
 * Go appends "-" and GOMAXPROCS unless that is 1. Where a package ran with one such number it is removed, so that a
 * runner with more cores goes on with the same histories. With -cpu 1,2 every name has it, even for 1, so that none
 * goes on with the history of another number.
 */
void go_name_tests(struct results *results, size_t first);
