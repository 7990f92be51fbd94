/* scratch.h: a private folder for temporary files. Making one also removes those that killed processes left behind. */
#pragma once

#include "base/error.h"

struct scratch;

/* Creates `parent` if need be. */
MUST_USE struct error *scratch_create(const char *parent, struct scratch **out);
/* The same under TMPDIR, or else /var/tmp, for a caller that has no folder of its own. */
MUST_USE struct error *scratch_create_temporary(struct scratch **out);
/* An absolute path. */
const char *scratch_folder(const struct scratch *scratch);
/* A new path in the folder, which the caller frees. Any thread may call it. */
char *scratch_new_path(struct scratch *scratch);
/* Removes the folder with all that is in it. */
void scratch_free(struct scratch *scratch);
DEFINE_DROP(scratch, scratch_free)
