#include "bot/record/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "bot/run/machine.h"
#include "formats/lnt/version.h"
#include "formats/report/report.h"

#define REPORT_NAME "record-results.json"
#define RECORDING_ENDING ".perf_data"
/*
 * The report's key for {"perf": SETUP, "tests": {NAME: {"time": SECONDS, "commit": HASH}}}, which only `record` reads.
 */
#define NOTES_KEY "record"
/* A test that began so many seconds before another is of an earlier night. */
#define NIGHT_SECONDS (12 * 3600)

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

/* The lock lasts until the descriptor is closed. NFS has none, so there the tests must be recorded one at a time. */
static int lock_folder(const char *folder)
{
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	return lock;
}

/* It is added if it is not there. */
static json_t *object_at(json_t *parent, const char *key)
{
	if (!json_is_object(json_object_get(parent, key)))
		json_put(parent, key, json_object());
	return json_object_get(parent, key);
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

static double time_of(const json_t *note)
{
	return json_number_value(json_object_get(note, "time"));
}

/* `own` is the note of the test's last recording. Tests may run in different checkouts, so only its commit counts. */
static bool is_of_earlier_run(const json_t *note, const json_t *own, const struct recorded_test *test)
{
	const char *commit = json_get_text(own, "commit");
	bool has_moved = commit && test->commit && !text_equal(commit, test->commit);
	return (note && test->start_time - time_of(note) > NIGHT_SECONDS) ||
	       (has_moved && text_equal(json_get_text(note, "commit"), commit));
}

/* Under a name that no scan reads. A test that failed has no recording. */
static struct error *set_recording_aside(const char *folder, const char *test)
{
	AUTO_FREE char *path = recording_path(folder, test);
	AUTO_FREE char *aside = xasprintf("%s" SET_ASIDE_ENDING, path);
	return rename(path, aside) == 0 || errno == ENOENT ? NULL : error_errno("renaming %s", path);
}

static struct error *copy_report_aside(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, REPORT_NAME);
	AUTO_FREE char *aside = xasprintf("%s" SET_ASIDE_ENDING, path);
	return file_replace_with_copy(aside, path);
}

/* The test's own result goes too, so that it is not sent again if the test is interrupted. */
static struct error *set_earlier_run_aside(const char *folder, json_t *report, const struct recorded_test *test,
					   size_t *others)
{
	json_t *notes = object_at(object_at(report, NOTES_KEY), "tests"), *tests = json_object_get(report, "tests");
	AUTO_JSON own = json_incref(json_object_get(notes, test->name));
	if (!is_of_earlier_run(own, own, test))
		return NULL;
	TRY(copy_report_aside(folder));
	double start = test->start_time;
	for (size_t i = json_array_size(tests); i-- > 0;) {
		const char *name = json_get_text(json_array_get(tests, i), "name") ?: "";
		const json_t *note = json_object_get(notes, name);
		if (!is_of_earlier_run(note, own, test)) {
			start = note ? MIN(start, time_of(note)) : start;
			continue;
		}
		*others += !text_equal(name, test->name);
		TRY(check_test_name(name) ?: set_recording_aside(folder, name));
		json_object_del(notes, name);
		json_array_remove(tests, i);
	}
	json_t *fields = json_object_get(report, "run");
	json_put(fields, "start_time", json_text(clock_format(start).text));
	if (!json_array_size(tests))
		json_object_del(fields, DEFAULT_ORDER_FIELD);
	json_object_del(json_object_get(report, NOTES_KEY), "perf");
	return save_report(folder, report);
}

struct error *run_folder_prepare(const char *folder, struct run_name run, const struct recorded_test *test,
				 struct arena *arena, struct folder_state *out)
{
	TRY(check_test_name(test->name));
	TRY(folder_create(folder, 0777));
	if (access(folder, W_OK) != 0)
		return error_errno("%s", folder);
	AUTO_CLOSE int lock = lock_folder(folder);
	AUTO_JSON report = NULL;
	struct folder_state state = { 0 };
	TRY(load_report(folder, (struct run_name){ .machine = run.machine }, &report));
	/* Whoever names the order that the folder has means that very run. */
	if (!run.order || !json_get_text(json_object_get(report, "run"), DEFAULT_ORDER_FIELD))
		TRY(set_earlier_run_aside(folder, report, test, &state.tests_set_aside));
	TRY(error_about(put_label(json_object_get(report, "run"), DEFAULT_ORDER_FIELD, run.order, "order"), folder));
	const char *setup = json_get_text(json_object_get(report, NOTES_KEY), "perf");
	state.perf_setup = setup ? arena_text(arena, setup) : NULL;
	*out = state;
	return NULL;
}

struct error *run_folder_add(const char *folder, struct run_name run, const struct recorded_test *test, bool *was_there)
{
	AUTO_CLOSE int lock = lock_folder(folder);
	AUTO_JSON report = NULL;
	TRY(load_report(folder, run, &report));
	json_t *tests = json_object_get(report, "tests"), *fields = json_object_get(report, "run");
	size_t index = 0;
	while (index < json_array_size(tests) &&
	       !text_equal(json_get_text(json_array_get(tests, index), "name"), test->name))
		index++;
	*was_there = json_array_remove(tests, index) == 0;
	if (index == 0)
		json_put(fields, "start_time", json_text(clock_format(test->start_time).text));
	json_put(fields, "end_time", json_text(clock_format(test->end_time).text));
	json_t *entry = json_pack("{ss}", "name", test->name), *notes = object_at(report, NOTES_KEY);
	json_object_update(entry, test->metrics);
	json_array_insert_new(tests, index, entry);
	json_put(object_at(notes, "tests"), test->name,
		 json_pack("{sI so}", "time", (json_int_t)test->start_time, "commit", json_text(test->commit)));
	if (test->perf_setup)
		json_put(notes, "perf", json_text(test->perf_setup));
	TRY(replace_recording(folder, test->name, test->recording));
	return save_report(folder, report);
}
