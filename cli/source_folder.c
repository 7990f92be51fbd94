#include "cli/source_folder.h"

#include "base/file.h"
#include "base/log.h"
#include "base/names.h"
#include "base/text.h"
#include "model/source/file_names.h"

enum { LARGEST_FILE = 256 << 20, LONGEST_LINE = 200 };

struct source_file {
	struct buffer text;
	struct strings lines; /* They point into the text. */
};

struct source_folder {
	const char *path;
	struct names names; /* Of the files, as they were asked for. */
	VECTOR(struct source_file) files;
	bool was_used;
};

struct error *source_folder_open(const char *path, struct source_folder **out)
{
	if (!file_is_folder(path))
		return error_new(ERR_NOT_FOUND, "%s: there is no such folder", path);
	*out = NEW(struct source_folder);
	(*out)->path = path;
	return NULL;
}

/* A project's string.h is not the system's, so a system's file needs its whole path. The caller frees it. */
static char *find_file(const struct source_folder *folder, const char *file)
{
	AUTO_FREE char *normal = source_path_normalise(file);
	for (const char *end = normal;; end++) {
		AUTO_FREE char *path = path_join(folder->path, end);
		if (file_is_regular(path))
			return TAKE(path);
		end = strchr(end, '/');
		if (!end || source_is_of_system(file))
			return NULL;
	}
}

/* Compilers end a line at LF, CRLF or CR. */
static void split_lines(struct source_file *file)
{
	buffer_add_byte(&file->text, '\0');
	struct bytes text = text_skip_bom(buffer_bytes(&file->text));
	for (char *line = (char *)text.data; *line;) {
		size_t length = strcspn(line, "\r\n"), indent = strspn(line, " \t");
		char *next = line + length + (text_after(line + length, "\r\n") ? 2 : line[length] != '\0');
		length = MIN(length, indent + LONGEST_LINE);
		while (length > indent && (strchr(" \t", line[length - 1]) || (line[length] & 0xc0) == 0x80))
			length--;
		line[length] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		vector_push(&file->lines, line + indent);
		line = next;
	}
}

static void read_file(const struct source_folder *folder, const char *name, struct source_file *file)
{
	AUTO_FREE char *path = find_file(folder, name);
	SCOPED(error) err = path ? file_read(path, LARGEST_FILE, &file->text) : NULL;
	if (err)
		log_warning("%s", error_text(err));
	else
		split_lines(file);
}

const char *source_folder_line(struct source_folder *folder, const char *file, uint32_t line)
{
	if (!file)
		return NULL;
	size_t number = names_add(&folder->names, file);
	if (number == folder->files.count)
		read_file(folder, file, vector_add(&folder->files));
	const struct strings *lines = &folder->files.items[number].lines;
	const char *text = line && line <= lines->count ? lines->items[line - 1] : NULL;
	folder->was_used |= text != NULL;
	return text;
}

bool source_folder_was_used(const struct source_folder *folder)
{
	return folder->was_used;
}

void source_folder_free(struct source_folder *folder)
{
	if (!folder)
		return;
	vector_for_each(file, &folder->files) {
		buffer_clear(&file->text);
		vector_clear(&file->lines);
	}
	vector_clear(&folder->files);
	names_clear(&folder->names);
	free(folder);
}
