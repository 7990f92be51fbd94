/*
 * culprit.h: a function that explains a test's verdict, as it is reported and stored. Its JSON:
 *
 *   {"binary", "name", "source_file"?, "aliases"?, "event", "ratio", "part", "same_code", "inlined"?, "line"?}
 */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* The part of a function that explains most of its change. Each is NULL where no one part is known to. */
struct place {
	const char *inlined; /* A function that was inlined into it. */
	const char *line;    /* FILE:LINE, within that function if there is one. */
};

/* Its numbers are reported_ratio()'s. */
struct culprit {
	const char *binary, *name, *event;
	const char *source_file; /* Only if that tells it from a namesake. */
	struct aliases aliases;
	double ratio; /* NaN if only one profile has the function. */
	double part;  /* The cost that it added, as a share of the test's earlier total. */
	/* Whether its instructions are the same on both sides. In JSON, "same_code" is null unless that is known. */
	bool code_is_known, same_code;
	struct place place;
};

struct place place_copy(struct arena *arena, struct place place);
/* ", in inlined hash at string.c:58", ", at string.c:58" or "". The caller has quoted both as its medium needs. */
const char *place_text(struct arena *arena, const char *inlined, const char *line);
/* As function_label(). */
const char *culprit_label(struct arena *arena, const struct culprit *culprit);

/* These append to a stream. A culprit without a name is null. */
void culprit_write(const struct culprit *culprit, const char *key, struct buffer *out);
/* The members that a function's row shares with it: "source_file" and "aliases", and "same_code" with the place. */
void function_names_write(const char *source_file, struct aliases aliases, struct buffer *out);
void function_code_write(bool is_known, bool is_same, struct place place, struct buffer *out);
