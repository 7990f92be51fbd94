/*
 * known_paths.h: remembers what the file system has said about paths. A run makes thousands of searches through the
 * same few folders, most of which do not exist. Threads may share it.
 */
#pragma once

#include <stdbool.h>

struct known_paths;

struct known_paths *known_paths_new(void);
void known_paths_free(struct known_paths *known);

enum path_kind {
	PATH_ABSENT,
	PATH_UNREACHABLE, /* Any other error. */
	PATH_FOLDER,
	PATH_LINK,
	PATH_OTHER,
};

/* As lstat() tells it. */
enum path_kind known_paths_kind(struct known_paths *known, const char *path);
/* Follows links. */
bool known_paths_is_folder(struct known_paths *known, const char *path);
/* As realpath(), or NULL. It lives as long as `known`. */
const char *known_paths_real(struct known_paths *known, const char *path);
