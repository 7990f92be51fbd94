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

enum { PIECE = 256 * 1024, PULSE_BYTES = 16 << 20, BYTES_PER_ENTRY = 4096 };
enum { MESSAGE_PATHS = 1, MESSAGE_PROGRESS, MESSAGE_DOTTED, MESSAGE_LEFT_OUT };

struct unpacking {
	struct archive *reader;
	const char *folder;
	uint64_t allowance, unpacked, entries;
	struct child *parent;
	uint64_t work, next_pulse;
	struct arena arena;
	/* Made last, so that nothing is written through one. Both paths are clean. */
	VECTOR(struct link { const char *name, *target; }) links;
	bool has_undotted;
	uint8_t *piece;
};

static void unpacking_clear(struct unpacking *u)
{
	archive_read_free(u->reader);
	arena_clear(&u->arena);
	vector_clear(&u->links);
	free(u->piece);
}

bool is_archive(struct bytes head)
{
	static const struct {
		size_t at, size;
		const char *magic;
	} signs[] = { { 0, 4, "PK\3\4" }, { 0, 4, "PK\5\6" }, { 257, 6, "ustar" }, { 257, 8, "ustar  " } };
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (head.size >= signs[i].at + signs[i].size &&
		    memcmp(head.data + signs[i].at, signs[i].magic, signs[i].size) == 0)
			return true;
	return false;
}

struct archive *unpack_reader_new(void)
{
	struct archive *reader = allocated(archive_read_new());
	/* Only what the library does by itself: for other compressions it would start programs. */
	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	return reader;
}

static struct error *damage(const struct unpacking *u)
{
	const char *text = archive_error_string(u->reader);
	return error_new(ERR_INPUT, "not a whole tar or zip archive (%s)", text ? text : "damaged");
}

