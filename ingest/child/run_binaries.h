/* run_binaries.h: the ELF files that came with a run, by build id, wherever they lie. For a limited child's threads. */
#pragma once

#include "resolver/symbols/finder.h"

struct run_binaries;

/* The paths must outlive it. Its files are opened only once somebody searches. */
struct run_binaries *run_binaries_new(struct strings paths);
void run_binaries_free(struct run_binaries *binaries);

/* As a finder's search, among the files with the wanted build id. */
char *run_binaries_search(struct run_binaries *binaries, struct wanted *wanted);
