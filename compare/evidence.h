/* evidence.h: what is known of a test's functions beyond its two profiles. It is loaded only where it is needed. */
#pragma once

#include "base/util.h"

struct evidence_request;

struct evidence_source {
	/* Answers the requests as far as it can. The source keeps any error for its owner. */
	void (*load)(struct evidence_source *source, struct evidence_request *requests, size_t count);
};