/* Appends the steps of `path` to a clean path, which has no "." or ".." and no leading slash. */
static struct error *append_steps(struct buffer *clean, const char *path, bool may_climb)
{
	size_t depth = 0;
	if (*path == '/')
		return error_new(ERR_INPUT, "leaves its folder");
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && text_after(path, "..")) {
			if (!may_climb || !clean->size)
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

static struct error *spend(struct unpacking *u, uint64_t bytes)
{
	if (bytes > u->allowance - u->unpacked)
		return error_new(ERR_LIMIT, "takes the archive past its limit of %" PRIu64 " MiB unpacked",
				 u->allowance >> 20);
	u->unpacked += bytes;
	return NULL;
}

static void note_work(struct unpacking *u, uint64_t bytes)
{
	u->work += bytes;
	if (u->work >= u->next_pulse) {
		u->next_pulse = u->work + PULSE_BYTES;
		child_send(u->parent, MESSAGE_PROGRESS,
			   (struct bytes){ (const uint8_t *)&u->unpacked, sizeof u->unpacked });
	}
}

/* Only the disk's own troubles are not the archive's fault. */
static struct error *blame_entry(struct error *cause)
{
	SCOPED(error) err = cause;
	return !err || error_is(err, ERR_TRANSIENT) ? TAKE(err) : error_new(ERR_INPUT, "clashes with another entry");
}

static struct error *create_parent(const char *path)
{
	AUTO_FREE char *parent = path_folder(path);
	return blame_entry(folder_create(parent, 0700));
}

static struct error *write_file(struct unpacking *u, struct archive_entry *entry, const char *path)
{
	/* What it announces is charged at once, so that a bomb is refused before any of it is written. */
	uint64_t paid = (uint64_t)MAX(archive_entry_size(entry), 0);
	TRY(spend(u, paid));
	TRY(create_parent(path));
	/* As with tar, the later of two entries counts. The earlier may have a hard link, which keeps its content. */
	unlink(path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return blame_entry(error_errno("creating it"));
	for (;;) {
		la_ssize_t got = archive_read_data(u->reader, u->piece, PIECE);
		if (got <= 0)
			return got ? damage(u) : NULL;
		uint64_t covered = MIN(paid, (uint64_t)got);
		paid -= covered;
		TRY(spend(u, (uint64_t)got - covered));
		TRY(file_write_fd(fd, "it", (struct bytes){ u->piece, (size_t)got }));
		note_work(u, (uint64_t)got);
	}
}

static void leave_out(struct unpacking *u, const char *name)
{
	child_send(u->parent, MESSAGE_LEFT_OUT, bytes_of_text(name));
}

static struct error *write_hard_link(struct unpacking *u, const char *name, const char *target, const char *path)
{
	AUTO_BUFFER clean = { 0 };
	SCOPED(error) leads_out = append_steps(&clean, target, false);
	AUTO_FREE char *original = path_join(u->folder, buffer_text(&clean));
	if (leads_out || !file_is_regular(original)) {
		leave_out(u, name);
		return NULL;
	}
	if (text_equal(original, path))
		return NULL;
	TRY(create_parent(path));
	unlink(path);
	return link(original, path) == 0 ? NULL : blame_entry(error_errno("linking it"));
}

static void note_link(struct unpacking *u, const char *name, const char *target)
{
	AUTO_BUFFER clean = { 0 };
	const char *slash = strrchr(name, '/');
	buffer_add(&clean, name, slash ? (size_t)(slash - name) : 0);
	SCOPED(error) leads_out = append_steps(&clean, target, true);
	if (leads_out)
		leave_out(u, name);
	else
		vector_push(&u->links,
			    (struct link){ arena_text(&u->arena, name), arena_text(&u->arena, buffer_text(&clean)) });
}

/* Each points straight at a clean path below the folder, so no chain of them can climb out. */
static struct error *write_links(struct unpacking *u)
{
	vector_for_each(link, &u->links) {
		AUTO_FREE char *path = path_join(u->folder, link->name);
		AUTO_FREE char *target = path_join(u->folder, link->target);
		struct error *err = create_parent(path);
		if (!err && symlink(target, path) != 0)
			err = blame_entry(error_errno("linking it"));
		TRY(error_wrap(err, "entry %s", link->name));
		note_work(u, BYTES_PER_ENTRY);
	}
	return NULL;
}

/* A zip's names are in code page 437 unless they are UTF-8, and some Windows programs put \ where / belongs. */
static void spell_name(const struct unpacking *u, const char *given, struct buffer *out)
{
	bool is_zip = (archive_format(u->reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
	if (!is_zip || text_is_utf8(given) || !text_convert("CP437", bytes_of_text(given), out))
		buffer_add_text(out, given);
	if (!is_zip)
		return;
	for (size_t i = 0; i < out->size; i++)
		out->data[i] = out->data[i] == '\\' ? '/' : out->data[i];
}

static struct error *write_entry(struct unpacking *u, struct archive_entry *entry, const char *given)
{
	AUTO_BUFFER clean = { 0 };
	TRY(append_steps(&clean, given, false));
	const char *name = buffer_text(&clean);
	u->has_undotted |= !text_after(given, "./") && !text_equal(given, ".");
	note_work(u, BYTES_PER_ENTRY);
	AUTO_FREE char *path = path_join(u->folder, name);
	if (archive_entry_hardlink(entry))
		return write_hard_link(u, name, archive_entry_hardlink(entry), path);
	switch (text_ends_with(given, "/") ? AE_IFDIR : archive_entry_filetype(entry)) {
	case AE_IFREG:
		return write_file(u, entry, path);
	case AE_IFDIR:
		return spend(u, (uint64_t)MAX(archive_entry_size(entry), 0));
	case AE_IFLNK:
		note_link(u, name, archive_entry_symlink(entry) ?: "");
		return NULL;
	default:
		leave_out(u, name);
		return NULL;
	}
}

static struct error *write_entries(struct unpacking *u)
{
	struct archive_entry *entry;
	for (int status; (status = archive_read_next_header(u->reader, &entry)) != ARCHIVE_EOF;) {
		const char *name = status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
		if (!name)
			return damage(u);
		if (++u->entries > MOST_ARCHIVE_ENTRIES)
			return error_new(ERR_LIMIT, "more than the limit of %d entries", MOST_ARCHIVE_ENTRIES);
		AUTO_BUFFER spelled = { 0 };
		spell_name(u, name, &spelled);
		name = buffer_text(&spelled);
		TRY(error_wrap(write_entry(u, entry, name), "entry %.300s", name));
	}
	return write_links(u);
}

static struct error *read_archive(struct unpacking *u, int fd)
{
	archive_read_support_format_tar(u->reader);
	archive_read_support_format_zip(u->reader);
	/* In the C locale, libarchive cannot give a name that is not ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	struct error *err = archive_read_open_fd(u->reader, fd, PIECE) == ARCHIVE_OK ? write_entries(u) : damage(u);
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
	__attribute__((cleanup(unpacking_clear))) struct unpacking u = {
		.reader = unpack_reader_new(),
		.folder = folder,
		.allowance = unpack_allowance(size),
		.parent = parent,
		.piece = xmalloc(PIECE),
	};
	TRY(read_archive(&u, fd));
	if (!u.has_undotted)
		child_send(parent, MESSAGE_DOTTED, (struct bytes){ 0 });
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
		out->dotted |= type == MESSAGE_DOTTED;
	}
	return NULL;
}
