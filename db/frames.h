/* frames.h: the zstd frames in which hits, stacks, code, manifests and search lists are stored. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Keeps its memory from one frame to the next. A zeroed one is ready. */
struct frame_compressor {
	struct ZSTD_CCtx_s *context;
	struct buffer frame;
};

/* The frame lasts until the next call. */
struct bytes frame_compress(struct frame_compressor *compressor, struct bytes plain);
void frame_compressor_clear(struct frame_compressor *compressor);
#define AUTO_COMPRESSOR __attribute__((cleanup(frame_compressor_clear))) struct frame_compressor

/* Replaces the content of `out`. */
MUST_USE struct error *frame_expand(struct bytes frame, struct buffer *out);
