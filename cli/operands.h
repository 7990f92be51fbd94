/* operands.h: the one or two profiles that a command's operands name: recordings, or a test of stored runs. */
#pragma once

#include "cli/resolving.h"
#include "model/pairing.h"

#define OPTIONS_SIDES                                                                                                 \
	BRACED(.name = "before-symfs", .value = "DIR", .repeats = true, .help = "binaries of the earlier recording"), \
		BRACED(.name = "after-symfs", .value = "DIR", .repeats = true,                                        \
		       .help = "binaries of the later recording")
#define OPTION_TEST BRACED(.name = "test", .value = "NAME", .help = "the test, for a stored run")
#define OPTION_EVENT BRACED(.name = "event", .value = "NAME", .help = "the event (default: the first)")

/* With one operand, only the later side is set. */
struct profile_pair {
	struct profile *side[SIDES];
	/* For a recording, where its symbols' code can be had. */
	struct resolving *resolving[SIDES];
	struct symbol_modules modules[SIDES], binary_modules[SIDES];
};
void profile_pair_clear(struct profile_pair *pair);
#define AUTO_PAIR __attribute__((cleanup(profile_pair_clear))) struct profile_pair

/* Whether the operands name stored runs and not files. */
bool operands_are_runs(const struct args *args);

/* `detail` says what to keep of a recording, but --threshold overrides its threshold. */
MUST_USE struct error *operands_load(struct args *args, struct resolve_options detail, struct profile_pair *out);
/* Gives one of a recording's symbols its code. Those of a stored run have theirs. */
void operand_add_code(struct profile_pair *pair, enum side side, size_t symbol);
/* Gives the symbols of that name's family their fingerprints, by which they pair. A stored run's have theirs. */
void operands_add_fingerprints(struct profile_pair *pair, const char *name);
