#include "store/stored_file.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "base/process/interrupt.h"
#include "base/process/parallel.h"

enum {
	/*
	 * Recordings shrink to 7-20% of their size. Level 3 saves one more point and takes up to 1.7 times as long,
	 * level -5 leaves more than 25%, and longer frames save nothing.
	 */
	LEVEL = 1,
	FRAME_BYTES = 512 << 10,
	FRAMES_AT_ONCE = 32,
	/*
	 * A reader stops at this many times the file's size, plus one frame. The writer pads frames to stay below it.
	 */
	MOST_EXPANSION = 256,
	/* 8 MiB, which is enough for a file that somebody made with the zstd program. */
	MOST_WINDOW_LOG = 23,
	READ_BYTES = 256 << 10,
};

/* All numbers are little-endian. */
struct skippable_header {
	uint32_t magic, size;
};

struct trailer {
	struct skippable_header header;
	uint32_t crc;
};

static struct skippable_header skippable_header(size_t size)
{
	return (struct skippable_header){ .magic = htole32(ZSTD_MAGIC_SKIPPABLE_START),
					  .size = htole32((uint32_t)size) };
}

static uLong crc_of_name(const struct sha256 *hash)
{
	return crc32_z(0, (const Bytef *)hash->text, SHA256_DIGITS);
}

static struct trailer trailer_of(uLong crc)
{
	return (struct trailer){ .header = skippable_header(sizeof(uint32_t)), .crc = htole32((uint32_t)crc) };
}

struct compressor {
	ZSTD_CCtx *zstd;
	struct buffer input;
};

struct frame {
	struct buffer bytes;
	uLong crc;
	bool is_last;
};

struct stored_file_writer {
	struct plain_content plain;
	uint64_t frames_written;
	struct frame frames[FRAMES_AT_ONCE]; /* The next ones to write. */
	struct compressor *compressors;	     /* One for each thread. */
	size_t thread_count;
};

struct stored_file_writer *stored_file_writer_new(void)
{
	struct stored_file_writer *writer = NEW(struct stored_file_writer);
	writer->thread_count = parallel_width();
	writer->compressors = xcalloc(writer->thread_count, sizeof *writer->compressors);
	return writer;
}

void stored_file_writer_free(struct stored_file_writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < FRAMES_AT_ONCE; i++)
		buffer_clear(&writer->frames[i].bytes);
	for (size_t i = 0; i < writer->thread_count; i++) {
		ZSTD_freeCCtx(writer->compressors[i].zstd);
		buffer_clear(&writer->compressors[i].input);
	}
	free(writer->compressors);
	free(writer);
}

static void pad_frame(struct buffer *frame)
{
	if (frame->size >= FRAME_BYTES / MOST_EXPANSION)
		return;
	size_t size = FRAME_BYTES / MOST_EXPANSION - frame->size;
	struct skippable_header header = skippable_header(size);
	buffer_add(frame, &header, sizeof header);
	memset(buffer_reserve(frame, size), 0, size);
	frame->size += size;
}

static struct error *read_frame(struct plain_content plain, uint64_t start, struct buffer *room, struct bytes *out)
{
	if (plain.fd < 0) {
		size_t at = (size_t)MIN(start, plain.bytes.size);
		*out = (struct bytes){ plain.bytes.data + at, MIN(plain.bytes.size - at, (size_t)FRAME_BYTES) };
		return NULL;
	}
	room->size = 0;
	TRY(file_read_range(plain.fd, start, FRAME_BYTES, room));
	*out = buffer_bytes(room);
	return NULL;
}

static struct error *compress_frame(void *context, size_t index)
{
	struct stored_file_writer *writer = context;
	struct compressor *compressor = &writer->compressors[parallel_thread_number()];
	struct bytes input = { 0 };
	struct frame *frame = &writer->frames[index];
	frame->bytes.size = 0;
	TRY(read_frame(writer->plain, (writer->frames_written + index) * FRAME_BYTES, &compressor->input, &input));
	frame->is_last = input.size < FRAME_BYTES;

	compressor->zstd = compressor->zstd ?: allocated(ZSTD_createCCtx());
	size_t room = ZSTD_compressBound(input.size);
	size_t size = ZSTD_compressCCtx(compressor->zstd, buffer_reserve(&frame->bytes, room), room, input.data,
					input.size, LEVEL);
	if (ZSTD_isError(size))
		return error_new(ERR_SYSTEM, "compressing: %s", ZSTD_getErrorName(size));
	frame->bytes.size = size;
	if (!frame->is_last)
		pad_frame(&frame->bytes);
	frame->crc = crc32_z(0, frame->bytes.data, frame->bytes.size);
	return NULL;
}

