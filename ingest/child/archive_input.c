#include "ingest/child/archive_input.h"

#include <archive.h>
#include <errno.h>

#include "base/alloc.h"

struct input {
	int fd;
	size_t piece_size;
	uint8_t piece[];
};

static la_int64_t checked(struct archive *reader, la_int64_t result)
{
	if (result >= 0)
		return result;
	archive_set_error(reader, errno, "%s", strerror(errno));
	return ARCHIVE_FATAL;
}

static la_ssize_t on_read(struct archive *reader, void *context, const void **piece)
{
	struct input *input = context;
	*piece = input->piece;
	return (la_ssize_t)checked(reader, TEMP_FAILURE_RETRY(read(input->fd, input->piece, input->piece_size)));
}

static la_int64_t on_seek(struct archive *reader, void *context, la_int64_t offset, int origin)
{
	const struct input *input = context;
	return checked(reader, lseek(input->fd, offset, origin));
}

static int on_close(struct archive *reader UNUSED, void *context)
{
	free(context);
	return ARCHIVE_OK;
}

bool archive_input_open(struct archive *reader, int fd, size_t piece_size)
{
	struct input *input = xmalloc(sizeof *input + piece_size);
	*input = (struct input){ .fd = fd, .piece_size = piece_size };
	archive_read_set_seek_callback(reader, on_seek);
	return archive_read_open(reader, input, NULL, on_read, on_close) == ARCHIVE_OK;
}
