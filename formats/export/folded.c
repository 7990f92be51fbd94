/* folded.c: collapsed stacks, as flame graph tools read them. */
#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "formats/export/formats.h"
#include "model/functions/function_choice.h"
#include "model/stacks.h"

struct stack_counts {
	struct names stacks;
	VECTOR(struct counts { uint64_t side[SIDES]; }) counts;
};

/* Semicolons and line ends are the format's separators, so a name must not hold them. */
static const char *frame_text(struct arena *arena, const struct profile_frame *frame)
{
	const char *file = frame->binary ? path_name(frame->binary) : "unknown";
	AUTO_FREE char *text = text_for_terminal(frame->name
							 ?: *file == '[' ? file
									 : arena_printf(arena, "[%s]", file));
	for (char *mark = text; (mark = strchr(mark, ';'));)
		*mark = ':';
	return arena_text(arena, text);
}

static struct error *fold(const struct profile *profile, const char *event_name, bool samples, enum side side,
			  struct stack_counts *folded)
{
	size_t event;
	TRY(error_wrap(event_choose(profile, event_name, &event), "%s", profile->file));
	if (!profile->calls.count)
		return error_new(ERR_INPUT, "%s has no call stacks: record with perf record -g", profile->file);
	AUTO_ARENA arena = { 0 };
	const char **texts = arena_alloc(&arena, profile->frames.count, sizeof *texts);
	size_t *sizes = arena_alloc(&arena, profile->frames.count, sizeof *sizes);
	for (size_t i = 0; i < profile->frames.count; i++) {
		texts[i] = frame_text(&arena, &profile->frames.items[i]);
		sizes[i] = strlen(texts[i]) + 1;
	}
	TRY(stacks_check_written_size(profile, sizes));

	AUTO_VECTOR struct strings path = { 0 };
	AUTO_BUFFER line = { 0 };
	vector_for_each(call, &profile->calls) {
		if (cost_is_zero(call->costs[event]))
			continue;
		for (uint32_t at = (uint32_t)(call - profile->calls.items); at != NO_CALLER;
		     at = profile->calls.items[at].caller)
			vector_push(&path, texts[profile->calls.items[at].frame]);
		for (line.size = 0; path.count;) {
			buffer_add_text(&line, path.items[--path.count]);
			buffer_add_byte(&line, path.count ? ';' : ' ');
		}
		size_t number = names_add(&folded->stacks, buffer_text(&line));
		if (number == folded->counts.count)
			vector_add(&folded->counts);
		folded->counts.items[number].side[side] +=
			samples ? call->costs[event].samples : call->costs[event].period;
	}
	return NULL;
}

static void stack_counts_clear(struct stack_counts *folded)
{
	names_clear(&folded->stacks);
	vector_clear(&folded->counts);
}

static int compare_stacks(const void *left, const void *right, void *texts)
{
	return strcmp(((const char **)texts)[*(const size_t *)left], ((const char **)texts)[*(const size_t *)right]);
}

struct error *export_folded(const struct folded_options *options, struct buffer *out)
{
	__attribute__((cleanup(stack_counts_clear))) struct stack_counts folded = { 0 };
	TRY(fold(options->after, options->event, options->samples, AFTER, &folded));
	if (options->before)
		TRY(fold(options->before, options->event ?: options->after->events.items[0].name, options->samples,
			 BEFORE, &folded));
	size_t *order = arena_alloc(&folded.stacks.arena, folded.counts.count, sizeof *order);
	for (size_t i = 0; i < folded.counts.count; i++)
		order[i] = i;
	qsort_r(order, folded.counts.count, sizeof *order, compare_stacks, folded.stacks.list.items);
	for (size_t i = 0; i < folded.counts.count; i++) {
		const struct counts *counts = &folded.counts.items[order[i]];
		buffer_add_text(out, folded.stacks.list.items[order[i]]);
		if (options->before)
			buffer_printf(out, "%" PRIu64 " ", counts->side[BEFORE]);
		buffer_printf(out, "%" PRIu64 "\n", counts->side[AFTER]);
	}
	return NULL;
}
