/* remedies.h: what can be done about unresolved samples. */
#pragma once

#include "model/profile.h"

/* A sentence or two. It depends on the kind of code, and on whether the profile is stored. */
const char *unresolved_remedy(const struct profile *profile, const struct profile_unresolved *row);
/* The same for `record`, which has just read the files of the machine that ran them. */
const char *unresolved_remedy_on_bot(const struct profile *profile, const struct profile_unresolved *row);
/* Whether the remedy is to give a file to add-symbols. */
bool unresolved_awaits_symbols(const struct profile *profile, const struct profile_unresolved *row);
