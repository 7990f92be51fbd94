#include "resolver/perf/call_stacks.h"

/* The processor's own stack of calls (LBR) replaces all that the kernel found by following user frame pointers. */
static void use_recorded_calls(struct words calls, struct call_stack *stack)
{
	size_t leaf = 0;
	while (leaf < stack->count && stack->items[leaf].map != IN_PROCESS)
		leaf++;
	bool has_leaf = leaf < stack->count;
	stack->count = leaf + has_leaf;
	for (size_t i = 0; i < calls.count; i += BRANCH_WORDS) {
		uint64_t from = calls.items[i], to = calls.items[i + 1];
		if ((int64_t)from <= 0) /* Unused, or the kernel's, whose calls are in the chain. */
			continue;
		if (!has_leaf)
			vector_push(stack, (struct mapped_address){ .address = { to }, .map = IN_PROCESS });
		has_leaf = true;
		vector_push(stack, (struct mapped_address){ .address = { from }, .map = IN_PROCESS });
	}
}

static uint32_t map_of_context(uint64_t mark)
{
	switch (mark) {
	case PERF_CONTEXT_USER:
		return IN_PROCESS;
	case PERF_CONTEXT_KERNEL:
		return IN_KERNEL;
	case PERF_CONTEXT_HV:
		return HYPERVISOR_MAP;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
	case PERF_CONTEXT_GUEST_USER:
		return GUEST_MAP;
	default:
		return NO_MAP;
	}
}

void stack_of_sample(const struct sample *sample, const struct sample_detail *detail, struct call_stack *out)
{
	vector_reserve(out, detail->chain.count + 1);
	struct mapped_address *next = out->items, own = *next++ = sampled_address(sample);
	uint32_t map = own.map;
	bool interrupted = true; /* The first address in each context is where it stopped, and not a return address. */
	vector_for_each(word, &detail->chain) {
		if (*word >= (uint64_t)PERF_CONTEXT_MAX) {
			if (*word == CONTEXT_USER_DEFERRED) /* What follows is a cookie. */
				break;
			map = map_of_context(*word);
			interrupted = true;
			continue;
		}
		/* The chain repeats the sampled address first. */
		if (*word && !(interrupted && next == out->items + 1 && map == own.map))
			*next++ = (struct mapped_address){ .address = { interrupted ? *word : inside_call(*word) },
							   .map = map };
		interrupted = false;
	}
	out->count = (size_t)(next - out->items);
	if (detail->calls.count && (sample->mode == MODE_USER || sample->mode == MODE_KERNEL))
		use_recorded_calls(detail->calls, out);
}

bool map_is_in_kernel(const struct maps *maps, uint32_t map)
{
	return map != NO_MAP && maps->files.items[maps->list.items[map].file].kind >= MODULE_KERNEL;
}

/*
 * A recording does not say how large its kernel's address spaces are. The smallest size that holds all maps will do:
 * the signature lies above it, and no code does. Bit 55 is never signed, as it tells the kernel's half from the user's.
 */
uint64_t signature_bits_of(const struct reader *reader)
{
	static const unsigned sizes[] = { 36, 39, 42, 47, 48, 52 };
	const char *machine = reader->features.machine;
	if (machine && !text_after(machine, "aarch64") && !text_equal(machine, "arm64"))
		return 0;
	uint64_t highest = 0;
	vector_for_each(change, &reader->maps.changes)
		if (change->kind == CHANGE_MAP && change->pid != KERNEL_PID)
			highest = MAX(highest, reader->maps.list.items[change->subject].end.value - 1);
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (!(highest >> sizes[i]))
			return UINT64_MAX << sizes[i] & ~(1ULL << 55);
	return 0;
}

/* Other events either have no callers, by the user's choice, or do not depend on frame pointers for them. */
static bool follows_frame_pointers(const struct event *event)
{
	return event->sample_type & PERF_SAMPLE_CALLCHAIN && !(event->sample_type & PERF_SAMPLE_STACK_USER) &&
	       !event_has(event, FLAG_EXCLUDE_USER_CHAIN) && !event_records_calls(event) && event->deepest_chain != 1;
}

/* The kernel and its vdso keep their frame pointers, whatever the program does. */
static bool is_kernels_code(const struct maps *maps, uint32_t map)
{
	return map_is_in_kernel(maps, map) ||
	       (map != NO_MAP && text_equal(maps->files.items[maps->list.items[map].file].path, VDSO_PATH));
}

void broken_stacks_add(struct broken_stacks *sum, const struct address_counts *counts, const struct reader *reader)
{
	/* A node's verdict is on the innermost user frame from its root down to it. */
	enum { NOT_JUDGED, NO_CODE, BROKEN, WHOLE };
	AUTO_FREE uint8_t *verdicts = xcalloc(counts->nodes.count, sizeof *verdicts);
	for (size_t i = 0; i < counts->nodes.count; i++) {
		const struct address_node *node = &counts->nodes.items[i];
		uint8_t outer = verdicts[node->parent];
		if (node->map == ROOT_NODE)
			verdicts[i] = follows_frame_pointers(&reader->events.list.items[root_event(node)]) ? NO_CODE
													   : NOT_JUDGED;
		else if (outer == NOT_JUDGED || is_kernels_code(&reader->maps, node->map))
			verdicts[i] = outer;
		else
			verdicts[i] = node->map == NO_MAP || map_is_outside(node->map) ? NO_CODE
				      : outer == NO_CODE			       ? BROKEN
										       : WHOLE;
		sum->count += verdicts[i] == BROKEN ? node->cost.samples : 0;
		sum->of += verdicts[i] >= BROKEN ? node->cost.samples : 0;
	}
}
