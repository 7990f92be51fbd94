/* warnings.h: what whoever reads a profile must be told first. */
#pragma once

#include "model/profile.h"

/*
 * Appends whole sentences, kept in `arena`, each with its remedy: the recording is incomplete, samples were lost, or a
 * large share is unresolved.
 */
void profile_warnings(const struct profile *profile, struct arena *arena, struct strings *out);
