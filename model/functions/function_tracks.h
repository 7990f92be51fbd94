/*
 * function_tracks.h: follows functions through a series of profiles.
 *
 * A track is one function over time. A symbol continues a track if it is of the track's lineage, and
 * model/binary_groups.h pairs its binary with that of the track's latest symbol. Namesakes in one profile have a track
 * each if their binaries can be paired with those of the profile before or after, and else they share one.
 */
#pragma once

#include "model/functions/function_lineages.h"

/* A zeroed value is empty. It refers to the profiles that were added. */
struct function_tracks {
	VECTOR(struct function_track {
		const char *family;   /* Of its symbols' names. */
		size_t next_namesake; /* Another track of the same lineage, or SIZE_MAX. */
		/* Where it was last seen: an index into `profiles`, and one into that profile's binaries. */
		size_t profile, binary;
	}) list;
	VECTOR(struct tracked_profile {
		const struct profile *profile;
		size_t *tracks; /* For each of its symbols, an index into `list`. */
		struct tracked_binary *binaries;
	}) profiles;
	struct function_lineages lineages;
	VECTOR(size_t) first_namesake; /* By lineage: a track, or SIZE_MAX. */
	struct arena arena;
};

/* Add all profiles, oldest first, and then call function_tracks_find() once. */
void function_tracks_add(struct function_tracks *all, const struct profile *profile);
void function_tracks_find(struct function_tracks *all);
void function_tracks_clear(struct function_tracks *all);

#define AUTO_FUNCTION_TRACKS __attribute__((cleanup(function_tracks_clear))) struct function_tracks
