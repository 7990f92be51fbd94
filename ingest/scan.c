#include "ingest/scan.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "resolver/resolve.h"
#include "resolver/xray/xray.h"

#define PLAIN_ENDING ".data"

/* The name without a recording's ending, or NULL. The caller frees it. */
static char *without_ending(const char *name)
{
	static const char *const endings[] = { ".perf_data", ".perf.data", PLAIN_ENDING, ".xray" };
	size_t length = strlen(name);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (strlen(path_name(name)) > strlen(endings[i]) &&
		    strcasecmp(name + length - strlen(endings[i]), endings[i]) == 0)
			return xstrndup(name, length - strlen(endings[i]));
	return text_after(path_name(name), "xray-log.") ? xray_program_of(name) : NULL;
}

static bool has_recording_name(const char *name)
{
	AUTO_FREE char *stem = without_ending(name);
	return stem;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *visit(FTS *walk, FTSENT *entry, const char *name, struct manifest *manifest)
{
	const FTSENT *parent = entry->fts_parent;
	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
		errno = entry->fts_errno;
		return error_errno("%s", entry->fts_path);
	}
	if (entry->fts_info == FTS_DP || !*name)
		return NULL;
	if (entry->fts_info == FTS_D) {
		entry->fts_number =
			(entry->fts_level == 0 || has_recording_name(name)) && is_recording(entry->fts_path);
		if (entry->fts_number)
			manifest_add(manifest, ROLE_RECORDING_FOLDER, name, entry->fts_path);
		else if (parent->fts_number || text_equal(entry->fts_name, ".git"))
			fts_set(walk, entry, FTS_SKIP);
	} else if (text_ends_with(name, ".old") || text_after(entry->fts_name, "._") ||
		   file_is_folder(entry->fts_path)) {
		return NULL;
	} else if (parent->fts_number) {
		if (text_after(entry->fts_name, "data"))
			manifest_add(manifest, ROLE_PART, name, entry->fts_path);
	} else if (has_recording_name(name)) {
		bool is_there = file_is_regular(entry->fts_path);
		manifest_add(manifest, is_there ? ROLE_RECORDING : ROLE_ABSENT, name, entry->fts_path);
	} else if (entry->fts_level == 1 && file_is_regular(entry->fts_path) &&
		   report_sniff(&(struct report_file){ entry->fts_path })) {
		manifest_add(manifest, ROLE_REPORT, name, entry->fts_path);
	}
	return NULL;
}

struct error *scan_folder(const char *folder, struct manifest *manifest)
{
	AUTO_FREE char *root = realpath(folder, NULL);
	FTS *walk = root ? fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, compare_entries)
			 : NULL;
	if (!walk)
		return error_errno("%s", folder);
	/* The folder may itself be one recording, which then needs its name. */
	size_t start = is_recording(root) ? (size_t)(path_name(root) - root) : strlen(root);
	struct error *err = NULL;
	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		const char *name = entry->fts_path + start;
		err = interrupt_check() ?: visit(walk, entry, name + (*name == '/'), manifest);
	}
	fts_close(walk);
	return err;
}

void scan_file(const char *path, const char *name, struct manifest *manifest)
{
	manifest_add(manifest, is_recording(path) || has_recording_name(name) ? ROLE_RECORDING : ROLE_REPORT, name,
		     path);
}

/* The same for all of one lit test's recordings, which are NAME.test or, for several commands, NAME.test-1-0 and so on.
 */
static char *stem_of(const char *name)
{
	char *stem = without_ending(name) ?: xstrdup(name), *end = stem + strlen(stem);
	while (end > stem && (isdigit((unsigned char)end[-1]) || end[-1] == '-'))
		end--;
	if (*end == '-' && end - stem >= 5 && strncmp(end - 5, ".test", 5) == 0)
		*end = '\0';
	return stem;
}

/* lit keeps DIR/NAME.test's recordings in DIR/Output. */
static const char *test_by_place(struct arena *arena, const char *stem)
{
	const char *file = path_name(stem);
	AUTO_FREE char *folder = xasprintf("/%.*s", (int)(file - stem), stem);
	if (!text_ends_with(folder, "/Output/") || !text_ends_with(file, ".test") || text_equal(file, ".test"))
		return arena_text(arena, stem);
	folder[strlen(folder) - strlen("Output/")] = '\0';
	return arena_printf(arena, "%s%.*s", folder + 1, (int)(strlen(file) - strlen(".test")), file);
}

/* The tree may have moved, so a named recording is known by every end of its path that no other shares. */
struct namings {
	struct names ends;
	struct strings tests; /* NULL where an end is ambiguous. */
};

static void add_namings(const struct report *report, struct namings *namings)
{
	vector_for_each(named, &report->recordings) {
		AUTO_FREE char *stem = stem_of(named->path);
		for (const char *end = stem; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
			size_t number = names_add(&namings->ends, end);
			if (number == namings->tests.count)
				vector_push(&namings->tests, named->test);
			else if (!text_equal(namings->tests.items[number], named->test))
				namings->tests.items[number] = NULL;
		}
	}
}

/* Benchmarks have input files called x.data. Beside a report that has no such test, one is not taken for a recording.
 */
static bool is_other_data(const struct report *report, const struct manifest_file *file)
{
	return report->run->tests.count && text_ends_with(file->name, PLAIN_ENDING) &&
	       !text_ends_with(file->name, "perf.data") && !names_find(&report->run->test_names, file->test, NULL) &&
	       !is_recording(file->path);
}

void scan_assign_tests(const struct report *report, struct manifest *manifest)
{
	struct namings namings = { 0 };
	AUTO_NAMES recorded = { 0 };
	add_namings(report, &namings);
	size_t kept = 0, number;
	vector_for_each(file, &manifest->files) {
		if (role_is_recording(file->role) || file->role == ROLE_ABSENT) {
			AUTO_FREE char *stem = stem_of(file->name);
			const char *named =
				names_find(&namings.ends, stem, &number) ? namings.tests.items[number] : NULL;
			file->test = arena_text(&manifest->arena, named) ?: test_by_place(&manifest->arena, stem);
			if (is_other_data(report, file))
				continue;
			names_add(&recorded, file->test);
		}
		manifest->files.items[kept++] = *file;
	}
	manifest->files.count = kept;
	/* Results that come without any recording are simply a report. */
	vector_for_each(named, &report->recordings) {
		size_t count = recorded.list.count;
		if (count && names_add(&recorded, named->test) == count)
			manifest_add(manifest, ROLE_ABSENT, named->path, NULL)->test =
				arena_text(&manifest->arena, named->test);
	}
	names_clear(&namings.ends);
	vector_clear(&namings.tests);
}
