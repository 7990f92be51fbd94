#include "ingest/sources/file_names.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "resolver/symbols/finder.h"
#include "resolver/xray/xray.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The length of the first of the endings that the name has, in any case and with something before it. Else 0. */
static size_t ending_length(const char *name, const char *const *endings)
{
	const char *file = path_name(name);
	size_t length = strlen(file);
	for (; *endings; endings++)
		if (length > strlen(*endings) && strcasecmp(file + length - strlen(*endings), *endings) == 0)
			return strlen(*endings);
	return 0;
}

static char *without_ending(const char *name, const char *const *endings)
{
	size_t length = ending_length(name, endings);
	return length ? xstrndup(name, strlen(name) - length) : NULL;
}

static bool has_word(const char *name, const char *const *words)
{
	for (; *words; words++)
		if (strcasestr(path_name(name), *words))
			return true;
	return false;
}

static bool is_called(const char *name, const char *const *names)
{
	for (; *names; names++)
		if (strcasecmp(path_name(name), *names) == 0)
			return true;
	return false;
}

char *name_without_recording_ending(const char *name)
{
	char *stem = without_ending(name, LIST(".perf_data", ".perf.data", ".data", ".xray"));
	return stem ?: text_after(path_name(name), "xray-log.") ? xray_program_of(name) : NULL;
}

char *name_without_compression(const char *name)
{
	return without_ending(name, LIST(".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"));
}

char *name_without_other_compression(const char *name)
{
	return without_ending(name, LIST(".lz4", ".lzma", ".lzo", ".lz", ".br", ".z"));
}

char *name_of_original(const char *name)
{
	const char *file = path_name(name), *numbered = strstr(file, ".~");
	int folder = (int)(file - name), length = (int)strlen(file);
	if (length > 2 && *file == '#' && file[length - 1] == '#')
		return xasprintf("%.*s%.*s", folder, name, length - 2, file + 1);
	if (text_after(file, ".#"))
		return xasprintf("%.*s%s", folder, name, file + 2);
	if (length > 5 && *file == '.' && ending_length(file, LIST(".swp", ".swo")))
		return xasprintf("%.*s%.*s", folder, name, length - 5, file + 1);
	if (numbered && numbered > file && file[length - 1] == '~')
		return xstrndup(name, (size_t)(numbered - name));
	return without_ending(
		name, LIST("~", ".bak", ".backup", ".bck", ".orig", ".old", ".prev", ".save", ".rej", ".tmp", ".part"));
}

/* The length of the stem without a file manager's " (2)" or " 2". */
static size_t length_without_count(const char *stem, size_t length)
{
	size_t at = length - (length && stem[length - 1] == ')');
	while (at && isdigit((unsigned char)stem[at - 1]))
		at--;
	if (at > 2 && strncmp(stem + at - 2, " (", 2) == 0)
		return at - 2;
	return at > 6 && strncasecmp(stem + at - 6, " copy ", 6) == 0 ? at - 1 : length;
}

char *name_of_likely_original(const char *name)
{
	const char *copied = text_after(path_name(name), "Copy of ");
	if (copied)
		return xasprintf("%.*s%s", (int)(path_name(name) - name), name, copied);
	const char *ending = strrchr(path_name(name), '.') ?: name + strlen(name);
	size_t length = length_without_count(name, (size_t)(ending - name));
	AUTO_FREE char *stem = xstrndup(name, length);
	AUTO_FREE char *original = without_ending(stem, LIST(" - copy", " copy", " (copy)", ".bak", "_bak", ".backup",
							     "_backup", "-backup", ".orig", ".old", "_old", "-old",
							     "_copy", "-copy", ".prev", "_prev", "-prev"));
	return original || name + length < ending ? xasprintf("%s%s", original ?: stem, ending) : NULL;
}

bool is_recording_name(const char *name)
{
	AUTO_FREE char *stem = name_without_recording_ending(name);
	return stem;
}

bool is_ambiguous_recording_name(const char *name)
{
	return text_ends_with(name, ".data") && !text_ends_with(name, "perf.data");
}

bool is_report_name(const char *name)
{
	return is_called(name, LIST("report.json", "report.plist"));
}

bool has_results_word(const char *name)
{
	return has_word(name, LIST("result", "report", "metric", "timing", "times", "score", "measure"));
}

bool is_results_name(const char *name)
{
	return has_results_word(name) &&
	       (!strchr(path_name(name), '.') || is_data_name(name) || ending_length(name, LIST(".dat", ".out"))) &&
	       !is_log_name(name);
}

bool is_data_name(const char *name)
{
	return is_table_name(name) ||
	       ending_length(name, LIST(".txt", ".json", ".jsonl", ".plist", ".xml", ".yaml", ".yml"));
}

bool is_baseline_name(const char *name)
{
	AUTO_FREE char *stem = xstrndup(path_name(name), strcspn(path_name(name), "."));
	return is_called(stem, LIST("old", "base", "baseline", "before", "previous"));
}

bool is_document_name(const char *name)
{
	return has_word(name, LIST("readme", "changelog")) ||
	       ending_length(name, LIST(".md", ".rst", ".adoc", ".html", ".go", ".patch", ".diff"));
}

bool is_table_name(const char *name)
{
	return ending_length(name, LIST(".csv", ".tsv", ".xlsx", ".ods"));
}

bool is_log_name(const char *name)
{
	return ending_length(name, LIST(".log", "log.txt", "_log", ".err")) ||
	       has_word(name, LIST(".log.", "stdout", "stderr", "console", "readme")) ||
	       is_called(name, LIST("log", "log.txt", "nohup.out"));
}

bool is_in_log_folder(const char *name)
{
	AUTO_FREE char *first = xstrndup(name, strcspn(name, "/"));
	return strchr(name, '/') && is_called(first, LIST("log", "logs"));
}

bool is_recordings_folder_name(const char *name)
{
	return has_word(name, LIST("perf", "profile", "recording"));
}

bool is_build_file_name(const char *name)
{
	return ending_length(name, LIST(".o", ".d", ".c", ".h", ".cc", ".cpp", ".hpp", ".f90", ".rs", ".s", ".ll",
					".bc", ".py", ".sh", ".md", ".a", ".so", ".cmake", ".make", ".ninja", ".test",
					".time", ".size", ".reference_output")) ||
	       is_called(name, LIST("CMakeLists.txt", "CMakeCache.txt", "compile_commands.json", "Makefile"));
}

bool is_lit_output_name(const char *name)
{
	AUTO_FREE char *folder = path_folder(name);
	return text_equal(path_name(folder), "Output") && strstr(path_name(name), ".test");
}

bool is_input_name(const char *name)
{
	AUTO_FREE char *framed = xasprintf("/%s", name);
	return strcasestr(framed, "/input/") || strcasestr(framed, "/inputs/") || strcasestr(framed, "/testdata/");
}

bool is_summary_name(const char *name)
{
	return is_called(name, LIST("test-results.csv", "test-results.xunit.xml", ".lit_test_times.txt", ".ninja_log"));
}

bool is_archive_name(const char *name)
{
	return ending_length(name, LIST(".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".zip", ".7z", ".rar"));
}

bool is_package_name(const char *name)
{
	return is_table_name(name) ||
	       ending_length(name, LIST(".apk", ".jar", ".aar", ".whl", ".npz", ".docx", ".odt"));
}

bool is_system_file_name(const char *name)
{
	return text_after(path_name(name), "._") ||
	       is_called(name, LIST(".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", ".git", ORIGINAL_FOLDER_LINK));
}
