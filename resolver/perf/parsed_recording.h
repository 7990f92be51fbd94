/* parsed_recording.h: one recording, read to its end: what was sampled where, with each address in its map. */
#pragma once

#include "resolver/perf/call_stacks.h"
#include "resolver/perf/symbol_costs.h"

/* More threads would only wait for the reader's lock. */
enum { MOST_SUMMING_THREADS = 3 };

/* See struct profile_branch. */
struct recorded_branch {
	struct mapped_address from, to;
	bool straight;
	uint64_t count, mispredicted;
};

/* The samples that one thread summed. */
struct partial_sum {
	struct address_counts counts;
	struct symbol_costs symbol_costs;
};

struct parsed_recording {
	struct reader *reader;
	struct symbol_sources sources;
	struct partial_sum sums[MOST_SUMMING_THREADS];
	bool has_stacks;
	uint64_t not_unwound; /* Samples whose copy of the stack gave no caller. */
	uint64_t unjoined;    /* Samples whose deferred call chain never came. */
	struct broken_stacks broken_stacks;
	VECTOR(struct recorded_branch) branches;
};

/* `options->cache` must be set. */
MUST_USE struct error *parsed_recording_read(const char *path, const struct resolve_options *options,
					     struct parsed_recording **out);
void parsed_recording_free(struct parsed_recording *parsed);
DEFINE_DROP(parsed_recording, parsed_recording_free)
