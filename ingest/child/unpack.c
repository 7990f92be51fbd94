#include "ingest/child/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process/child.h"
#include "base/text.h"
#include "base/vector.h"
#include "ingest/child/archive_input.h"

enum { PIECE = 256 * 1024, PROGRESS_BYTES = 16 << 20, BYTES_PER_ENTRY = 4096 };
enum { MESSAGE_PATHS = 1, MESSAGE_PROGRESS, MESSAGE_DOT_PREFIX, MESSAGE_LEFT_OUT };

struct extractor {
	struct archive *reader;
	const char *folder;
	uint64_t allowance, unpacked, entries;
	struct child *parent;
	uint64_t work, next_report;
	struct arena arena;
	/* Symbolic links are made last, so that no file is written through one. Both paths are clean. */
	VECTOR(struct link { const char *name, *target; }) links;
	bool has_name_without_dot;
	uint8_t *piece;
};

static void extractor_clear(struct extractor *ex)
{
	archive_read_free(ex->reader);
	arena_clear(&ex->arena);
	vector_clear(&ex->links);
	free(ex->piece);
}

bool is_archive(struct bytes head)
{
	static const struct {
		size_t at, size;
		const char *magic;
	} magics[] = {
		{ .at = 0, .size = 4, .magic = "PK\3\4" },
		{ .at = 0, .size = 4, .magic = "PK\5\6" },
		{ .at = 257, .size = 6, .magic = "ustar" },
		{ .at = 257, .size = 8, .magic = "ustar  " },
	};
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (head.size >= magics[i].at + magics[i].size &&
		    memcmp(head.data + magics[i].at, magics[i].magic, magics[i].size) == 0)
			return true;
	return false;
}

struct archive *unpack_reader_new(void)
{
	struct archive *reader = allocated(archive_read_new());
	/* These are built into libarchive. For other compressions it would start programs. */
	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	return reader;
}

static struct error *archive_error(const struct extractor *ex)
{
	const char *text = archive_error_string(ex->reader);
	return error_new(ERR_INPUT, "not a whole tar or zip archive (%s)", text ? text : "damaged");
}

/* Appends the components of `path` to a clean path, which has no "." or ".." and no leading slash. */
static struct error *append_components(struct buffer *clean, const char *path, bool allows_dot_dot)
{
	size_t depth = 0;
	if (*path == '/')
		return error_new(ERR_INPUT, "leaves its folder");
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && text_after(path, "..")) {
			if (!allows_dot_dot || !clean->size)
				return error_new(ERR_INPUT, "leaves its folder");
			const uint8_t *slash = memrchr(clean->data, '/', clean->size);
			clean->size = slash ? (size_t)(slash - clean->data) : 0;
		} else if (length > 1 || (length == 1 && *path != '.')) {
			if (++depth > MOST_FOLDER_DEPTH || length > NAME_MAX || clean->size > PATH_MAX / 2)
				return error_new(ERR_LIMIT, "has too long a name, or is more than %d folders deep",
						 MOST_FOLDER_DEPTH);
			buffer_printf(clean, "%s%.*s", clean->size ? "/" : "", (int)length, path);
		}
	}
	return NULL;
}

static struct error *count_unpacked(struct extractor *ex, uint64_t bytes)
{
	if (bytes > ex->allowance - ex->unpacked)
		return error_new(ERR_LIMIT, "takes the archive past its limit of %" PRIu64 " MiB unpacked",
				 ex->allowance >> 20);
	ex->unpacked += bytes;
	return NULL;
}

static void report_progress(struct extractor *ex, uint64_t bytes)
{
	ex->work += bytes;
	if (ex->work >= ex->next_report) {
		ex->next_report = ex->work + PROGRESS_BYTES;
		child_send(ex->parent, MESSAGE_PROGRESS,
			   (struct bytes){ (const uint8_t *)&ex->unpacked, sizeof ex->unpacked });
	}
}

