#include "db/blobs.h"

#include <zstd.h>

#include "base/alloc.h"

struct bytes blob_shrink(ZSTD_CCtx *context, struct bytes plain, struct buffer *out)
{
	size_t room = ZSTD_compressBound(plain.size);
	out->size = 0;
	size_t size = ZSTD_compressCCtx(context, buffer_reserve(out, room), room, plain.data, plain.size, 1);
	allocated(ZSTD_isError(size) ? NULL : out); /* With that much room, only memory can run out. */
	out->size = size;
	return buffer_bytes(out);
}

struct error *blob_expand(struct bytes frame, struct buffer *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
	out->size = 0;
	if (size > INT32_MAX || ZSTD_decompress(buffer_reserve(out, size), size, frame.data, frame.size) != size)
		return error_new(ERR_SYSTEM, "a stored profile is damaged");
	out->size = size;
	return NULL;
}
