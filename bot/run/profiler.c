#include "bot/run/profiler.h"

#include <math.h>

#include "base/text.h"
#include "bot/run/machine.h"
#include "resolver/resolve.h"
#include "resolver/symbols/finder.h"

/*
 * The rate is perf's default for a program of one second, and falls with the root of the length. It has no steps,
 * since sampling takes time of its own, and a step in that would look like one in the program.
 */
#define RATE_AT_ONE_SECOND 4000
enum { HIGHEST_RATE = 10000, LOWEST_RATE = 50 };
/* A sample for DWARF holds 8 kB of the stack. Frame pointers get the same rate, so that the two cost much the same. */
enum { RATE_DIVISOR_FOR_STACKS = 4 };
/* What perf may take beyond the timeout of the program. */
enum { PERF_OWN_SECONDS = 60 };
/* The highest perf_event_paranoid that lets users sample their own programs. */
enum { MOST_PARANOID = 2 };

void profiler_free(struct profiler *profiler)
{
	if (profiler)
		arena_clear(&profiler->arena);
	free(profiler);
}

struct error *profiler_record(struct profiler *profiler, const struct program *program,
			      struct recording_request request, const char **path)
{
	struct arena *arena = &profiler->arena;
	AUTO_FREE char *file = scratch_new_path(profiler->runner->scratch);
	double rate = fmin(RATE_AT_ONE_SECOND / sqrt(request.seconds), HIGHEST_RATE);
	rate = fmax(rate / (request.stacks ? RATE_DIVISOR_FOR_STACKS : 1), LOWEST_RATE);
	const char *frequency = arena_printf(arena, "%.0f", fmin(rate, (double)profiler->highest_rate));
	struct strings words = words_joined(
		arena, WORDS("perf", "record", "-e", profiler->events, "-F", frequency, "-o", file), profiler->options);
	if (request.stacks)
		words = words_joined(arena, words,
				     WORDS("--call-graph", request.stacks == STACKS_DWARF ? "dwarf" : "fp"));
	words = words_joined(arena, words_joined(arena, words, WORDS("--")), program->words);

	struct execution execution;
	TRY(runner_run(profiler->runner, &(struct program){ .name = "perf", .words = words, .folder = program->folder },
		       request.timeout ? 2 * request.timeout + PERF_OWN_SECONDS : 0, &execution));
	if (execution.failure)
		return error_new(ERR_INPUT, "perf record, or the program under it, %s", execution.failure);
	*path = arena_text(arena, file);
	return NULL;
}

/* Some boards and virtual machines list counters that never give a sample. */
static struct error *try_setup(struct profiler *profiler, double timeout)
{
	const struct program busy = { .words = WORDS("/bin/sh", "-c",
						     "i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done") };
	const char *path;
	bool has_samples = false;
	TRY(profiler_record(profiler, &busy, (struct recording_request){ .timeout = timeout }, &path));
	SCOPED(finder) nowhere = folder_finder_new(&(struct folder_finder_options){ 0 });
	TRY(resolve_files(&(struct recording){ .path = path, .name = "perf's recording" }, 1,
			  &(struct resolve_options){ .finder = nowhere }, &has_samples));
	return has_samples ? NULL : error_new(ERR_INPUT, "perf record took no samples of %s", profiler->events);
}

static struct error *explain(const struct runner *runner, const struct error *failure)
{
	AUTO_BUFFER output = { 0 };
	int64_t paranoid = MOST_PARANOID;
	TRY(runner_output(runner, &output));
	if (!strstr(buffer_text(&output), "perf_event_paranoid"))
		return error_new(ERR_NOT_FOUND, "%s", error_text(failure));
	if (machine_kernel_setting("perf_event_paranoid", &paranoid) && paranoid > MOST_PARANOID)
		return error_new(ERR_NOT_FOUND,
				 "kernel.perf_event_paranoid is %" PRId64 ", which forbids perf: run `sudo sysctl "
				 "kernel.perf_event_paranoid=2`, and put that setting into /etc/sysctl.d to keep it",
				 paranoid);
	return error_new(
		ERR_NOT_FOUND,
		"the kernel forbids perf, although kernel.perf_event_paranoid allows it: a container needs the "
		"capability PERFMON, and a seccomp profile that allows perf_event_open");
}

