#include "bot/record/record.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/record/symbol_files.h"
#include "bot/run/binary.h"
#include "model/warnings.h"

/* Frame pointers work if their stacks are this deep, beside those that DWARF gives. */
#define ENOUGH_DEPTH 0.9
/* For a warning about the profile. */
enum { ENOUGH_SAMPLES = 100, FEW_LOST = 5 };

struct recorder {
	struct runner *runner;
	const struct record_request *request;
	struct record_result result;
	json_t *metrics;
	double processor_seconds;
	struct profiler *profiler;
	const char *recording;
	struct profile *profile;
};

static void recorder_clear(struct recorder *recorder)
{
	json_decref(recorder->metrics);
	profiler_free(recorder->profiler);
	profile_free(recorder->profile);
}

static void add_sample(json_t *metrics, const char *name, double value)
{
	if (!json_object_get(metrics, name))
		json_put(metrics, name, json_array());
	json_push(json_object_get(metrics, name), json_number(value));
}

/* The first run only warms the caches. */
static struct error *take_times(struct recorder *recorder)
{
	const struct record_request *request = recorder->request;
	struct record_result *result = &recorder->result;
	result->best_time = result->peak_bytes = recorder->processor_seconds = INFINITY;
	for (size_t run = 0; run <= request->repeat; run++) {
		struct execution execution;
		log_progress("%s: %zu of %zu runs timed", request->program.name, run - !!run, request->repeat);
		TRY(runner_run(recorder->runner, &request->program, &execution));
		if (execution.failure) {
			log_warning("%s is recorded as failed: it %s", request->program.name, execution.failure);
			result->failed = true;
			json_object_clear(recorder->metrics);
			break;
		}
		if (run == 0)
			continue;
		double time = execution.wall - (isnan(execution.waited) ? 0 : execution.waited);
		add_sample(recorder->metrics, "execution_time", time);
		add_sample(recorder->metrics, "user_time", execution.user);
		add_sample(recorder->metrics, "mem_bytes", execution.peak_bytes);
		result->best_time = fmin(result->best_time, time);
		result->peak_bytes = isnan(execution.peak_bytes) ? NAN : MIN(execution.peak_bytes, result->peak_bytes);
		recorder->processor_seconds = fmin(recorder->processor_seconds, execution.user + execution.system);
	}
	if (isnan(result->peak_bytes))
		json_object_del(recorder->metrics, "mem_bytes");
	json_put(recorder->metrics, "execution_status", json_integer(result->failed));
	return NULL;
}

/* The C library seldom has frame pointers, and is at the root of every stack, so it would speak against them all. */
static bool counts_for_depth(const struct profile_frame *frame)
{
	const char *file = path_name(frame->binary ?: "");
	return frame->name && !text_equal(frame->name, "_start") && !text_after(file, "libc.so") &&
	       !text_after(file, "libc-") && !text_after(file, "ld-") && !text_after(frame->name, "__libc_start");
}

/* The mean number of the program's own functions on a sample's stack. */
static struct error *mean_depth(const char *recording, double *out)
{
	SCOPED(profile) profile = NULL;
	TRY(symbol_files_keep(recording, NULL, false, &profile));
	AUTO_FREE uint32_t *depths = xcalloc(profile->calls.count + 1, sizeof *depths);
	double frames = 0, samples = 0;
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		depths[i] = (call->caller == NO_CALLER ? 0 : depths[call->caller]) +
			    counts_for_depth(&profile->frames.items[call->frame]);
		for (size_t event = 0; event < profile->events.count; event++) {
			frames += depths[i] * (double)call->costs[event].samples;
			samples += (double)call->costs[event].samples;
		}
	}
	*out = frames / fmax(samples, 1);
	return NULL;
}

static struct error *record_with(struct recorder *recorder, enum stack_method stacks, const char **path)
{
	log_progress("%s: recording", recorder->request->program.name);
	return profiler_record(recorder->profiler, &recorder->request->program,
			       (struct recording_request){ .seconds = recorder->processor_seconds, .stacks = stacks },
			       path);
}

