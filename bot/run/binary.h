/* binary.h: which code a command runs, as a hash and a size. */
#pragma once

#include "bot/run/runner.h"
#include "model/profile.h"

struct binary_hash {
	char text[17]; /* Empty if it is unknown. */
};

/*
 * A checksum of the program, its libraries, its arguments or the files that they name, and the binaries that `profile`,
 * which may be NULL, shows it to run. An equal hash makes a slowdown count as noise, so there is none where other code
 * may have run: for an interpreter, and without a profile for a script or a tool of the system.
 */
MUST_USE struct error *binary_hash(struct runner *runner, const struct program *program, const struct profile *profile,
				   struct binary_hash *out);

/* The bytes in .text of the program itself, which may stand behind a wrapper such as taskset. NaN if it is unknown. */
double binary_code_size(const struct program *program, const struct profile *profile);
