/* source_list.c: the walk through a run's folder. */
#include <dirent.h>
#include <sys/stat.h>

#include "base/compression.h"
#include "base/file.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "ingest/sources/file_names.h"
#include "ingest/sources/source_files.h"
#include "resolver/resolve.h"

void source_files_clear(struct source_files *files)
{
	arena_clear(&files->arena);
	vector_clear(&files->list);
	names_clear(&files->names);
}

struct source_file *source_files_add(struct source_files *files, const char *name, const char *path,
				     enum file_type type)
{
	size_t number = names_add(&files->names, name);
	struct source_file *file = vector_add(&files->list);
	*file = (struct source_file){ .found_as = files->names.list.items[number],
				      .name = files->names.list.items[number],
				      .path = arena_text(&files->arena, path),
				      .type = type };
	return file;
}

struct entries {
	struct dirent **items;
	int count;
};

static void entries_clear(struct entries *entries)
{
	for (int i = 0; i < entries->count; i++)
		free(entries->items[i]);
	free(entries->items);
}

/* Most file systems give the type with the name. */
static enum file_type type_of(const struct dirent *entry, const char *path)
{
	struct stat status;
	int type = entry->d_type;
	if (type == DT_UNKNOWN && lstat(path, &status) == 0)
		type = IFTODT(status.st_mode);
	return type == DT_REG ? TYPE_REGULAR : type == DT_DIR ? TYPE_FOLDER : type == DT_LNK ? TYPE_LINK : TYPE_SPECIAL;
}

/* As perf record --threads writes it, or as gzip -r leaves that. */
static bool is_recording_folder(const char *path)
{
	static const char *const compressed[] = { "data.gz", "data.bz2", "data.xz", "data.zst" };
	for (size_t i = 0; i < COUNT_OF(compressed); i++) {
		AUTO_FREE char *file = path_join(path, compressed[i]);
		if (is_recording_name(path) && file_is_compressed(file))
			return true;
	}
	return is_recording(path);
}

/* NOLINTNEXTLINE(misc-no-recursion): a path cannot be longer than PATH_MAX. */
static struct error *list_folder(const char *folder, const char *prefix, bool is_recording, struct source_files *files)
{
	__attribute__((cleanup(entries_clear))) struct entries entries = { 0 };
	TRY(interrupt_check());
	entries.count = scandir(folder, &entries.items, NULL, versionsort);
	if (entries.count < 0)
		return error_errno("%s", folder);
	for (int i = 0; i < entries.count; i++) {
		const char *own_name = entries.items[i]->d_name;
		if (text_equal(own_name, ".") || text_equal(own_name, ".."))
			continue;
		AUTO_FREE char *path = path_join(folder, own_name);
		AUTO_FREE char *name = xasprintf("%s%s", prefix, own_name);
		enum file_type type = type_of(entries.items[i], path);
		if (type != TYPE_FOLDER || is_recording || is_system_file_name(own_name)) {
			bool is_part = is_recording && type != TYPE_FOLDER && text_after(own_name, "data");
			source_files_add(files, name, path, type)->kind = is_part ? KIND_PART : KIND_OTHER;
			continue;
		}
		/* With . and .., an archive of one folder lists three names. */
		bool is_alone = !*prefix && entries.count == 3;
		bool holds_recording = (is_alone || is_recording_name(name)) && is_recording_folder(path);
		if (holds_recording)
			source_files_add(files, name, path, type)->kind = KIND_RECORDING_FOLDER;
		AUTO_FREE char *inner = xasprintf("%s/", name);
		TRY(list_folder(path, inner, holds_recording, files));
	}
	return NULL;
}

struct error *source_files_list(const char *folder, struct source_files *files)
{
	if (!is_recording_folder(folder))
		return list_folder(folder, "", false, files);
	/* The folder is itself one recording, which then needs its name. */
	AUTO_FREE char *prefix = xasprintf("%s/", path_name(folder));
	source_files_add(files, path_name(folder), folder, TYPE_FOLDER)->kind = KIND_RECORDING_FOLDER;
	return list_folder(folder, prefix, true, files);
}
