#include "resolver/symbols/known_paths.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/names.h"

struct known_path {
	enum path_kind kind;
	bool has_kind, has_real;
	const char *real;
};

struct known_paths {
	pthread_mutex_t lock;
	struct names paths;
	VECTOR(struct known_path) list; /* By path. */
	struct arena arena;
};

struct known_paths *known_paths_new(void)
{
	struct known_paths *known = NEW(struct known_paths);
	pthread_mutex_init(&known->lock, NULL);
	return known;
}

void known_paths_free(struct known_paths *known)
{
	if (!known)
		return;
	pthread_mutex_destroy(&known->lock);
	names_clear(&known->paths);
	vector_clear(&known->list);
	arena_clear(&known->arena);
	free(known);
}

/* The lock is not held while the file system is asked, so two threads may ask it the same. */
static struct known_path look_up(struct known_paths *known, const char *path, size_t *number)
{
	pthread_mutex_lock(&known->lock);
	*number = names_add(&known->paths, path);
	if (*number == known->list.count)
		vector_add(&known->list);
	struct known_path entry = known->list.items[*number];
	pthread_mutex_unlock(&known->lock);
	return entry;
}

static enum path_kind ask_kind(const char *path)
{
	struct stat status;
	if (lstat(path, &status) != 0)
		return errno == ENOENT ? PATH_ABSENT : PATH_UNREACHABLE;
	return S_ISDIR(status.st_mode) ? PATH_FOLDER : S_ISLNK(status.st_mode) ? PATH_LINK : PATH_OTHER;
}

enum path_kind known_paths_kind(struct known_paths *known, const char *path)
{
	size_t number;
	struct known_path entry = look_up(known, path, &number);
	if (entry.has_kind)
		return entry.kind;
	enum path_kind kind = ask_kind(path);
	pthread_mutex_lock(&known->lock);
	known->list.items[number].kind = kind;
	known->list.items[number].has_kind = true;
	pthread_mutex_unlock(&known->lock);
	return kind;
}

bool known_paths_is_folder(struct known_paths *known, const char *path)
{
	enum path_kind kind = known_paths_kind(known, path);
	return kind == PATH_FOLDER || (kind == PATH_LINK && file_is_folder(path));
}

const char *known_paths_real(struct known_paths *known, const char *path)
{
	size_t number;
	struct known_path entry = look_up(known, path, &number);
	if (entry.has_real)
		return entry.real;
	AUTO_FREE char *real = realpath(path, NULL);
	pthread_mutex_lock(&known->lock);
	const char *kept = known->list.items[number].real = arena_text(&known->arena, real);
	known->list.items[number].has_real = true;
	pthread_mutex_unlock(&known->lock);
	return kept;
}
