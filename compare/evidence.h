/* evidence.h: many tests' profiles compared, with their earlier profiles loaded only where those can matter. */
#pragma once

#include "compare/hotspots.h"

struct profiled_test {
	const char *name;
	const struct profile *profiles[SIDES];
	struct hotspot_hints hints; /* Without earlier profiles. */
	struct hotspots **result;   /* Where to put the comparison, which the caller then owns. */
};

struct evidence_source {
	/* Appends to the tests' `hints.earlier` new profiles, as far as it can. It keeps any error for its owner. */
	void (*load)(struct evidence_source *source, struct profiled_test *tests, size_t count);
};

/* `source` may be NULL. It is asked, on this thread, about the tests in which a function would have a verdict. */
void profiled_tests_compare(const struct profiled_test *tests, size_t count, struct evidence_source *source);
