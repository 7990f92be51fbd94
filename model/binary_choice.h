/* binary_choice.h: which of a profile's binaries a user means by a path or a file's name. */
#pragma once

#include "model/profile.h"

enum binary_fit {
	FIT_NONE,
	FIT_OTHER_RUN, /* It is the binary that has this path or name in another run. */
	FIT_PATH_END,  /* Such as "app" or "gcc/app". */
	FIT_WHOLE_PATH,
};

/*
 * Returns a new array with an entry for each of the profile's binaries. All but those that fit best have FIT_NONE.
 * `other` is the profile with which it is compared, or NULL.
 */
enum binary_fit *binaries_choose(const struct profile *profile, const struct profile *other, const char *wanted);
