/* container.h: the file, pipe and folder forms of perf.data: where the records are, and what the header says. */
#pragma once

#include "resolver/perf/header_features.h"

struct container {
	VECTOR(struct record_range) ranges; /* To be read in turn. */
	VECTOR(int) files;
	bool incomplete;
};

/* Fills a zeroed container, which must be cleared even after a failure. The header goes to `events` and `features`. */
MUST_USE struct error *container_open(const char *path, struct container *out, struct events *events,
				      struct header_features *features);
void container_clear(struct container *container);

/* Whether a file that starts with these bytes is a perf.data file. */
bool container_has_magic(struct bytes start);
