/* warnings.h: warnings about a profile's quality. */
#pragma once

#include "model/profile.h"

/*
 * Appends whole sentences, kept in `arena`, each with its remedy: the recording is incomplete, samples were lost, or a
 * large share is unresolved.
 */
void profile_warnings(const struct profile *profile, struct arena *arena, struct strings *out);
/* The gravest of them that whoever runs `record` should act on, with a remedy for there. NULL if there is none. */
const char *profile_warning_on_bot(const struct profile *profile, struct arena *arena);
