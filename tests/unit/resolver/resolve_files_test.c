/* resolve_files() must make the same searches as resolve(), with the same results. */
#include <glob.h>
#include <pthread.h>

#include "base/file.h"
#include "base/json.h"
#include "base/names.h"
#include "resolver/resolve.h"
#include "resolver/symbols/finder.h"
#include "tests/support/unit.h"

struct logging_finder {
	struct finder finder;
	struct finder *folders;
	pthread_mutex_t lock;
	struct names searches;
};

static char *search_and_log(const struct finder *finder, struct wanted *wanted)
{
	struct logging_finder *logging = (struct logging_finder *)finder;
	char *found = logging->folders->search(logging->folders, wanted);
	AUTO_FREE char *line = xasprintf("kind %d, %s, id %s, lines %d, more than %zu functions: %s\n", wanted->kind,
					 wanted->path, build_id_format(&wanted->build_id).text, wanted->for_lines,
					 wanted->known_functions, found ?: "not found");
	pthread_mutex_lock(&logging->lock);
	names_add(&logging->searches, line);
	pthread_mutex_unlock(&logging->lock);
	return found;
}

/* The outcome and then the searches, sorted. The caller frees it. */
static char *log_of(const char *path, const struct folder_finder_options *search, double threshold, bool files_only)
{
	SCOPED(finder) folders = folder_finder_new(search);
	struct logging_finder logging = { .finder = { .search = search_and_log },
					  .folders = folders,
					  .lock = PTHREAD_MUTEX_INITIALIZER };
	struct resolve_options options = { .finder = &logging.finder,
					   .threshold = threshold,
					   .hits = true,
					   .code = true,
					   .references = true,
					   .stacks = true };
	struct recording recording = { .path = path };
	bool has_samples = false;
	SCOPED(profile) profile = NULL;
	SCOPED(error)
	err = files_only ? resolve_files(&recording, 1, &options, &has_samples)
			 : resolve(&recording, 1, &options, &profile);
	if (profile)
		has_samples = profile_has_cost(profile);

	struct buffer log = { 0 };
	buffer_printf(&log, "%s: %s\n", path, err ? error_text(err) : has_samples ? "has samples" : "has no samples");
	vector_sort(&logging.searches.list, text_compare_items);
	vector_for_each(line, &logging.searches.list)
		buffer_add_text(&log, *line);
	names_clear(&logging.searches);
	return buffer_take_text(&log);
}

/* Returns whether any file was found. */
static bool compare_passes(const char *path, const char *symfs, const char *kallsyms)
{
	static const double thresholds[] = { DEFAULT_THRESHOLD, 30 };
	struct folder_finder_options search = { .folders = { .items = &symfs, .count = symfs != NULL },
						.kallsyms = kallsyms };
	bool found = false;
	for (size_t i = 0; i < COUNT_OF(thresholds); i++) {
		AUTO_FREE char *whole = log_of(path, &search, thresholds[i], false);
		AUTO_FREE char *files_only = log_of(path, &search, thresholds[i], true);
		assert_string_equal(files_only, whole);
		found |= strstr(whole, "functions: /") != NULL;
	}
	return found;
}

TEST(the_examples_need_the_same_files)
{
	glob_t paths;
	assert_int_equal(glob("examples/{*,*/*}/*.perf_data", GLOB_BRACE, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO_FREE char *folder = path_folder(paths.gl_pathv[i]);
		assert_true(compare_passes(paths.gl_pathv[i], folder, NULL));
		assert_false(compare_passes(paths.gl_pathv[i], NULL, NULL));
	}
	globfree(&paths);
}

TEST(a_file_that_is_no_recording_fails_alike)
{
	assert_false(compare_passes("examples/README.md", NULL, NULL));
}

/* The path under `key` of a case's expected.json, or NULL. The caller frees it. */
static char *path_in_case(const char *folder, const json_t *expected, const char *key)
{
	const char *relative = json_get_text(expected, key);
	return relative ? path_join(folder, relative) : NULL;
}

TEST(the_reference_corpus_needs_the_same_files)
{
	/* skip() leaves by longjmp, which runs no cleanup. */
	char *pattern = path_join(getenv("PERFLEDGER_SHARED") ?: "../shared", "corpus/*/expected.json");
	glob_t paths;
	int status = glob(pattern, 0, NULL, &paths);
	free(pattern);
	if (status != 0)
		skip();
	size_t with_files = 0;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO_BUFFER text = { 0 };
		AUTO_JSON expected = NULL;
		assert_ok(file_read(paths.gl_pathv[i], SIZE_MAX / 2, &text));
		assert_ok(json_parse(buffer_bytes(&text), &expected));
		AUTO_FREE char *folder = path_folder(paths.gl_pathv[i]);
		AUTO_FREE char *recording = path_join(folder, "perf.data");
		AUTO_FREE char *symfs = path_in_case(folder, expected, "symfs");
		AUTO_FREE char *kallsyms = path_in_case(folder, expected, "kallsyms");
		with_files += compare_passes(recording, symfs, kallsyms);
	}
	assert_true(with_files > paths.gl_pathc / 2);
	globfree(&paths);
}

RUN_TESTS(cmocka_unit_test(the_examples_need_the_same_files), cmocka_unit_test(a_file_that_is_no_recording_fails_alike),
	  cmocka_unit_test(the_reference_corpus_needs_the_same_files))
