#include "bot/record/stack_depths.h"

#include <math.h>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "model/pairing.h"

/* Of the samples, the most that may lack callers. */
#define TOLERATED_SHARE 0.1
/* The shallowest of fewer stacks of a function says little, since they may have come by different paths. */
enum { ENOUGH_SAMPLES = 10 };

/* The samples with one stack. Its depth counts the program's own functions, and it ends in one of them. */
struct stack {
	size_t function;
	uint32_t depth;
	uint64_t samples;
};

struct stacks VECTOR_OF(struct stack);

/* Of the stacks that end in one function, by side. */
struct function {
	uint32_t least_depth[SIDES];
	uint64_t samples[SIDES];
};

/* The C library seldom has frame pointers, and is at the root of every stack, so it would speak against them all. */
static bool is_own_function(const struct profile_frame *frame)
{
	const char *file = path_name(frame->binary ?: "");
	return frame->name && !text_equal(frame->name, "_start") && !text_after(file, "libc.so") &&
	       !text_after(file, "libc-") && !text_after(file, "ld-") && !text_after(frame->name, "__libc_start");
}

/* Functions are numbered by `names`. */
static struct stacks list_stacks(const struct profile *profile, struct names *names)
{
	struct stacks stacks = { 0 };
	AUTO_FREE uint32_t *depths = xcalloc(profile->calls.count + 1, sizeof *depths);
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		const struct profile_frame *frame = &profile->frames.items[call->frame];
		depths[i] = (call->caller == NO_CALLER ? 0 : depths[call->caller]) + is_own_function(frame);
		uint64_t samples = 0;
		for (size_t event = 0; event < profile->events.count; event++)
			samples += call->costs[event].samples;
		if (samples && is_own_function(frame))
			vector_push(
				&stacks,
				{ .function = names_add(names, frame->name), .depth = depths[i], .samples = samples });
	}
	return stacks;
}

static void note_depths(struct stacks stacks, enum side side, struct function *functions)
{
	vector_for_each(stack, &stacks) {
		struct function *function = &functions[stack->function];
		if (!function->samples[side] || stack->depth < function->least_depth[side])
			function->least_depth[side] = stack->depth;
		function->samples[side] += stack->samples;
	}
}

/* The share of a side's samples that are shallower than any of the other's in their function. NaN if none can tell. */
static double shallower_share(struct stacks stacks, enum side side, const struct function *functions, uint64_t enough)
{
	double judged = 0, shallower = 0;
	vector_for_each(stack, &stacks) {
		const struct function *function = &functions[stack->function];
		if (MIN(function->samples[BEFORE], function->samples[AFTER]) < enough)
			continue;
		judged += (double)stack->samples;
		shallower += stack->depth < function->least_depth[!side] ? (double)stack->samples : 0;
	}
	return judged ? shallower / judged : NAN;
}

bool stacks_lack_callers(const struct profile *tried, const struct profile *reference)
{
	AUTO_NAMES names = { 0 };
	AUTO_VECTOR struct stacks before = list_stacks(reference, &names);
	AUTO_VECTOR struct stacks after = list_stacks(tried, &names);
	AUTO_FREE struct function *functions = xcalloc(names.list.count + 1, sizeof *functions);
	note_depths(before, BEFORE, functions);
	note_depths(after, AFTER, functions);
	/* Luck makes either side shallower as often, so it cancels. In a brief recording, few samples must do. */
	for (uint64_t enough = ENOUGH_SAMPLES; enough > 0; enough /= 2) {
		double lacking = shallower_share(after, AFTER, functions, enough) -
				 shallower_share(before, BEFORE, functions, enough);
		if (!isnan(lacking))
			return lacking > TOLERATED_SHARE;
	}
	return before.count > 0;
}
