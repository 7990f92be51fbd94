/*
 * function_tracks.h: follows functions through a series of profiles.
 *
 * A track is one function over time. A symbol continues a track if model/pairing.h pairs it with the track's latest
 * symbol, so a track outlasts profiles that lack the function. In any one profile, a track holds symbols of only one
 * binary: where several renamed binaries have namesakes, each continues the track whose binary was named most alike.
 */
#pragma once

#include "base/names.h"
#include "model/profile.h"

/* A zeroed value is empty. It refers to the profiles that were added. */
struct function_tracks {
	VECTOR(struct function_track {
		const char *identity; /* Of its symbols' names. */
		size_t next_namesake; /* Another track with the same symbol identity, or SIZE_MAX. */
		/* Where it was last seen: an index into `profiles`, and the binary's path and number there. */
		size_t profile, binary;
		const char *path;
	}) list;
	VECTOR(const struct profile *) profiles;
	struct names symbols, binaries; /* Identities. */
	VECTOR(size_t) first_namesake;	/* By number in `symbols`: a track, or SIZE_MAX. */
};

/* Adds the next profile. `tracks` receives an index into `list` for each of its symbols. */
void function_tracks_add(struct function_tracks *all, const struct profile *profile, size_t *tracks);
void function_tracks_clear(struct function_tracks *all);

#define AUTO_FUNCTION_TRACKS __attribute__((cleanup(function_tracks_clear))) struct function_tracks
