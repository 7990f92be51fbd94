/* remedies.h: what can be done about unresolved samples. */
#pragma once

#include "model/profile.h"

/* A sentence or two. It depends on the kind of code, and on whether the profile is stored. */
const char *unresolved_remedy(const struct profile *profile, const struct profile_unresolved *row);
/* Whether that is to give a file to add-symbols. */
bool unresolved_awaits_symbols(const struct profile *profile, const struct profile_unresolved *row);