struct error *stored_file_write(struct stored_file_writer *writer, struct plain_content plain,
				const struct sha256 *hash, const char *to, bool starts_sync)
{
	struct stat status = { .st_size = (off_t)plain.bytes.size };
	if (plain.fd >= 0 && fstat(plain.fd, &status) != 0)
		return error_errno("finding the file's size");
	AUTO_CLOSE int fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_errno("creating %s", to);
	size_t at_once = (size_t)MIN(status.st_size / FRAME_BYTES + 1, FRAMES_AT_ONCE);
	writer->plain = plain;
	writer->frames_written = 0;

	uLong crc = crc_of_name(hash);
	for (bool is_done = false; !is_done; writer->frames_written += at_once) {
		TRY(interrupt_check());
		TRY(parallel_try(at_once, compress_frame, writer));
		for (struct frame *frame = writer->frames; !is_done && frame < writer->frames + at_once; frame++) {
			crc = crc32_combine(crc, frame->crc, (z_off_t)frame->bytes.size);
			is_done = frame->is_last;
			if (is_done) {
				struct trailer trailer = trailer_of(crc);
				buffer_add(&frame->bytes, &trailer, sizeof trailer);
			}
			TRY(file_write_fd(fd, to, buffer_bytes(&frame->bytes)));
		}
		if (starts_sync)
			sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	}
	return NULL;
}

struct reader {
	ZSTD_DCtx *zstd; /* NULL for a plain file. */
	struct hasher *hasher;
	struct buffer input, output;
	int plain;
	uint64_t allowance; /* How many more bytes it may expand to. */
	bool is_inside_frame, is_damaged;
};

static void reader_clear(struct reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	hasher_free(reader->hasher);
	buffer_clear(&reader->input);
	buffer_clear(&reader->output);
}

static struct error *take_content(struct reader *reader, struct bytes content)
{
	hasher_add(reader->hasher, content);
	return reader->plain < 0 ? NULL : file_write_fd(reader->plain, "a stored file's content", content);
}

static struct error *expand_input(struct reader *reader)
{
	ZSTD_inBuffer input = { .src = reader->input.data, .size = reader->input.size };
	ZSTD_outBuffer output = { .dst = buffer_reserve(&reader->output, FRAME_BYTES), .size = FRAME_BYTES };
	/* libzstd may hold back more output after it has filled the buffer. */
	while (input.pos < input.size || (reader->is_inside_frame && output.pos == output.size)) {
		output.pos = 0;
		size_t status = ZSTD_decompressStream(reader->zstd, &output, &input);
		reader->is_damaged = ZSTD_isError(status) || output.pos > reader->allowance;
		if (reader->is_damaged)
			return NULL;
		reader->is_inside_frame = status != 0;
		reader->allowance -= output.pos;
		TRY(take_content(reader, (struct bytes){ .data = output.dst, .size = output.pos }));
	}
	return NULL;
}

/* Replaces *out. False if the disk cannot give the bytes back. */
static bool read_piece(int fd, uint64_t start, size_t size, struct buffer *out)
{
	out->size = 0;
	SCOPED(error) unreadable = file_read_range(fd, start, size, out);
	return !unreadable;
}

static uint64_t size_of(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

struct error *stored_file_read(int fd, enum layout layout, const struct sha256 *hash, int plain, bool *intact)
{
	uint64_t size = size_of(fd);
	__attribute__((cleanup(reader_clear))) struct reader reader = {
		.hasher = hasher_new(), .plain = plain, .allowance = size * MOST_EXPANSION + FRAME_BYTES
	};
	if (layout == LAYOUT_COMPRESSED) {
		reader.zstd = allocated(ZSTD_createDCtx());
		ZSTD_DCtx_setParameter(reader.zstd, ZSTD_d_windowLogMax, MOST_WINDOW_LOG);
	}
	for (uint64_t at = 0; at < size && !reader.is_damaged; at += READ_BYTES) {
		TRY(interrupt_check());
		reader.is_damaged = !read_piece(fd, at, (size_t)MIN(size - at, READ_BYTES), &reader.input);
		if (!reader.is_damaged)
			TRY(reader.zstd ? expand_input(&reader) : take_content(&reader, buffer_bytes(&reader.input)));
	}
	*intact = !reader.is_damaged && !reader.is_inside_frame &&
		  strcmp(hasher_finish(reader.hasher).text, hash->text) == 0;
	return NULL;
}

static struct error *check_crc(int fd, const struct sha256 *hash, bool *is_right)
{
	AUTO_BUFFER piece = { 0 };
	uint64_t end = MAX(size_of(fd), sizeof(struct trailer)) - sizeof(struct trailer);
	uLong crc = crc_of_name(hash);
	*is_right = false;
	for (uint64_t at = 0; at < end; at += READ_BYTES) {
		TRY(interrupt_check());
		if (!read_piece(fd, at, (size_t)MIN(end - at, READ_BYTES), &piece))
			return NULL;
		crc = crc32_z(crc, piece.data, piece.size);
	}
	struct trailer wanted = trailer_of(crc);
	*is_right = read_piece(fd, end, sizeof wanted, &piece) && piece.size == sizeof wanted &&
		    memcmp(piece.data, &wanted, sizeof wanted) == 0;
	return NULL;
}

struct error *stored_file_check(int fd, enum layout layout, const struct sha256 *hash, bool *intact)
{
	*intact = false;
	if (layout == LAYOUT_COMPRESSED)
		TRY(check_crc(fd, hash, intact));
	return *intact ? NULL : stored_file_read(fd, layout, hash, -1, intact);
}
