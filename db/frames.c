#include "db/frames.h"

#include <zstd.h>

#include "base/alloc.h"

struct bytes frame_compress(struct frame_compressor *compressor, struct bytes plain)
{
	struct buffer *frame = &compressor->frame;
	size_t room = ZSTD_compressBound(plain.size);
	compressor->context = compressor->context ?: allocated(ZSTD_createCCtx());
	frame->size = 0;
	size_t size =
		ZSTD_compressCCtx(compressor->context, buffer_reserve(frame, room), room, plain.data, plain.size, 1);
	allocated(ZSTD_isError(size) ? NULL : frame); /* With that much room, only memory can run out. */
	frame->size = size;
	return buffer_bytes(frame);
}

void frame_compressor_clear(struct frame_compressor *compressor)
{
	ZSTD_freeCCtx(TAKE(compressor->context));
	buffer_clear(&compressor->frame);
}

struct error *frame_expand(struct bytes frame, struct buffer *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
	out->size = 0;
	if (size > INT32_MAX || ZSTD_decompress(buffer_reserve(out, size), size, frame.data, frame.size) != size)
		return error_new(ERR_SYSTEM, "a compressed value in the database is damaged");
	out->size = size;
	return NULL;
}