/* Without frame pointers, a stack looks whole and skips callers, so only DWARF's stacks can tell. Those are large. */
static struct error *record_stacks(struct recorder *recorder)
{
	const char *unwound = NULL;
	double by_pointers, by_dwarf = 0;
	recorder->result.stacks = STACKS_FRAME_POINTERS;
	TRY(record_with(recorder, STACKS_FRAME_POINTERS, &recorder->recording));
	TRY(mean_depth(recorder->recording, &by_pointers));
	SCOPED(error) err = record_with(recorder, STACKS_DWARF, &unwound) ?: mean_depth(unwound, &by_dwarf);
	if (by_pointers < ENOUGH_DEPTH * by_dwarf) {
		recorder->result.stacks = STACKS_DWARF;
		recorder->recording = unwound;
	}
	return error_is(err, ERR_INPUT) ? NULL : TAKE(err);
}

static struct error *take_profile(struct recorder *recorder)
{
	const struct record_request *request = recorder->request;
	bool has_others;
	TRY(profiler_open(recorder->runner, &recorder->profiler));
	TRY(request->stacks ? record_stacks(recorder) : record_with(recorder, STACKS_NONE, &recorder->recording));
	TRY(run_folder_has_others(request->folder, request->program.name, &has_others));
	TRY(symbol_files_keep(recorder->recording, request->folder, !has_others, &recorder->profile));
	if (!profile_has_cost(recorder->profile))
		return error_new(ERR_INPUT, "it ran too briefly in user code to be sampled");

	vector_for_each(event, &recorder->profile->events)
		recorder->result.samples += event->total.samples;
	snprintf(recorder->result.events, sizeof recorder->result.events, "%s", recorder->profiler->events);
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings warnings = { 0 };
	/* The kernel drops a sample now and then, which nobody need act on. */
	if (recorder->profile->lost < recorder->result.samples / 100 + FEW_LOST)
		recorder->profile->lost = 0;
	profile_warnings(recorder->profile, &arena, &warnings);
	if (warnings.count && recorder->result.samples >= ENOUGH_SAMPLES)
		log_warning("%s: %s", request->program.name, warnings.items[0]);
	return NULL;
}

/* The times stand without a profile. */
static struct error *try_profile(struct recorder *recorder)
{
	SCOPED(error) err = take_profile(recorder);
	if (!error_is(err, ERR_INPUT) && !error_is(err, ERR_NOT_FOUND) && !error_is(err, ERR_CONFLICT))
		return TAKE(err);
	log_warning("%s has its times, but no profile: %s", recorder->request->program.name, error_text(err));
	profile_free(TAKE(recorder->profile));
	recorder->recording = NULL;
	return NULL;
}

static struct error *note_binary(struct recorder *recorder)
{
	const struct program *program = &recorder->request->program;
	struct binary_hash hash;
	TRY(binary_hash(recorder->runner, program, recorder->profile, &hash));
	double size = binary_code_size(program, recorder->profile);
	if (*hash.text)
		json_put(recorder->metrics, "hash", json_text(hash.text));
	if (!isnan(size))
		json_put(recorder->metrics, "code_size", json_number(size));
	return NULL;
}

struct error *record_test(struct runner *runner, const struct record_request *request, struct record_result *out)
{
	__attribute__((cleanup(recorder_clear))) struct recorder recorder = { .runner = runner,
									      .request = request,
									      .metrics = json_object() };
	struct recorded_test test = { .name = request->program.name,
				      .metrics = recorder.metrics,
				      .start_time = clock_now() };
	TRY(run_folder_prepare(request->folder, request->run, test.name));
	/* The folder's report has been read, and must not count in the program's memory. */
	malloc_trim(0);
	TRY(take_times(&recorder));
	if (!recorder.result.failed)
		TRY(try_profile(&recorder) ?: note_binary(&recorder));
	test.recording = recorder.recording;
	test.end_time = clock_now();
	TRY(run_folder_add(request->folder, request->run, &test, &recorder.result.replaced));
	*out = recorder.result;
	return NULL;
}
