/*
 * function_tracks.h: follows functions through a series of profiles.
 *
 * A track is one function over time. A symbol continues a track if model/binary_groups.h pairs it with the track's
 * latest symbol, so a track outlasts profiles that lack the function. Namesakes in one profile have a track each if
 * their binaries can be paired with those of the profile before or after, and else they share one.
 */
#pragma once

#include "base/names.h"
#include "model/profile.h"

/* A zeroed value is empty. It refers to the profiles that were added. */
struct function_tracks {
	VECTOR(struct function_track {
		const char *identity; /* Of its symbols' names. */
		size_t next_namesake; /* Another track with the same symbol identity, or SIZE_MAX. */
		/* Where it was last seen: an index into `profiles`, and one into that profile's binaries. */
		size_t profile, binary;
	}) list;
	VECTOR(struct tracked_profile {
		const struct profile *profile;
		size_t *tracks; /* For each of its symbols, an index into `list`. */
		struct tracked_binary *binaries;
	}) profiles;
	struct names symbols;	       /* Identities. */
	VECTOR(size_t) first_namesake; /* By number in `symbols`: a track, or SIZE_MAX. */
	struct arena arena;
};

/* Add all profiles, oldest first, and then call function_tracks_find() once. */
void function_tracks_add(struct function_tracks *all, const struct profile *profile);
void function_tracks_find(struct function_tracks *all);
void function_tracks_clear(struct function_tracks *all);

#define AUTO_FUNCTION_TRACKS __attribute__((cleanup(function_tracks_clear))) struct function_tracks
