#include "ingest/child/decompress.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/packing.h"
#include "ingest/child/archive_input.h"
#include "ingest/child/unpack.h"
#include "resolver/symbols/finder.h"

enum { PIECE = 256 * 1024, HEARTBEAT_BYTES = 16 << 20 };
enum { MESSAGE_TASK = 1, MESSAGE_HEARTBEAT, MESSAGE_RESULT, MESSAGE_FAILURE };

struct decompressor {
	struct child *child; /* Started when it is needed. */
	uint64_t archive_bytes, read, written;
};

struct stream {
	struct archive *reader;
	int fd;
};

static void stream_clear(struct stream *stream)
{
	archive_read_free(stream->reader);
	auto_close(&stream->fd);
}

static struct error *read_error(const struct stream *stream)
{
	return error_new(ERR_INPUT, "it cannot be decompressed (%s)",
			 archive_error_string(stream->reader) ?: "cut short");
}

/* Appends up to `size` bytes, and fewer only at the end. */
static struct error *stream_read(struct stream *stream, size_t size, struct buffer *out)
{
	for (size_t end = out->size + size; out->size < end;) {
		la_ssize_t got =
			archive_read_data(stream->reader, buffer_reserve(out, end - out->size), end - out->size);
		if (got <= 0)
			return got ? read_error(stream) : NULL;
		out->size += (size_t)got;
	}
	return NULL;
}

static struct error *write_rest(struct child *parent, struct stream *stream, int fd, uint64_t allowance)
{
	AUTO_BUFFER piece = { 0 };
	for (uint64_t written = 0;; piece.size = 0) {
		TRY(stream_read(stream, PIECE, &piece));
		written += piece.size;
		if (written > allowance)
			return error_new(
				ERR_LIMIT,
				"decompressed, it is past the limit of %d times the compressed size beyond the first %d MiB, or of %llu GiB",
				MOST_EXPANSION, FREELY_UNPACKED_BYTES >> 20, MOST_UNPACKED_BYTES >> 30);
		TRY(file_write_fd(fd, "it decompressed", buffer_bytes(&piece)));
		if (piece.size < PIECE)
			return NULL;
		if (written % HEARTBEAT_BYTES == 0)
			child_send(parent, MESSAGE_HEARTBEAT, (struct bytes){ 0 });
	}
}

/*
 * libarchive does not check gzip's CRC, so a damaged byte could pass as another number. The trailer covers the last
 * member, which is nearly always the only one, and gives its size modulo 4 GiB.
 */
static struct error *check_gzip_trailer(int packed, int plain)
{
	enum { TRAILER_BYTES = 8 };
	AUTO_BUFFER bytes = { 0 };
	uint64_t end = (uint64_t)lseek(plain, 0, SEEK_END);
	TRY(file_read_range(packed, (uint64_t)lseek(packed, -TRAILER_BYTES, SEEK_END), TRAILER_BYTES, &bytes));
	if (end > UINT32_MAX || bytes.size < TRAILER_BYTES)
		return NULL;
	bool swap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	uint32_t wanted = load_u32(bytes.data, swap), size = load_u32(bytes.data + 4, swap);
	uLong sum = 0;
	for (uint64_t at = end - MIN(size, end); at < end; at += PIECE) {
		bytes.size = 0;
		TRY(file_read_range(plain, at, PIECE, &bytes));
		sum = crc32_z(sum, bytes.data, bytes.size);
	}
	return size <= end && sum == wanted ? NULL : error_new(ERR_INPUT, "it is damaged: its checksum is wrong");
}

