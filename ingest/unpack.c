#include "ingest/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/child.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/vector.h"

enum { PIECE = 256 * 1024, PULSE_BYTES = 16 << 20, BYTES_PER_ENTRY = 4096 };

struct unpacking {
	struct archive *reader;
	const char *folder;
	uint64_t allowance, unpacked, entries;
	void (*pulse)(void *context, uint64_t bytes);
	void *context;
	uint64_t work, next_pulse;
	struct arena arena;
	/* Made last, so that nothing is written through one. Both paths are clean. */
	VECTOR(struct link { const char *name, *target; }) links;
	const char *only_top; /* The first step of every name so far. */
	bool many_tops;
	uint8_t *piece;
};

static void unpacking_clear(struct unpacking *u)
{
	archive_read_free(u->reader);
	arena_clear(&u->arena);
	vector_clear(&u->links);
	free(u->piece);
}

bool is_archive(const char *path)
{
	static const struct {
		size_t at, size;
		const char *magic;
	} signs[] = {
		{ 0, 2, "\x1f\x8b" }, { 0, 3, "BZh" },	  { 0, 5, "\xfd\x37zXZ" }, { 0, 4, "\x28\xb5\x2f\xfd" },
		{ 0, 4, "PK\3\4" },   { 0, 4, "PK\5\6" }, { 257, 5, "ustar" },
	};
	AUTO_CLOSE int fd = -1;
	SCOPED(error) err = file_open_regular(path, &fd, NULL);
	char head[512] = { 0 };
	if (err || read(fd, head, sizeof head) < 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (memcmp(head + signs[i].at, signs[i].magic, signs[i].size) == 0)
			return true;
	return false;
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
	if (u->pulse && u->work >= u->next_pulse) {
		u->next_pulse = u->work + PULSE_BYTES;
		u->pulse(u->context, u->unpacked);
	}
}

/* Only the disk's own troubles are not the archive's fault. */
static struct error *blame_entry(struct error *cause)
{
	SCOPED(error) err = cause;
	return !err || error_is(err, ERR_PASSING) ? TAKE(err) : error_new(ERR_INPUT, "clashes with another entry");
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

static struct error *write_hard_link(struct unpacking *u, const char *target, const char *path)
{
	AUTO_BUFFER clean = { 0 };
	TRY(error_wrap(append_steps(&clean, target, false), "is a link to %s", target));
	AUTO_FREE char *original = path_join(u->folder, buffer_text(&clean));
	if (text_equal(original, path))
		return NULL;
	TRY(create_parent(path));
	unlink(path);
	return link(original, path) == 0 ? NULL : blame_entry(error_errno("linking it"));
}

static struct error *note_link(struct unpacking *u, const char *name, const char *target)
{
	AUTO_BUFFER clean = { 0 };
	const char *slash = strrchr(name, '/');
	buffer_add(&clean, name, slash ? (size_t)(slash - name) : 0);
	SCOPED(error) err = append_steps(&clean, target, true);
	if (err)
		return error_new(ERR_INPUT, "is a link to %s, which %s", target, error_text(err));
	vector_push(&u->links,
		    (struct link){ arena_text(&u->arena, name), arena_text(&u->arena, buffer_text(&clean)) });
	return NULL;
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

/* `tar -C night .` spells its names ./NAME, and those are meant as they stand. */
static void note_top(struct unpacking *u, const char *given, const char *name)
{
	size_t length = strcspn(name, "/");
	if (text_after(name, "__MACOSX"))
		return;
	if (!u->only_top)
		u->only_top = arena_text_n(&u->arena, name, length);
	u->many_tops |= text_after(given, "./") || strlen(u->only_top) != length || !text_after(name, u->only_top);
}

static struct error *write_entry(struct unpacking *u, struct archive_entry *entry, const char *given)
{
	AUTO_BUFFER clean = { 0 };
	TRY(append_steps(&clean, given, false));
	const char *name = buffer_text(&clean);
	note_top(u, given, name);
	note_work(u, BYTES_PER_ENTRY);
	AUTO_FREE char *path = path_join(u->folder, name);
	if (archive_entry_hardlink(entry))
		return write_hard_link(u, archive_entry_hardlink(entry), path);
	switch (archive_entry_filetype(entry)) {
	case AE_IFREG:
		return write_file(u, entry, path);
	case AE_IFDIR:
		return spend(u, (uint64_t)MAX(archive_entry_size(entry), 0));
	case AE_IFLNK:
		return note_link(u, name, archive_entry_symlink(entry) ? archive_entry_symlink(entry) : "");
	default:
		return error_new(ERR_INPUT, "is a device, FIFO or socket");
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
		TRY(error_wrap(write_entry(u, entry, name), "entry %.300s", name));
	}
	return write_links(u);
}

static struct error *read_archive(struct unpacking *u, int fd)
{
	/* Only what the library does by itself: for other compressions it would start programs. */
	archive_read_support_filter_gzip(u->reader);
	archive_read_support_filter_bzip2(u->reader);
	archive_read_support_filter_xz(u->reader);
	archive_read_support_filter_zstd(u->reader);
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

struct error *unpack_here(const char *path, const char *folder, void (*pulse)(void *context, uint64_t bytes),
			  void *context, char **top)
{
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	TRY(file_open_regular(path, &fd, &size));
	if (size > MOST_ARCHIVE_BYTES)
		return error_new(ERR_LIMIT, "larger than the limit of %llu GiB", MOST_ARCHIVE_BYTES >> 30);
	TRY(folder_create(folder, 0700));
	__attribute__((cleanup(unpacking_clear))) struct unpacking u = {
		.reader = allocated(archive_read_new()),
		.folder = folder,
		.allowance = MIN(FREELY_UNPACKED_BYTES + size * MOST_EXPANSION, MOST_UNPACKED_BYTES),
		.pulse = pulse,
		.context = context,
		.piece = xmalloc(PIECE),
	};
	TRY(read_archive(&u, fd));
	AUTO_FREE char *inner = u.only_top && !u.many_tops ? path_join(folder, u.only_top) : NULL;
	*top = inner && file_is_folder(inner) ? TAKE(inner) : xstrdup(folder);
	return NULL;
}

enum { MESSAGE_PATHS = 1, MESSAGE_PROGRESS, MESSAGE_TOP };

static void send_progress(void *parent, uint64_t bytes)
{
	child_send(parent, MESSAGE_PROGRESS, (struct bytes){ (const uint8_t *)&bytes, sizeof bytes });
}

static struct error *unpack_in_child(struct child *parent)
{
	AUTO_BUFFER paths = { 0 };
	AUTO_FREE char *top = NULL;
	uint32_t type;
	TRY(child_receive(parent, &type, &paths));
	const char *path = buffer_text(&paths);
	TRY(unpack_here(path, path + strlen(path) + 1, send_progress, parent, &top));
	child_send(parent, MESSAGE_TOP, bytes_of_text(top));
	return NULL;
}

struct error *unpack_archive(const char *path, const char *folder, char **top)
{
	SCOPED(child) child = NULL;
	AUTO_BUFFER message = { 0 };
	buffer_add(&message, path, strlen(path) + 1);
	buffer_add_text(&message, folder);
	TRY(child_start(unpack_in_child, (struct child_limits){ .memory = 1 << 30, .silence = 300 }, &child));
	child_send(child, MESSAGE_PATHS, buffer_bytes(&message));
	for (uint32_t type = MESSAGE_PROGRESS; type != MESSAGE_TOP;) {
		TRY(child_receive(child, &type, &message));
		if (type == MESSAGE_PROGRESS && message.size == sizeof(uint64_t))
			log_progress("unpacked %" PRIu64 " MB", load_u64(message.data, false) >> 20);
	}
	*top = buffer_take_text(&message);
	return NULL;
}
