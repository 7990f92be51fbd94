/* symbol_search.h: the name under which a manifest lists the file that answered one of the resolver's searches. */
#pragma once

#include "resolver/symbols/finder.h"

/* `recording` is the run's name for the recording that asks, or "". The caller frees the result. */
char *symbol_search_name(const struct wanted *wanted, const char *recording);
/*
 * The name under which a binary without a build id is listed as proven, or as changed, for this one recording. Only its
 * sender can tell, since copies have other inodes and times.
 */
char *symbol_search_match_name(const struct wanted *wanted, const char *recording, enum file_match match);
/* The path that was recorded. */
const char *symbol_search_path(const char *name);
/* Empty unless the search was for an ELF file with a build id. */
struct build_id_text symbol_search_build_id(const char *name);
