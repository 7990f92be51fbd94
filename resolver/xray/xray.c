#include "resolver/xray/xray.h"

#include "base/file.h"
#include "base/text.h"
#include "model/identity.h"
#include "model/threshold.h"
#include "resolver/symbol_names.h"
#include "resolver/xray/libraries.h"
#include "resolver/xray/map.h"
#include "resolver/xray/trace.h"

#define NO_FRAME UINT32_MAX

char *xray_program_of(const char *log)
{
	const char *name = path_name(log);
	const char *program = text_after(name, "xray-log.") ?: name;
	const char *dot = strrchr(program, '.');
	int length = (int)(dot && dot > program ? (size_t)(dot - program) : strlen(program));
	return xasprintf("%.*s%.*s", (int)(name - log), log, length, program);
}

struct function {
	struct xray_sled sled;
	uint32_t frame; /* NO_FRAME until it is called. */
	struct cost *costs;
};

/* One instrumented binary, and where its costs go in the profile. */
struct program {
	uint32_t binary;
	const struct module *module;
	VECTOR(struct function) functions; /* By id - 1. */
	enum unresolved_reason reason;	   /* Why there are none. */
};

struct builder {
	struct profile *profile;
	const struct resolve_options *options;

	VECTOR(struct program) programs; /* Numbered like the profile's binaries. */
};

static void builder_clear(struct builder *builder)
{
	vector_for_each(program, &builder->programs)
		vector_clear(&program->functions);
	vector_clear(&builder->programs);
	profile_free(builder->profile);
}

static void load_functions(struct profile *profile, const char *path, struct program *program)
{
	const struct elf_file *file = module_elf(program->module);
	if (!file) {
		program->reason = module_reason(program->module);
		profile_add_note(profile, "The XRay log's program was looked for as %s.", path);
		return;
	}
	AUTO_VECTOR struct xray_map map = { 0 };
	SCOPED(error) err = xray_map_read(file, &map);
	if (err) {
		program->reason = UNRESOLVED_BINARY_UNREADABLE;
		profile_add_note(profile, "%s cannot be used: %s.", path, error_text(err));
	}
	vector_for_each(sled, &map)
		if (sled->id > program->functions.count)
			vector_push(&program->functions, (struct function){ .sled = *sled, .frame = NO_FRAME });
}

/* Its number in the profile. The module may be NULL. */
static uint32_t add_binary(struct builder *builder, struct xray_binary found)
{
	struct profile *profile = builder->profile;
	for (uint32_t i = 0; i < builder->programs.count; i++)
		if (text_equal(profile->binaries.items[i].path, found.path))
			return i;

	struct program *program = vector_add(&builder->programs);
	*program = (struct program){ .binary = (uint32_t)profile->binaries.count,
				     .module = found.module,
				     .reason = UNRESOLVED_BINARY_MISSING };
	struct build_id id = found.module ? module_build_id(found.module) : (struct build_id){ 0 };
	struct profile_binary *binary = vector_add(&profile->binaries);
	binary->path = arena_text(&profile->arena, found.path);
	binary->build_id = id.size ? arena_text(&profile->arena, build_id_format(&id).text) : NULL;
	binary->costs = profile_new_costs(profile);
	if (found.module)
		load_functions(profile, found.path, program);
	return program->binary;
}

static struct cost *unresolved_costs(struct profile *profile, uint32_t binary, enum unresolved_reason reason)
{
	vector_for_each(row, &profile->unresolved)
		if (row->binary == binary && row->reason == reason)
			return row->costs;
	struct cost *costs = profile_new_costs(profile);
	vector_push(&profile->unresolved,
		    (struct profile_unresolved){ .binary = binary, .reason = reason, .costs = costs });
	return costs;
}

/* A function with no name: its cost is unresolved. */
static struct function add_unknown(struct profile *profile, uint32_t binary, enum unresolved_reason reason)
{
	struct function function = { .costs = unresolved_costs(profile, binary, reason) };
	const char *path = profile->binaries.items[binary].path;
	while (function.frame < profile->frames.count &&
	       (profile->frames.items[function.frame].name || profile->frames.items[function.frame].binary != path))
		function.frame++;
	if (function.frame == profile->frames.count)
		vector_push(&profile->frames, (struct profile_frame){ .binary = path });
	return function;
}

static struct function add_function(struct profile *profile, const struct program *program,
				    const struct xray_sled *sled)
{
	struct location found = xray_sled_locate(program->module, sled);
	if (!found.symbol.name)
		return add_unknown(profile, program->binary, found.reason);
	struct profile_symbol *symbol = vector_add(&profile->symbols);
	symbol->binary = program->binary;
	symbol_names_set(program->module, &found.symbol, &profile->arena, symbol);
	symbol->address = found.symbol.address.value;
	symbol->size = found.symbol.size;
	symbol->costs = profile_new_costs(profile);
	const char *path = profile->binaries.items[program->binary].path;
	vector_push(&profile->frames, (struct profile_frame){ .binary = path,
							      .name = symbol->name,
							      .raw_name = symbol->raw_name,
							      .source_file = symbol->source_file,
							      .is_global = symbol->is_global });
	return (struct function){ .frame = (uint32_t)profile->frames.count - 1, .costs = symbol->costs };
}

/* What one log means by a binary's number. */
struct numbered_binary {
	uint32_t highest_function; /* UINT32_MAX if an id is impossible, and 0 if nothing in it was called. */
	uint32_t binary;	   /* In the profile. */
	struct function unknown;   /* If this has costs, it stands for all of the binary's functions. */
};

/* A log has no build id. An id that the map lacks is the one sign that it came from another build. */
static bool fits(const struct builder *builder, const struct numbered_binary *numbered)
{
	return numbered->highest_function <= builder->programs.items[numbered->binary].functions.count;
}

