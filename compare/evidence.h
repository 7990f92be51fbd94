/* evidence.h: many tests' profiles compared, with earlier profiles and code loaded only where those can matter. */
#pragma once

#include "compare/hotspots.h"

struct profiled_test {
	const char *name;
	const struct profile *profiles[SIDES];
	struct hotspot_hints hints; /* Without earlier profiles or code. */
	struct hotspots **result;   /* Where to put the comparison, which the caller then owns. */
};

/* Each function does what it can, and keeps any error for the source's owner. */
struct evidence_source {
	/* Appends new profiles to the tests' `hints.earlier`. May be NULL. */
	void (*load_earlier)(struct evidence_source *source, struct profiled_test *tests, size_t count);
	/* The requests are for the earlier and the later profile of each test in turn. */
	void (*load_code)(struct evidence_source *source, const struct code_request *requests, size_t count);
};

/* `source` may be NULL. It is asked, on this thread, about the tests in which a function changed or moved. */
void profiled_tests_compare(const struct profiled_test *tests, size_t count, struct evidence_source *source);
