/* profile_writer.h: streams a run's profiles into their tables, inside a transaction that has lock_for_writing(). */
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct db;
struct profile_writer;

struct profile_writer *profile_writer_new(struct db *db);
void profile_writer_free(struct profile_writer *writer);
DEFINE_DROP(profile_writer, profile_writer_free)

/* Once for a test: its profile, which may be freed at once, or else why it has none. `test` indexes `test_ids` below.
 */
MUST_USE struct error *profile_writer_add(struct profile_writer *writer, size_t test, const struct profile *profile,
					  const char *error);

/* Adds the names, and puts the profiles in place of any that those tests of the run have. */
MUST_USE struct error *profile_writer_finish(struct profile_writer *writer, int64_t run, const int64_t *test_ids);
