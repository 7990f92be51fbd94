/* remote_profile.h: a profile of an LNT server, pieced together from the replies that its profile page asks for. */
#pragma once

#include "ingest/lnt/remote.h"
#include "model/profile.h"

/* *out is NULL if the test has no profile in that run. */
MUST_USE struct error *lnt_remote_profile(struct lnt_remote *remote, int64_t run, int64_t test, const char *name,
					  struct profile **out);
