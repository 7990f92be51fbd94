/* blobs.h: the zstd frames in which hits, stacks, code, manifests and search lists are stored. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Keeps its memory from one blob to the next. A zeroed one is ready. */
struct compressor {
	struct ZSTD_CCtx_s *context;
	struct buffer frame;
};

/* The frame lasts until the next call. */
struct bytes blob_compress(struct compressor *compressor, struct bytes plain);
void compressor_clear(struct compressor *compressor);
#define AUTO_COMPRESSOR __attribute__((cleanup(compressor_clear))) struct compressor

/* Replaces the content of `out`. */
MUST_USE struct error *blob_expand(struct bytes frame, struct buffer *out);
