/* scan_tests.c: which test each recording belongs to. */
#include <ctype.h>
#include <sys/stat.h>

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "ingest/sources/file_names.h"
#include "ingest/sources/scan.h"
#include "resolver/resolve.h"

/* The name without its endings. lit's NAME.test-1-0 and so on, for a test of several commands, become NAME.test. */
static char *stem_of(const char *name)
{
	assert(name);
	char *stem = name_without_recording_ending(name) ?: xstrdup(name), *end = stem + strlen(stem);
	while (end > stem && (isdigit((unsigned char)end[-1]) || end[-1] == '-'))
		end--;
	if (*end == '-' && end - stem >= 5 && strncmp(end - 5, ".test", 5) == 0)
		*end = '\0';
	return stem;
}

/* lit keeps DIR/NAME.test's recordings in DIR/Output. */
static const char *test_by_path(struct arena *arena, const char *stem)
{
	const char *file = path_name(stem);
	AUTO_FREE char *folder = xasprintf("/%.*s", (int)(file - stem), stem);
	if (!text_ends_with(folder, "/Output/") || !text_ends_with(file, ".test") || text_equal(file, ".test"))
		return arena_text(arena, stem);
	folder[strlen(folder) - strlen("Output/")] = '\0';
	return arena_printf(arena, "%s%.*s", folder + 1, (int)(strlen(file) - strlen(".test")), file);
}

/* The recordings that lit's results name. The folder may have moved, so each is found by any unique end of its path. */
struct named_paths {
	struct names ends;
	struct strings tests; /* By the end's number. NULL where an end is ambiguous. */
};

static void add_named_paths(const struct report *report, struct named_paths *named_paths)
{
	vector_for_each(named, &report->recordings) {
		AUTO_FREE char *stem = stem_of(named->path);
		for (const char *end = stem; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
			size_t number = names_add(&named_paths->ends, end);
			if (number == named_paths->tests.count)
				vector_push(&named_paths->tests, named->test);
			else if (!text_equal(named_paths->tests.items[number], named->test))
				named_paths->tests.items[number] = NULL;
		}
	}
}

/*
 * Benchmarks have input files called x.data. Beside a report that has no such test, one is not taken for a recording.
 */
static bool is_other_data(const struct report *report, const struct manifest_file *file)
{
	return report->run->tests.count && is_ambiguous_recording_name(file->name) &&
	       !names_find(&report->run->test_names, file->test, NULL) && !is_recording(file->path);
}

static void note_other_data(struct manifest *manifest, const struct manifest_file *file)
{
	/* perf leaves an empty file if it fails at the start. */
	struct stat status;
	bool is_empty = stat(file->path, &status) == 0 && status.st_size == 0;
	manifest_add_unused(
		manifest, (struct unused_file){
				  .name = file->found_as,
				  .path = file->path,
				  .reason = is_empty ? "it is empty"
						     : "it is not a recording, and the report has no test of its name",
				  .needs_warning = is_empty });
}

/* The top folder of an archive is no part of a test's name, unless the report says so. */
static const char *test_of(struct arena *arena, const struct report *report, const struct named_paths *named_paths,
			   const struct manifest_file *file)
{
	const struct names *reported = &report->run->test_names;
	AUTO_FREE char *stem = stem_of(file->name);
	size_t number;
	bool is_named = names_find(&named_paths->ends, stem, &number);
	assert(!is_named || number < named_paths->tests.count);
	if (is_named && named_paths->tests.items[number])
		return arena_text(arena, named_paths->tests.items[number]);
	const char *test = test_by_path(arena, stem);
	if (names_find(reported, test, NULL))
		return test;
	AUTO_FREE char *unchanged = name_without_recording_ending(file->name);
	if (unchanged && names_find(reported, unchanged, NULL))
		return arena_text(arena, unchanged);
	for (const char *top = file->top; top && *top; top = strchr(top, '/') + 1) {
		AUTO_FREE char *longer_stem = xasprintf("%s%s", top, stem);
		const char *longer = test_by_path(arena, longer_stem);
		if (names_find(reported, longer, NULL))
			return longer;
	}
	return test;
}

void scan_assign_tests(const struct report *report, struct manifest *manifest)
{
	struct named_paths named_paths = { 0 };
	AUTO_NAMES recorded = { 0 };
	add_named_paths(report, &named_paths);
	size_t kept = 0;
	vector_for_each(file, &manifest->files) {
		if (role_is_recording(file->role) || file->role == ROLE_ABSENT) {
			file->test = test_of(&manifest->arena, report, &named_paths, file);
			if (is_other_data(report, file)) {
				note_other_data(manifest, file);
				continue;
			}
			if (file->role == ROLE_ABSENT)
				manifest_add_unused(
					manifest,
					(struct unused_file){
						.name = file->found_as,
						.path = file->path,
						.reason =
							file->path && access(file->path, R_OK) != 0 && errno == EACCES
								? "this user may not read it"
								: "it is a link that leads nowhere or out of the archive, or a device",
						.needs_warning = true });
			names_add(&recorded, file->test);
		}
		manifest->files.items[kept++] = *file;
	}
	manifest->files.count = kept;
	/* A named recording counts as absent only if the run has others. Without any, the results stand alone. */
	vector_for_each(named, &report->recordings) {
		size_t count = recorded.list.count;
		if (count && names_add(&recorded, named->test) == count)
			manifest_add(manifest, ROLE_ABSENT, named->path, NULL)->test =
				arena_text(&manifest->arena, named->test);
	}
	names_clear(&named_paths.ends);
	vector_clear(&named_paths.tests);
}
