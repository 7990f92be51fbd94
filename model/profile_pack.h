/* profile_pack.h: a profile as bytes, for a pipe or a blob. Unpacking checks everything, and fails with ERR_INPUT. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/profile.h"

/* A server sends whole profiles to other programs, so raise this with any change to their bytes or their code's. */
#define PROFILE_PACK_FORMAT "3"

/* The whole profile. Appends to `out`. */
void profile_pack(const struct profile *profile, struct buffer *out);
/* The profile does not point into `packed`. */
MUST_USE struct error *profile_unpack(struct bytes packed, struct profile **out);

/* Each symbol's address, size and hits. They are unpacked into a profile that has the same events and symbols, with
 * their costs. */
void profile_pack_hits(const struct profile *profile, struct buffer *out);
MUST_USE struct error *profile_unpack_hits(struct bytes packed, struct profile *profile);

/* The frames and calls. They are unpacked into a profile that has the same events. */
void profile_pack_stacks(const struct profile *profile, struct buffer *out);
MUST_USE struct error *profile_unpack_stacks(struct bytes packed, struct profile *profile);
