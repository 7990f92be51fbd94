/* source_notes.h: tells a profile's reader which of its names rest on less than a build id and a map of the file. */
#pragma once

#include "resolver/perf/parsed_recording.h"

/* For all of one test's recordings. */
void source_notes_add(struct profile *profile, struct parsed_recording *const *recordings, size_t count);
