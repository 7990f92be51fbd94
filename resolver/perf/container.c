#include "resolver/perf/container.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/compression.h"
#include "base/file.h"

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	FEATURE_MAP_AT = 72,
	FEATURE_COUNT = 256,
	SECTION_SIZE = 16,
	LARGEST_SECTION = 512 << 20,
};

static const uint64_t MAGIC = 0x32454c4946524550; /* "PERFILE2" on a little-endian recorder. */

struct section {
	uint64_t offset, size;
};

struct input {
	int fd;
	uint64_t size;
	bool swap;
};

bool container_has_magic(struct bytes start)
{
	return start.size >= 8 && (load_u64(start.data, false) == MAGIC || load_u64(start.data, true) == MAGIC);
}

static struct section section_at(const uint8_t *at, bool swap)
{
	return (struct section){ .offset = load_u64(at, swap), .size = load_u64(at + 8, swap) };
}

static bool is_inside(const struct input *input, struct section section)
{
	return section.offset <= input->size && section.size <= input->size - section.offset;
}

/* Replaces the buffer's content. */
static struct error *read_section(const struct input *input, const char *what, struct section section,
				  struct buffer *buffer, struct cursor *out)
{
	if (!is_inside(input, section))
		return error_new(ERR_INPUT, "it is cut short: the file ends at byte %" PRIu64 ", before %s",
				 input->size, what);
	if (section.size > LARGEST_SECTION)
		return error_new(ERR_LIMIT, "%s is larger than the limit of %d bytes", what, LARGEST_SECTION);
	buffer->size = 0;
	TRY(file_read_range(input->fd, section.offset, (size_t)section.size, buffer));
	*out = (struct cursor){ .data = buffer->data, .size = buffer->size, .swap = input->swap };
	return NULL;
}

static struct error *read_attrs(const struct input *input, const uint8_t *header, struct events *events)
{
	AUTO_BUFFER attr_bytes = { 0 };
	AUTO_BUFFER id_bytes = { 0 };
	struct cursor attrs, ids;
	uint64_t entry_size = load_u64(header + 16, input->swap), all_ids = 0;
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
		return error_new(ERR_INPUT, "the header is damaged: it gives an event %" PRIu64 " bytes", entry_size);
	TRY(read_section(input, "the list of events", section_at(header + 24, input->swap), &attr_bytes, &attrs));
	while (cursor_left(&attrs)) {
		struct bytes entry;
		TRY(cursor_bytes(&attrs, "the list of events", entry_size, &entry));
		struct cursor attr = { .data = entry.data, .size = entry.size - SECTION_SIZE, .swap = input->swap };
		TRY(read_section(input, "an event's ids", section_at(attr.data + attr.size, input->swap), &id_bytes,
				 &ids));
		all_ids += ids.size;
		if (all_ids > input->size)
			return error_new(ERR_INPUT, "the header is damaged: the events' ids overlap");
		TRY(events_add(events, attr, ids));
	}
	return NULL;
}

/* The bitmap is an array of 32-bit or 64-bit words. The host name's bit is always set, so its position tells which. */
static bool has_feature(const uint8_t *map, bool swap, unsigned feature)
{
	bool is_wide = load_u64(map, swap) >> FEATURE_HOSTNAME & 1;
	if (is_wide || !(load_u32(map, swap) >> FEATURE_HOSTNAME & 1))
		return load_u64(map + feature / 64 * 8, swap) >> feature % 64 & 1;
	return load_u32(map + feature / 32 * 4, swap) >> feature % 32 & 1;
}

static struct error *read_features(const struct input *input, const uint8_t *map, uint64_t table_at,
				   struct container *container, struct events *events, struct header_features *features)
{
	AUTO_BUFFER table = { 0 };
	AUTO_BUFFER bytes = { 0 };
	/* The features follow their table, so one read has most of them. */
	TRY(file_read_range(input->fd, table_at, 2 * FEATURE_COUNT * SECTION_SIZE, &table));
	size_t used = 0;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!has_feature(map, input->swap, feature))
			continue;
		used += SECTION_SIZE;
		struct section section = { .offset = UINT64_MAX, .size = 0 };
		if (used <= table.size)
			section = section_at(table.data + used - SECTION_SIZE, input->swap);
		struct cursor body;
		if (!is_inside(input, section)) {
			container->incomplete = true;
		} else if (feature == FEATURE_SIMPLEPERF_INIT_MAP) {
			vector_push(&container->ranges, (struct record_range){ .fd = input->fd,
									       .start = section.offset,
									       .end = section.offset + section.size,
									       .swap = input->swap });
		} else if (section.size && header_feature_is_needed(feature)) {
			uint64_t into = section.offset - table_at;
			if (into < table.size && section.size <= table.size - into)
				body = (struct cursor){ .data = table.data + into,
							.size = (size_t)section.size,
							.swap = input->swap };
			else
				TRY(read_section(input, "a feature", section, &bytes, &body));
			TRY(header_features_read_section(features, events, feature, body));
		}
	}
	return NULL;
}

