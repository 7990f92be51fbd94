/* blobs.h: the zstd frames in which packed hits, stacks and code are stored. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct ZSTD_CCtx_s;

/* Replaces the content of `out`, and returns it. */
struct bytes blob_shrink(struct ZSTD_CCtx_s *context, struct bytes plain, struct buffer *out);
MUST_USE struct error *blob_expand(struct bytes frame, struct buffer *out);
