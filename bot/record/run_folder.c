#include "bot/record/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "bot/run/machine.h"
#include "formats/lnt/version.h"
#include "formats/report/report.h"

#define REPORT_NAME "record-results.json"
#define RECORDING_ENDING ".perf_data"
/* The report's key for {"perf": SETUP}, which only `record` reads. */
#define NOTES_KEY "record"

/* Each part of the name becomes a folder's or a file's. */
static struct error *check_test_name(const char *name)
{
	AUTO_FREE char *copy = xstrdup(name);
	for (char *rest = copy, *part; (part = strsep(&rest, "/"));)
		if (!*part || *part == '.')
			return error_new(ERR_USAGE,
					 "the test's name '%s' has a part that is empty or starts with a dot", name);
		else if (strlen(part) > LONGEST_REPLACED_NAME - strlen(RECORDING_ENDING))
			return error_new(ERR_USAGE, "the test's name '%.40s...' is too long for a file's", name);
	if (strlen(name) > REPORT_MAX_NAME || !text_is_utf8(name))
		return error_new(ERR_USAGE, "a test's name must be UTF-8, and at most %d bytes", REPORT_MAX_NAME);
	return NULL;
}

static struct error *put_label(json_t *object, const char *key, const char *value, const char *what)
{
	const char *present = json_get_text(object, key);
	if (present && value && !text_equal(present, value))
		return error_new(ERR_CONFLICT, "it holds a run of the %s %s: give each run a folder of its own", what,
				 present);
	if (value)
		json_put(object, key, json_text(value));
	return NULL;
}

/* The folder's report, or a new one, with this machine's fields and the run's name. */
static struct error *load_report(const char *folder, struct run_name run, json_t **out)
{
	AUTO_FREE char *path = path_join(folder, REPORT_NAME);
	AUTO_BUFFER text = { 0 };
	AUTO_JSON report = NULL;
	if (access(path, F_OK) == 0)
		TRY(error_about(file_read(path, REPORT_MAX_BYTES, &text) ?: json_parse(buffer_bytes(&text), &report),
				path));
	else
		report = json_pack("{ss s{} s{} s[]}", LNT_VERSION_KEY, LNT_FORMAT_VERSION, "machine", "run", "tests");
	json_t *machine = json_object_get(report, "machine"), *fields = json_object_get(report, "run");
	if (!json_is_object(machine) || !json_is_object(fields) || !json_is_array(json_object_get(report, "tests")))
		return error_new(ERR_INPUT, "%s is not a report that `record` wrote", path);
	AUTO_JSON here = machine_describe();
	TRY(error_about(put_label(machine, "name", run.machine, "machine")
				?: put_label(machine, "processor", json_get_text(here, "processor"), "processor")
				?: put_label(fields, DEFAULT_ORDER_FIELD, run.order, "order"),
			folder));
	json_object_update(machine, here);
	*out = TAKE(report);
	return NULL;
}

static struct error *save_report(const char *folder, const json_t *report)
{
	AUTO_FREE char *path = path_join(folder, REPORT_NAME);
	AUTO_BUFFER text = { 0 };
	json_write(report, &text);
	buffer_add_byte(&text, '\n');
	return file_replace(path, buffer_bytes(&text));
}

static char *recording_path(const char *folder, const char *test)
{
	return xasprintf("%s/%s" RECORDING_ENDING, folder, test);
}

struct error *run_folder_has_others(const char *folder, const char *test, bool *out)
{
	AUTO_JSON report = NULL;
	TRY(load_report(folder, (struct run_name){ 0 }, &report));
	const json_t *tests = json_object_get(report, "tests");
	*out = false;
	for (size_t i = 0; i < json_array_size(tests) && !*out; i++) {
		const char *name = json_get_text(json_array_get(tests, i), "name") ?: test;
		AUTO_FREE char *path = recording_path(folder, name);
		*out = !text_equal(name, test) && file_is_regular(path);
	}
	return NULL;
}

/* `recording` may be NULL. */
static struct error *replace_recording(const char *folder, const char *test, const char *recording)
{
	AUTO_FREE char *path = recording_path(folder, test);
	if (recording)
		return file_replace_with_copy(path, recording);
	return unlink(path) == 0 || errno == ENOENT ? NULL : error_errno("removing %s", path);
}

struct error *run_folder_prepare(const char *folder, struct run_name run, const char *test, struct arena *arena,
				 const char **perf_setup)
{
	AUTO_JSON report = NULL;
	TRY(check_test_name(test));
	TRY(folder_create(folder, 0777));
	if (access(folder, W_OK) != 0)
		return error_errno("%s", folder);
	TRY(load_report(folder, run, &report));
	*perf_setup = arena_text(arena, json_get_text(json_object_get(report, NOTES_KEY), "perf"));
	return NULL;
}

struct error *run_folder_add(const char *folder, struct run_name run, const struct recorded_test *test, bool *was_there)
{
	AUTO_CLOSE int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* NFS cannot lock a folder, so there the tests must be recorded one at a time. */
	if (lock >= 0)
		flock(lock, LOCK_EX);
	AUTO_JSON report = NULL;
	TRY(load_report(folder, run, &report));
	json_t *tests = json_object_get(report, "tests"), *fields = json_object_get(report, "run");
	size_t index = 0;
	while (index < json_array_size(tests) &&
	       !text_equal(json_get_text(json_array_get(tests, index), "name"), test->name))
		index++;
	*was_there = json_array_remove(tests, index) == 0;
	/* A run that starts over with its first test is a new night's. */
	if (index == 0)
		json_put(fields, "start_time", json_text(clock_format(test->start_time).text));
	json_put(fields, "end_time", json_text(clock_format(test->end_time).text));
	json_t *entry = json_pack("{ss}", "name", test->name);
	json_object_update(entry, test->metrics);
	json_array_insert_new(tests, index, entry);
	if (test->perf_setup)
		json_put(report, NOTES_KEY, json_pack("{so}", "perf", json_text(test->perf_setup)));
	TRY(replace_recording(folder, test->name, test->recording));
	return save_report(folder, report);
}
