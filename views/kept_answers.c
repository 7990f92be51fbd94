#include "views/kept_answers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/packing.h"
#include "base/sha256.h"
#include "base/text.h"
#include "db/frames.h"
#include "db/pg/query_log.h"

enum { MOST_FILES = 1000, MOST_BYTES = 256 << 20, MOST_BYTES_IN_ONE = MOST_BYTES / 8 };

/* NULL unless it is this user's alone, since the queries in its files are sent as they are. */
static char *open_folder(const struct db *db)
{
	const char *data_dir = db_settings_of(db)->data_dir;
	struct stat status;
	if (!data_dir || stat(data_dir, &status) != 0 || status.st_uid != geteuid())
		return NULL;
	AUTO_FREE char *folder = path_join(data_dir, "answers");
	mkdir(folder, 0700);
	bool is_own = stat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 022);
	return is_own ? TAKE(folder) : NULL;
}

/* NULL if nothing can be kept. Another build of the program has other names for its files. */
static char *path_of(const struct db *db, const struct answer_recipe *recipe)
{
	AUTO_FREE char *folder = open_folder(db);
	struct stat program;
	if (!folder || stat("/proc/self/exe", &program) != 0)
		return NULL;
	AUTO_BUFFER key = { 0 };
	buffer_add_varint(&key, program.st_ino);
	pack_signed(&key, program.st_size);
	pack_signed(&key, program.st_ctim.tv_sec);
	pack_signed(&key, program.st_ctim.tv_nsec);
	pack_text(&key, recipe->kind);
	pack_bytes(&key, recipe->question);
	return path_join(folder, sha256_of(buffer_bytes(&key)).text);
}

/* A file has the queries, the compressed answer, and the hash of those, since it is not synced. */
static bool recall(struct db *db, const char *path, struct buffer *out)
{
	AUTO_BUFFER file = { 0 };
	SCOPED(error) err = file_read(path, MOST_BYTES_IN_ONE, &file);
	if (err || file.size < SHA256_DIGITS)
		return false;
	file.size -= SHA256_DIGITS;
	if (memcmp(sha256_of(buffer_bytes(&file)).text, file.data + file.size, SHA256_DIGITS) != 0)
		return false;
	struct unpacker in = { .cursor = cursor_over(buffer_bytes(&file)) };
	struct bytes queries = unpack_bytes(&in), frame = unpack_bytes(&in);
	err = unpack_finish(&in, path);
	if (err || !queries_give_same_rows(db, queries))
		return false;
	utimensat(AT_FDCWD, path, NULL, 0);
	err = frame_expand(frame, out);
	return !err;
}

struct kept_file {
	const char *name;
	struct timespec used;
	uint64_t size;
};

static int compare_latest_first(const void *a, const void *b)
{
	const struct kept_file *x = a, *y = b;
	return COMPARE(y->used.tv_sec, x->used.tv_sec) ?: COMPARE(y->used.tv_nsec, x->used.tv_nsec);
}

static void remove_least_used(const char *folder)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return;
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR VECTOR(struct kept_file) files = { 0 };
	struct stat status;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
			vector_push(&files, { .name = arena_text(&arena, entry->d_name),
					      .used = status.st_mtim,
					      .size = (uint64_t)status.st_size });
	vector_sort(&files, compare_latest_first);
	uint64_t size = 0;
	for (size_t i = 0; i < files.count; i++) {
		size += files.items[i].size;
		if (i >= MOST_FILES || size > MOST_BYTES)
			unlinkat(dirfd(listing), files.items[i].name, 0);
	}
	closedir(listing);
}

static void keep(const char *path, struct bytes queries, struct bytes answer)
{
	AUTO_COMPRESSOR compressor = { 0 };
	AUTO_BUFFER file = { 0 };
	pack_bytes(&file, queries);
	pack_bytes(&file, frame_compress(&compressor, answer));
	buffer_add(&file, sha256_of(buffer_bytes(&file)).text, SHA256_DIGITS);
	if (file.size > MOST_BYTES_IN_ONE)
		return;
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return;
	SCOPED(error) err = file_write_fd(fd, draft, buffer_bytes(&file));
	if (err || rename(draft, path) != 0)
		unlink(draft);
	AUTO_FREE char *folder = path_folder(path);
	remove_least_used(folder);
}

struct error *answer_recall_or_make(struct db *db, const struct answer_recipe *recipe, struct buffer *out)
{
	/* Ids and rows' versions mean something else in another database, and after any kind of restore. */
	static const char which_database[] =
		"SELECT pg_postmaster_start_time(), current_database(), 'run'::regclass::oid";
	AUTO_FREE char *path = path_of(db, recipe);
	if (path && recall(db, path, out))
		return NULL;
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	SCOPED(query_log) log = query_log_begin(db);
	TRY(query_log_watch(db, which_database, DB_NO_ARGS));
	TRY(recipe->make(db, recipe, out));
	if (path && query_log_queries(log).size)
		keep(path, query_log_queries(log), buffer_bytes(out));
	return NULL;
}