/* The options that this perf knows are in its usage text. */
static struct error *read_usage(struct runner *runner, struct buffer *usage)
{
	struct execution execution;
	TRY(runner_run_tool(runner, &(struct program){ .name = "perf", .words = WORDS("perf", "record", "-h") },
			    &execution));
	TRY(runner_output(runner, usage));
	if (strstr(buffer_text(usage), "--event"))
		return NULL;
	return error_new(
		ERR_NOT_FOUND,
		"perf %s. Install it: the package is linux-perf on Debian, and linux-tools-$(uname -r) on Ubuntu",
		execution.failure ?: "lacks `perf record`");
}

struct setup {
	const char *events;
	bool skips_bpf;	       /* Listening for BPF programs adds a second to each recording. */
	const char *build_ids; /* The option that gives them. */
};

struct setups VECTOR_OF(struct setup);

#define SKIP_BPF "--no-bpf-event"
/* Since Linux 5.12 the kernel gives each build id as the file is mapped. Before, perf reads them afterwards. */
#define IDS_FROM_KERNEL "--buildid-mmap"

/* The best first. */
static struct setups list_setups(struct arena *arena)
{
	const char *const events[] = { machine_cycle_events(arena), "cpu-clock:u" };
	const char *const build_ids[] = { IDS_FROM_KERNEL, "--buildid-all" };
	struct setups setups = { 0 };
	for (size_t event = !events[0]; event < COUNT_OF(events); event++) {
		for (size_t ids = 0; ids < COUNT_OF(build_ids); ids++) {
			vector_push(&setups,
				    { .events = events[event], .skips_bpf = true, .build_ids = build_ids[ids] });
			vector_push(&setups, { .events = events[event], .build_ids = build_ids[ids] });
		}
	}
	return setups;
}

static bool suits_usage(const struct setup *setup, const char *usage)
{
	return setup->skips_bpf == !!strstr(usage, SKIP_BPF) &&
	       (!text_equal(setup->build_ids, IDS_FROM_KERNEL) || strstr(usage, IDS_FROM_KERNEL));
}

static void use_setup(struct profiler *profiler, const struct setup *setup)
{
	profiler->events = setup->events;
	profiler->options = words_joined(&profiler->arena, WORDS("--no-buildid-cache", setup->build_ids),
					 setup->skips_bpf ? WORDS(SKIP_BPF) : (struct strings){ 0 });
	profiler->setup = arena_printf(&profiler->arena, "-e %s %s%s", setup->events, setup->build_ids,
				       setup->skips_bpf ? " " SKIP_BPF : "");
}

static struct error *try_setups(struct profiler *profiler, struct setups setups, double timeout)
{
	AUTO_BUFFER usage = { 0 };
	SCOPED(error) failure = NULL;
	TRY(read_usage(profiler->runner, &usage));
	profiler->is_tried = true;
	vector_for_each(setup, &setups) {
		if (!suits_usage(setup, buffer_text(&usage)))
			continue;
		use_setup(profiler, setup);
		error_free(failure);
		failure = try_setup(profiler, timeout);
		if (!error_is(failure, ERR_INPUT))
			return TAKE(failure);
	}
	return explain(profiler->runner, failure);
}

struct error *profiler_open(struct runner *runner, double timeout, const char *known, struct profiler **out)
{
	SCOPED(profiler) profiler = NEW(struct profiler);
	profiler->runner = runner;
	profiler->highest_rate = HIGHEST_RATE;
	machine_kernel_setting("perf_event_max_sample_rate", &profiler->highest_rate);
	AUTO_VECTOR struct setups setups = list_setups(&profiler->arena);
	bool is_known = false;
	for (size_t i = 0; known && !is_known && i < setups.count; i++) {
		use_setup(profiler, &setups.items[i]);
		is_known = text_equal(profiler->setup, known);
	}
	if (!is_known)
		TRY(try_setups(profiler, setups, timeout));
	*out = TAKE(profiler);
	return NULL;
}
