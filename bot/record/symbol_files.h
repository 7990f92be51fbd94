/* symbol_files.h: copies into a run's folder all that `ingest` will need to give a recording its symbols. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/*
 * Reads the recording with this machine's files, and the caller owns the profile. With a `folder`, the files are also
 * copied there: by build id, or else under their recorded paths. It is ERR_CONFLICT if such a path holds
 * another file, which another test than `test` may need.
 */
MUST_USE struct error *symbol_files_keep(const char *recording, const char *folder, const char *test,
					 struct profile **out);