/* Failing to create an entry means that another is in its way, unless the disk is at fault. */
static struct error *as_clash(struct error *cause)
{
	SCOPED(error) err = cause;
	return !err || error_is(err, ERR_TRANSIENT) ? TAKE(err) : error_new(ERR_INPUT, "clashes with another entry");
}

static struct error *create_parent(const char *path)
{
	AUTO_FREE char *parent = path_folder(path);
	return as_clash(folder_create(parent, 0700));
}

static struct error *write_file(struct extractor *ex, struct archive_entry *entry, const char *path)
{
	/* The declared size is counted first, so that a file past the limit is refused before any of it is written. */
	uint64_t declared = (uint64_t)MAX(archive_entry_size(entry), 0);
	TRY(count_unpacked(ex, declared));
	TRY(create_parent(path));
	/* As with tar, the later of two entries counts. The earlier may have a hard link, which keeps its content. */
	unlink(path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return as_clash(error_errno("creating it"));
	for (;;) {
		la_ssize_t got = archive_read_data(ex->reader, ex->piece, PIECE);
		if (got <= 0)
			return got ? archive_error(ex) : NULL;
		uint64_t covered = MIN(declared, (uint64_t)got);
		declared -= covered;
		TRY(count_unpacked(ex, (uint64_t)got - covered));
		TRY(file_write_fd(fd, "it", (struct bytes){ ex->piece, (size_t)got }));
		report_progress(ex, (uint64_t)got);
	}
}

static void leave_out(struct extractor *ex, const char *name)
{
	child_send(ex->parent, MESSAGE_LEFT_OUT, bytes_of_text(name));
}

static struct error *write_hard_link(struct extractor *ex, const char *name, const char *target, const char *path)
{
	AUTO_BUFFER clean = { 0 };
	SCOPED(error) leads_out = append_components(&clean, target, false);
	AUTO_FREE char *original = path_join(ex->folder, buffer_text(&clean));
	if (leads_out || !file_is_regular(original)) {
		leave_out(ex, name);
		return NULL;
	}
	if (text_equal(original, path))
		return NULL;
	TRY(create_parent(path));
	unlink(path);
	return link(original, path) == 0 ? NULL : as_clash(error_errno("linking it"));
}

static void note_link(struct extractor *ex, const char *name, const char *target)
{
	AUTO_BUFFER clean = { 0 };
	const char *slash = strrchr(name, '/');
	buffer_add(&clean, name, slash ? (size_t)(slash - name) : 0);
	SCOPED(error) leads_out = append_components(&clean, target, true);
	if (leads_out)
		leave_out(ex, name);
	else
		vector_push(&ex->links, (struct link){ .name = arena_text(&ex->arena, name),
						       .target = arena_text(&ex->arena, buffer_text(&clean)) });
}

/* Each link's target is a clean path inside the folder, so no chain of links can lead out of it. */
static struct error *write_links(struct extractor *ex)
{
	vector_for_each(link, &ex->links) {
		AUTO_FREE char *path = path_join(ex->folder, link->name);
		AUTO_FREE char *target = path_join(ex->folder, link->target);
		struct error *err = create_parent(path);
		if (!err && symlink(target, path) != 0)
			err = as_clash(error_errno("linking it"));
		TRY(error_wrap(err, "entry %s", link->name));
		report_progress(ex, BYTES_PER_ENTRY);
	}
	return NULL;
}

/* A zip's names are in code page 437 unless they are UTF-8, and some Windows programs put \ where / belongs. */
static void decode_name(const struct extractor *ex, const char *given, struct buffer *out)
{
	bool is_zip = (archive_format(ex->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
	if (!is_zip || text_is_utf8(given) || !text_convert("CP437", bytes_of_text(given), out))
		buffer_add_text(out, given);
	if (!is_zip)
		return;
	for (size_t i = 0; i < out->size; i++)
		out->data[i] = out->data[i] == '\\' ? '/' : out->data[i];
}

static struct error *write_entry(struct extractor *ex, struct archive_entry *entry, const char *given)
{
	AUTO_BUFFER clean = { 0 };
	TRY(append_components(&clean, given, false));
	const char *name = buffer_text(&clean);
	ex->has_name_without_dot |= !text_after(given, "./") && !text_equal(given, ".");
	report_progress(ex, BYTES_PER_ENTRY);
	AUTO_FREE char *path = path_join(ex->folder, name);
	if (archive_entry_hardlink(entry))
		return write_hard_link(ex, name, archive_entry_hardlink(entry), path);
	switch (text_ends_with(given, "/") ? AE_IFDIR : archive_entry_filetype(entry)) {
	case AE_IFREG:
		return write_file(ex, entry, path);
	case AE_IFDIR:
		return count_unpacked(ex, (uint64_t)MAX(archive_entry_size(entry), 0));
	case AE_IFLNK:
		note_link(ex, name, archive_entry_symlink(entry) ?: "");
		return NULL;
	default:
		leave_out(ex, name);
		return NULL;
	}
}

static struct error *write_entries(struct extractor *ex)
{
	struct archive_entry *entry;
	for (int status; (status = archive_read_next_header(ex->reader, &entry)) != ARCHIVE_EOF;) {
		const char *name = status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
		if (!name)
			return archive_error(ex);
		if (++ex->entries > MOST_ARCHIVE_ENTRIES)
			return error_new(ERR_LIMIT, "more than the limit of %d entries", MOST_ARCHIVE_ENTRIES);
		AUTO_BUFFER decoded = { 0 };
		decode_name(ex, name, &decoded);
		name = buffer_text(&decoded);
		TRY(error_wrap(write_entry(ex, entry, name), "entry %.300s", name));
	}
	return write_links(ex);
}

static struct error *read_archive(struct extractor *ex, int fd)
{
	archive_read_support_format_tar(ex->reader);
	archive_read_support_format_zip(ex->reader);
	/* In the C locale, libarchive cannot give a name that is not ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	struct error *err = archive_input_open(ex->reader, fd, PIECE) ? write_entries(ex) : archive_error(ex);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return err;
}

static struct error *unpack_in_child(struct child *parent)
{
	AUTO_BUFFER paths = { 0 };
	AUTO_CLOSE int fd = -1;
	uint32_t type;
	uint64_t size;
	TRY(child_receive(parent, &type, &paths));
	const char *path = buffer_text(&paths), *folder = path + strlen(path) + 1;
	TRY(file_open_regular(path, &fd, &size));
	if (size > MOST_ARCHIVE_BYTES)
		return error_new(ERR_LIMIT, "larger than the limit of %llu GiB", MOST_ARCHIVE_BYTES >> 30);
	TRY(folder_create(folder, 0700));
	__attribute__((cleanup(extractor_clear))) struct extractor ex = {
		.reader = unpack_reader_new(),
		.folder = folder,
		.allowance = unpack_allowance(size),
		.parent = parent,
		.piece = xmalloc(PIECE),
	};
	TRY(read_archive(&ex, fd));
	if (!ex.has_name_without_dot)
		child_send(parent, MESSAGE_DOT_PREFIX, (struct bytes){ 0 });
	return NULL;
}

struct error *unpack_files(const char *path, const char *folder, struct unpacked *out)
{
	SCOPED(child) child = NULL;
	AUTO_BUFFER message = { 0 };
	buffer_add(&message, path, strlen(path) + 1);
	buffer_add_text(&message, folder);
	TRY(child_start(unpack_in_child, UNPACKER_LIMITS, &child));
	child_send(child, MESSAGE_PATHS, buffer_bytes(&message));
	for (uint32_t type = MESSAGE_PROGRESS; type != CHILD_DONE;) {
		TRY(child_receive(child, &type, &message));
		if (type == MESSAGE_PROGRESS && message.size == sizeof(uint64_t))
			log_progress("unpacked %" PRIu64 " MB", load_u64(message.data, false) >> 20);
		if (type == MESSAGE_LEFT_OUT)
			names_add(&out->left_out, buffer_text(&message));
		out->has_dot_prefix |= type == MESSAGE_DOT_PREFIX;
	}
	return NULL;
}
