/* recorded_evidence.h: lets a comparison of two recordings read the code of the functions that changed. */
#pragma once

#include "compare/evidence.h"
#include "resolver/resolve.h"

struct recorded_evidence {
	struct evidence_source source;
	const struct symbol_modules *modules; /* By side, as resolve() filled them. */
};

struct recorded_evidence recorded_evidence_of(const struct symbol_modules modules[SIDES]);
