/* parsed_recording.h: one recording, read to its end: what was sampled where, with each address in its map. */
#pragma once

#include "resolver/perf/symbol_costs.h"

/* More would only wait for the one that reads. */
enum { MOST_LANES = 3 };

/* See struct profile_branch. */
struct survey_branch {
	struct place from, to;
	bool straight;
	uint64_t count, mispredicted;
};

struct survey {
	struct reader *reader;
	struct sources sources;
	struct tally tallies[MOST_LANES];
	struct sites sites[MOST_LANES];
	bool has_stacks;
	uint64_t not_unwound; /* Samples whose copy of the stack gave no caller. */
	VECTOR(struct survey_branch) branches;
};

/* `options->cache` must be set. */
MUST_USE struct error *survey_take(const char *path, const struct resolve_options *options, struct survey **out);
void survey_free(struct survey *survey);
DEFINE_DROP(survey, survey_free)
