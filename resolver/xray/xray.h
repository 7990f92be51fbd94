/* xray.h: XRay basic-mode logs as a profile, whose samples are calls and whose period is self time. */
#pragma once

#include "resolver/resolve.h"

/*
 * A log does not name its program, so its file's name does: DIR/xray-log.PROGRAM.XXXXXX, as the runtime writes it, or
 * DIR/PROGRAM with any extension. Returns DIR/PROGRAM for the caller to free.
 */
char *xray_program_of(const char *log);

/* resolve() for recordings that are all XRay logs. The profile always has stacks, and never hits or code. */
MUST_USE struct error *xray_resolve(const struct recording *logs, size_t count, const struct resolve_options *options,
				    struct profile **out);
