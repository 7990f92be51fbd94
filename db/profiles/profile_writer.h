/* profile_writer.h: writes a run's profiles, inside the caller's transaction. */
#pragma once

#include "db/profiles/totals_writer.h"

struct profile_writer;

struct profile_writer *profile_writer_new(struct db *db);
void profile_writer_free(struct profile_writer *writer);
DEFINE_DROP(profile_writer, profile_writer_free)

/* Once for a test, by its index: its profile, which may be freed at once, or else why it has none. */
MUST_USE struct error *profile_writer_add(struct profile_writer *writer, size_t test, const struct profile *profile,
					  const char *error);
/* The run must have no other profiles of those tests. */
MUST_USE struct error *profile_writer_finish(struct profile_writer *writer, const struct profile_target *target);