/* Without `to`, the start of the content goes to *head. */
static struct error *do_task(struct child *parent, const char *path, const char *to, uint64_t allowance,
			     struct buffer *head)
{
	__attribute__((cleanup(stream_clear))) struct stream stream = { .reader = unpack_reader_new(), .fd = -1 };
	struct archive_entry *entry;
	archive_read_support_format_raw(stream.reader);
	archive_read_support_format_empty(stream.reader);
	TRY(file_open_regular(path, &stream.fd, NULL));
	if (!archive_input_open(stream.reader, stream.fd, DECOMPRESSED_HEAD_BYTES))
		return read_error(&stream);
	int status = archive_read_next_header(stream.reader, &entry);
	/* libarchive passes data through unchanged if no filter recognises it, so that must be refused here. */
	if (status < ARCHIVE_WARN || archive_filter_code(stream.reader, 0) == ARCHIVE_FILTER_NONE)
		return read_error(&stream);
	bool is_empty = status == ARCHIVE_EOF;
	if (!to)
		return is_empty ? NULL : stream_read(&stream, DECOMPRESSED_HEAD_BYTES, head);
	AUTO_CLOSE int fd = open(to, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_errno("creating %s", to);
	if (!is_empty)
		TRY(write_rest(parent, &stream, fd, allowance));
	/* libarchive counts the file itself as one filter. */
	bool is_gzip = archive_filter_count(stream.reader) == 2 &&
		       archive_filter_code(stream.reader, 0) == ARCHIVE_FILTER_GZIP;
	return is_gzip ? check_gzip_trailer(stream.fd, fd) : NULL;
}

static struct error *serve_in_child(struct child *parent)
{
	AUTO_BUFFER task = { 0 };
	for (uint32_t type;;) {
		AUTO_BUFFER answer = { 0 };
		TRY(child_receive(parent, &type, &task));
		struct unpacker in = { .cursor = cursor_over(buffer_bytes(&task)) };
		const char *path = unpack_text(&in), *to = unpack_optional_text(&in);
		uint64_t allowance = unpack_number(&in);
		TRY(unpack_finish(&in, "the task"));
		SCOPED(error) err = do_task(parent, path, to, allowance, &answer);
		if (err) {
			answer.size = 0;
			child_pack_error(err, &answer);
		}
		child_send(parent, err ? MESSAGE_FAILURE : MESSAGE_RESULT, buffer_bytes(&answer));
	}
}

static struct error *run_in_child(struct decompressor *decompressor, const char *path, const char *to,
				  struct buffer *answer)
{
	AUTO_BUFFER task = { 0 };
	uint64_t allowance = unpack_allowance(decompressor->archive_bytes ?: decompressor->read);
	pack_text(&task, path);
	pack_text(&task, to);
	buffer_add_varint(&task, allowance - MIN(allowance, decompressor->written));
	if (!decompressor->child)
		TRY(child_start(serve_in_child, UNPACKER_LIMITS, &decompressor->child));
	child_send(decompressor->child, MESSAGE_TASK, buffer_bytes(&task));
	uint32_t type = MESSAGE_HEARTBEAT;
	while (type == MESSAGE_HEARTBEAT) {
		struct error *err = child_receive(decompressor->child, &type, answer);
		if (err) {
			child_free(TAKE(decompressor->child));
			return err;
		}
	}
	return type == MESSAGE_RESULT ? NULL : child_unpack_error(buffer_bytes(answer));
}

struct decompressor *decompressor_new(uint64_t archive_bytes)
{
	struct decompressor *decompressor = NEW(struct decompressor);
	decompressor->archive_bytes = archive_bytes;
	return decompressor;
}

void decompressor_free(struct decompressor *decompressor)
{
	if (decompressor)
		child_free(decompressor->child);
	free(decompressor);
}

struct error *decompress_head(struct decompressor *decompressor, const char *path, struct buffer *head)
{
	return run_in_child(decompressor, path, NULL, head);
}

struct error *link_original_folder(const char *path, const char *to)
{
	AUTO_FREE char *named = path_folder(path);
	AUTO_FREE char *original = realpath(named, NULL);
	AUTO_FREE char *folder = path_folder(to);
	AUTO_FREE char *link = path_join(folder, ORIGINAL_FOLDER_LINK);
	if (!original)
		return error_errno("%s", named);
	TRY(folder_create(folder, 0700));
	return symlink(original, link) == 0 || errno == EEXIST ? NULL : error_errno("creating %s", link);
}

struct error *decompress_file(struct decompressor *decompressor, const char *path, const char *to)
{
	AUTO_BUFFER answer = { 0 };
	struct stat packed, unpacked;
	if (stat(path, &packed) != 0)
		return error_errno("%s", path);
	decompressor->read += (uint64_t)packed.st_size;
	TRY(link_original_folder(path, to));
	struct error *err = run_in_child(decompressor, path, to, &answer);
	if (stat(to, &unpacked) == 0)
		decompressor->written += (uint64_t)unpacked.st_size;
	/* The times are kept, since the finder uses a recording's time to tell whether it is of the running kernel. */
	utimensat(AT_FDCWD, to, (struct timespec[]){ packed.st_atim, packed.st_mtim }, 0);
	return err;
}
