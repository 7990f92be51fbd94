/*
 * file_identity.h: whether a file is the one that ran, for a recording without its build id. The evidence is the inode
 * that the kernel reported, and the times of the file and of the recording.
 */
#pragma once

#include "base/util.h"

/* As a map's record gives it. Zeroed, it is unknown. */
struct inode_id {
	uint32_t major, minor;
	uint64_t number;
	uint64_t generation; /* Changes when the number is used again. 0 where the file system has none. */
};

/* Whether they are known to be two files of one file system. */
bool inodes_differ(const struct inode_id *a, const struct inode_id *b);

/* What a recording's own file says of when and where it was made. Times are in seconds since 1970. */
struct recording_origin {
	double ended_by;   /* 0 if unknown. */
	bool is_exact;	   /* It ended then. Otherwise it was copied then. */
	bool is_original;  /* The recorder wrote this very file. */
	bool is_from_here; /* By its host name. */
};

/* `seconds` is the time between its first and last record, or less. `host` may be NULL. */
struct recording_origin recording_origin_of(int fd, double seconds, const char *host);

/* What is known of a file that a recording mapped. Zeroed, nothing is. */
struct file_identity {
	struct inode_id inode;
	struct recording_origin recording;
	double seconds_before_end; /* It was first mapped at least so long before the recording ended. */
};

enum file_match {
	MATCH_UNPROVEN, /* As for any copy. */
	MATCH_PROVEN,	/* The very file, untouched since. */
	MATCH_CHANGED,	/* It was overwritten, or another has taken its place. */
};

enum file_match file_identity_match(const struct file_identity *identity, const char *recorded_path, const char *path);
