#include "model/source/file_names.h"

#include "base/text.h"

/* Paths that agree in so many last parts are told apart by the whole. */
enum { MOST_PARTS = 16 };

char *source_path_normalise(const char *path)
{
	char *normal = xstrdup(path);
	size_t size = 0;
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		if (length == 2 && text_after(path, "..")) {
			while (size && normal[--size] != '/')
				continue;
		} else if (length != 1 || *path != '.') {
			if (size)
				normal[size++] = '/';
			memcpy(normal + size, path, length);
			size += length;
		}
		path += length;
	}
	normal[size] = '\0';
	return normal;
}

bool source_is_of_system(const char *path)
{
	static const char *const marks[] = { "/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/gcc-cross/",
					     "/lib/clang/",   "/rustlib/src/", "/rustc/",   "/go/src/runtime/" };
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(path, marks[i]))
			return true;
	return false;
}

void file_names_add(struct file_names *files, enum side side, const char *path)
{
	names_add(&files->paths[side], path);
}

struct candidate {
	enum side side;
	size_t *number;
	const char *path, *end;
};

/* The paths of each side that end alike. */
struct ending {
	const char *path[SIDES];
	bool is_shared;
};

static void lengthen(struct candidate *candidate, bool to_whole)
{
	const char *slash = candidate->end == candidate->path || to_whole
				    ? NULL
				    : memrchr(candidate->path, '/', (size_t)(candidate->end - 1 - candidate->path));
	candidate->end = slash ? slash + 1 : candidate->path;
}

/* Returns how many are left without a name. */
static size_t name_unique_endings(struct file_names *files, struct candidate *candidates, size_t count, bool is_last)
{
	AUTO_NAMES ends = { 0 };
	AUTO_FREE struct ending *endings = xcalloc(count, sizeof *endings);
	for (struct candidate *at = candidates; at < candidates + count; at++) {
		lengthen(at, is_last);
		struct ending *ending = &endings[names_add(&ends, at->end)];
		ending->is_shared |= ending->path[at->side] && !text_equal(ending->path[at->side], at->path);
		ending->path[at->side] = at->path;
	}
	size_t left = 0;
	for (struct candidate *at = candidates; at < candidates + count; at++) {
		if (endings[names_add(&ends, at->end)].is_shared)
			candidates[left++] = *at;
		else
			*at->number = names_add(&files->names, at->end);
	}
	return left;
}

void file_names_finish(struct file_names *files)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR VECTOR(struct candidate) candidates = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		struct strings paths = files->paths[side].list;
		files->numbers[side] = xcalloc(paths.count + 1, sizeof(size_t));
		for (size_t i = 0; i < paths.count; i++) {
			AUTO_FREE char *normal = source_path_normalise(paths.items[i]);
			const char *path = arena_text(&arena, normal);
			vector_push(&candidates, { side, &files->numbers[side][i], path, path + strlen(path) });
		}
	}
	for (size_t parts = 1; candidates.count; parts++)
		candidates.count = name_unique_endings(files, candidates.items, candidates.count, parts > MOST_PARTS);
}

bool file_names_find(const struct file_names *files, enum side side, const char *path, size_t *number)
{
	size_t index;
	if (!path || !names_find(&files->paths[side], path, &index))
		return false;
	*number = files->numbers[side][index];
	return true;
}

void file_names_clear(struct file_names *files)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		names_clear(&files->paths[side]);
		free(TAKE(files->numbers[side]));
	}
	names_clear(&files->names);
}
