/* measuring.h: the options that the commands which run programs share. */
#pragma once

#include "bot/paired/rounds.h"
#include "cli/command.h"

#define OPTION_TIMEOUT \
	BRACED(.name = "timeout", .value = "SECONDS", .help = "a run that takes longer is ended, and has failed")
#define OPTION_LEAST_CHANGE \
	BRACED(.name = "least-change", .value = "PCT", .help = "the least change that matters (default 1)")

MUST_USE struct error *measuring_read_timeout(const struct args *args, double *timeout);
/* Sets what --metric, --least-change, --max-time and --timeout give, and leaves the other fields as they are. */
MUST_USE struct error *measuring_read_options(const struct args *args, struct rounds *rounds);
