#include "db/frames.h"

#include <stdatomic.h>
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

/* Making a context takes far longer than expanding a small frame, above all in a virtual machine, so one is kept. */
static _Atomic(ZSTD_DCtx *) spare_context;

static bool expand_to(struct bytes frame, uint8_t *plain, size_t size)
{
	ZSTD_DCtx *context = atomic_exchange(&spare_context, NULL) ?: allocated(ZSTD_createDCtx());
	bool is_whole = ZSTD_decompressDCtx(context, plain, size, frame.data, frame.size) == size;
	ZSTD_freeDCtx(atomic_exchange(&spare_context, context));
	return is_whole;
}

struct error *frame_expand(struct bytes frame, struct buffer *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
	out->size = 0;
	if (size > INT32_MAX || !expand_to(frame, buffer_reserve(out, size), size))
		return error_new(ERR_SYSTEM, "a compressed value in the database is damaged");
	out->size = size;
	return NULL;
}
