/*
 * compressed.h: compressed recordings for the offline commands. That takes libarchive, so in the front program these
 * hand the command line over to the service.
 */
#pragma once

#include "cli/command.h"
#include "resolver/resolve.h"

/* Call it before starting threads or reading any operand. */
MUST_USE struct error *compressed_prepare(const struct args *args);
/* resolve() for one compressed file. Threads may call it at the same time. */
MUST_USE struct error *compressed_resolve(const char *path, const struct resolve_options *options,
					  struct profile **out);