static void leave_unresolved(struct builder *builder, struct numbered_binary *numbered)
{
	const struct program *program = &builder->programs.items[numbered->binary];
	numbered->unknown = add_unknown(builder->profile, numbered->binary,
					program->functions.count ? UNRESOLVED_BUILD_ID_MISMATCH : program->reason);
}

/* If one library does not fit its number, the others may not have theirs either. */
static void identify_libraries(struct builder *builder, const struct xray_libraries *libraries,
			       struct numbered_binary *binaries)
{
	bool all_fit = true;
	for (size_t number = 1; number < XRAY_MOST_BINARIES; number++) {
		if (!binaries[number].highest_function)
			continue;
		bool is_known = number <= libraries->list.count && libraries->list.items[number - 1].module;
		binaries[number].binary =
			add_binary(builder, is_known ? libraries->list.items[number - 1]
						     : (struct xray_binary){ .path = XRAY_LIBRARIES_PATH });
		all_fit &= !is_known || fits(builder, &binaries[number]);
	}
	for (struct numbered_binary *library = binaries + 1; library < binaries + XRAY_MOST_BINARIES; library++)
		if (library->highest_function && !(all_fit && fits(builder, library)))
			leave_unresolved(builder, library);
	if (libraries->missing)
		profile_add_note(builder->profile, "The XRay log's libraries cannot be told apart without %s.",
				 libraries->missing);
}

static void identify_binaries(struct builder *builder, const struct recording *log, const struct xray_trace *trace,
			      struct numbered_binary *binaries)
{
	bool calls_libraries = false;
	vector_for_each(call, &trace->calls) {
		uint32_t *highest = &binaries[xray_binary_number(call)].highest_function;
		*highest = MAX(*highest, xray_function_number(call) ?: UINT32_MAX);
		calls_libraries |= xray_binary_number(call) != 0;
	}
	const struct resolve_options *options = builder->options;
	AUTO_FREE char *path = xstrdup(options->xray_binary) ?: xray_program_of(recording_name(log));
	struct module_spec spec = { .path = path, .recording.path = log->path };
	struct xray_binary program = { .path = path, .module = module_open(options->cache, options->finder, &spec) };
	binaries[0].binary = add_binary(builder, program);
	if (!fits(builder, &binaries[0]))
		leave_unresolved(builder, &binaries[0]);

	__attribute__((cleanup(xray_libraries_clear))) struct xray_libraries libraries = { 0 };
	if (calls_libraries && module_elf(program.module) && !binaries[0].unknown.costs)
		xray_libraries_find(program, log, options, &libraries);
	identify_libraries(builder, &libraries, binaries);
}

static void add_calls(struct builder *builder, const struct recording *log, const struct xray_trace *trace)
{
	struct profile *profile = builder->profile;
	AUTO_FREE struct numbered_binary *binaries = xcalloc(XRAY_MOST_BINARIES, sizeof *binaries);
	identify_binaries(builder, log, trace, binaries);
	uint32_t first = (uint32_t)profile->calls.count;
	vector_for_each(call, &trace->calls) {
		struct numbered_binary *numbered = &binaries[xray_binary_number(call)];
		struct program *program = &builder->programs.items[numbered->binary];
		struct function *function = numbered->unknown.costs
						    ? &numbered->unknown
						    : &program->functions.items[xray_function_number(call) - 1];
		if (function->frame == NO_FRAME)
			*function = add_function(profile, program, &function->sled);
		struct profile_call *node = vector_add(&profile->calls);
		node->caller = call->caller == NO_CALLER ? NO_CALLER : first + call->caller;
		node->frame = function->frame;
		node->costs = arena_copy(&profile->arena, &call->self, sizeof call->self);
		cost_add(function->costs, call->self);
		cost_add(profile->binaries.items[program->binary].costs, call->self);
		cost_add(&profile->events.items[0].total, call->self);
	}
}

static struct error *add_log(struct builder *builder, const struct recording *log)
{
	struct profile *profile = builder->profile;
	AUTO_CLOSE int fd = -1;
	uint64_t size;
	SCOPED(xray_trace) trace = NULL;
	TRY(file_open_regular(log->path, &fd, &size));
	TRY(xray_trace_read(fd, size, &trace));

	const char *event = trace->in_nanoseconds ? "xray-ns" : "xray-ticks";
	if (!profile->events.count)
		vector_push(&profile->events, (struct profile_event){ .name = event });
	if (!text_equal(profile->events.items[0].name, event))
		return error_new(ERR_INPUT, "its clock is not that of the test's other logs");
	add_calls(builder, log, trace);

	profile->incomplete |= trace->is_truncated;
	if (trace->unfinished)
		profile_add_note(profile,
				 "%" PRIu64 " calls had not returned when the log ended. Only their time is counted.",
				 trace->unfinished);
	if (trace->unmatched)
		profile_add_note(profile,
				 "%" PRIu64 " returns belong to calls from before the log began, and are not counted.",
				 trace->unmatched);
	return NULL;
}

struct error *xray_resolve(const struct recording *logs, size_t count, const struct resolve_options *options,
			   struct profile **out)
{

	__attribute__((cleanup(builder_clear))) struct builder builder = {
		.profile = profile_new(recording_name(&logs[0]), ORIGIN_XRAY),
		.options = options,

	};
	for (size_t i = 0; i < count; i++)
		TRY(error_wrap(add_log(&builder, &logs[i]), "%s", recording_name(&logs[i])));
	profile_apply_threshold(builder.profile, options->threshold);
	*out = TAKE(builder.profile);
	return NULL;
}
