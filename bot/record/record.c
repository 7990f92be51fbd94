#include "bot/record/record.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/record/stack_depths.h"
#include "bot/record/symbol_files.h"
#include "bot/run/binary.h"
#include "model/warnings.h"

struct recorder {
	struct runner *runner;
	const struct record_request *request;
	struct record_result result;
	struct arena arena;
	json_t *metrics;
	double processor_seconds;
	struct profiler *profiler;
	const char *recording;
	struct profile *profile;
};

static void recorder_clear(struct recorder *recorder)
{
	arena_clear(&recorder->arena);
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
		TRY(runner_run(recorder->runner, &request->program, request->timeout, &execution));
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

static struct error *record_with(struct recorder *recorder, enum stack_method stacks, const char **path)
{
	log_progress("%s: recording", recorder->request->program.name);
	return profiler_record(recorder->profiler, &recorder->request->program,
			       (struct recording_request){ .seconds = recorder->processor_seconds,
							   .timeout = recorder->request->timeout,
							   .stacks = stacks },
			       path);
}

/* Without frame pointers, a stack looks whole and skips callers, so only DWARF's stacks can tell. Those are large. */
static struct error *record_stacks(struct recorder *recorder)
{
	const char *unwound = NULL;
	SCOPED(profile) by_pointers = NULL;
	SCOPED(profile) by_dwarf = NULL;
	recorder->result.stacks = STACKS_FRAME_POINTERS;
	TRY(record_with(recorder, STACKS_FRAME_POINTERS, &recorder->recording));
	TRY(symbol_files_keep(recorder->recording, NULL, NULL, &by_pointers));
	SCOPED(error)
	err = record_with(recorder, STACKS_DWARF, &unwound) ?: symbol_files_keep(unwound, NULL, NULL, &by_dwarf);
	if (!err && stacks_lack_callers(by_pointers, by_dwarf)) {
		recorder->result.stacks = STACKS_DWARF;
		recorder->recording = unwound;
	}
	return error_is(err, ERR_INPUT) ? NULL : TAKE(err);
}

/* With the setup of the folder's earlier tests if there is one, and afresh if that no longer works. */
static struct error *make_recording(struct recorder *recorder, const char *setup)
{
	const struct record_request *request = recorder->request;
	TRY(profiler_open(recorder->runner, request->timeout, setup, &recorder->profiler));
	SCOPED(error)
	err = request->stacks ? record_stacks(recorder) : record_with(recorder, STACKS_NONE, &recorder->recording);
	if (recorder->profiler->is_tried || !error_is(err, ERR_INPUT))
		return TAKE(err);
	profiler_free(TAKE(recorder->profiler));
	return make_recording(recorder, NULL);
}

static struct error *take_profile(struct recorder *recorder, const char *setup)
{
	const struct record_request *request = recorder->request;
	TRY(make_recording(recorder, setup));
	TRY(symbol_files_keep(recorder->recording, request->folder, request->program.name, &recorder->profile));
	if (!profile_has_cost(recorder->profile))
		return error_new(ERR_INPUT, "it ran too briefly in user code to be sampled");

	vector_for_each(event, &recorder->profile->events)
		recorder->result.samples += event->total.samples;
	snprintf(recorder->result.events, sizeof recorder->result.events, "%s", recorder->profiler->events);
	const char *warning = profile_warning_on_bot(recorder->profile, &recorder->arena);
	if (warning)
		log_warning("%s: %s", request->program.name, warning);
	return NULL;
}

/* The times stand without a profile. */
static struct error *try_profile(struct recorder *recorder, const char *setup)
{
	SCOPED(error) err = take_profile(recorder, setup);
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
	const char *perf_setup = NULL;
	TRY(run_folder_prepare(request->folder, request->run, test.name, &recorder.arena, &perf_setup));
	/* The folder's report has been read, and must not count in the program's memory. */
	malloc_trim(0);
	TRY(take_times(&recorder));
	if (!recorder.result.failed)
		TRY(try_profile(&recorder, perf_setup) ?: note_binary(&recorder));
	test.recording = recorder.recording;
	test.perf_setup = recorder.recording ? recorder.profiler->setup : NULL;
	test.end_time = clock_now();
	TRY(run_folder_add(request->folder, request->run, &test, &recorder.result.replaced));
	*out = recorder.result;
	return NULL;
}