static struct error *read_header(struct input *input, struct container *container, struct events *events,
				 struct header_features *features)
{
	AUTO_BUFFER header = { 0 };
	TRY(file_read_range(input->fd, 0, FILE_HEADER_SIZE, &header));
	const struct compression *compression = compression_of(buffer_bytes(&header));
	if (compression)
		return error_new(ERR_INPUT, "it is still compressed: `%s -d` will decompress it, or say what is wrong",
				 compression->program);
	if (!container_has_magic(buffer_bytes(&header)))
		return error_new(ERR_INPUT, "not a recording: %s",
				 header.size ? "it does not start with PERFILE2" : "it is empty");
	input->swap = load_u64(header.data, false) != MAGIC;
	struct record_range data = {
		.fd = input->fd, .start = PIPE_HEADER_SIZE, .end = input->size, .swap = input->swap
	};
	data.is_pipe = header.size >= PIPE_HEADER_SIZE && load_u64(header.data + 8, input->swap) == PIPE_HEADER_SIZE;
	if (data.is_pipe) {
		vector_push(&container->ranges, data);
		return NULL;
	}
	if (header.size < FILE_HEADER_SIZE)
		return error_new(ERR_INPUT, "it is cut short: the file ends at byte %zu, inside the header",
				 header.size);
	TRY(read_attrs(input, header.data, events));

	struct section section = section_at(header.data + 40, input->swap);
	if (section.offset > input->size)
		return error_new(ERR_INPUT, "it is cut short: the file ends at byte %" PRIu64 ", before the records",
				 input->size);
	data.start = section.offset;
	data.unfinished = container->incomplete = section.size == 0 || !is_inside(input, section);
	if (!data.unfinished) {
		data.end = section.offset + section.size;
		TRY(read_features(input, header.data + FEATURE_MAP_AT, data.end, container, events, features));
	}
	vector_push(&container->ranges, data);
	return NULL;
}

/* A second pass may be needed, so what comes through a pipe goes to a nameless file first. */
static struct error *spool(int from, struct input *input)
{
	enum { STEP = 1 << 20 };
	AUTO_FREE char *path = path_join(getenv("TMPDIR") ?: P_tmpdir, "perfledger-XXXXXX");
	input->fd = mkostemp(path, O_CLOEXEC);
	if (input->fd < 0)
		return error_errno("creating %s", path);
	unlink(path);
	fcntl(from, F_SETPIPE_SZ, STEP);
	AUTO_FREE uint8_t *piece = xmalloc(STEP);
	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(from, piece, STEP))) != 0; input->size += (uint64_t)got) {
		if (got < 0)
			return error_errno("reading it");
		TRY(file_write_fd(input->fd, path, (struct bytes){ piece, (size_t)got }));
		if (!input->size && got >= 8 && !container_has_magic((struct bytes){ piece, (size_t)got }))
			break;
	}
	return NULL;
}

static struct error *open_input(const char *path, struct input *input)
{
	bool is_stdin = text_equal(path, "-");
	struct stat status;
	if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
		return error_errno("opening it");
	if (is_stdin && isatty(STDIN_FILENO))
		return error_new(ERR_INPUT, "it is a terminal: pipe `perf record -o -` into it");
	if (!is_stdin && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))
		return error_new(ERR_INPUT, "not a recording: it is neither a file nor a pipe");
	AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno("opening it");
	if (!S_ISREG(status.st_mode))
		return spool(fd, input);
	*input = (struct input){ .fd = take_fd(&fd), .size = (uint64_t)status.st_size };
	return NULL;
}

static struct error *add_parts(const char *folder, bool swap, struct container *container)
{
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *path = xasprintf("%s/data.%u", folder, number);
		if (access(path, F_OK) != 0)
			return NULL;
		struct record_range part = { .swap = swap, .unfinished = container->incomplete };
		TRY(file_open_regular(path, &part.fd, &part.end));
		vector_push(&container->files, part.fd);
		vector_push(&container->ranges, part);
	}
}

struct error *container_open(const char *path, struct container *out, struct events *events,
			     struct header_features *features)
{
	bool is_folder = file_is_folder(path);
	AUTO_FREE char *main_file = is_folder ? path_join(path, "data") : xstrdup(path);
	if (is_folder && !file_is_regular(main_file))
		return error_new(ERR_INPUT, "not a recording: it is a folder without a file named data");
	struct input input = { .fd = -1 };
	struct error *err = open_input(main_file, &input);
	if (input.fd >= 0)
		vector_push(&out->files, input.fd);
	TRY(err);
	TRY(read_header(&input, out, events, features));
	AUTO_FREE char *folder = is_folder ? xstrdup(path) : path_folder(path);
	if (is_folder || features->has_parts)
		TRY(add_parts(folder, input.swap, out));
	if (features->has_parts && out->files.count == 1)
		return error_new(ERR_INPUT,
				 "its samples are in files named data.0, data.1 and so on, which are missing");
	return NULL;
}

void container_clear(struct container *container)
{
	vector_for_each(fd, &container->files)
		close(*fd);
	vector_clear(&container->files);
	vector_clear(&container->ranges);
}
