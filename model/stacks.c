#include "model/stacks.h"

#include "base/text.h"

#define NO_KEY UINT32_MAX

enum { GIB = 1 << 30, MOST_WRITTEN_GIB = 2 };

/* The frame that a node's subtree is added to, or NO_KEY. */
typedef uint32_t key_of_call(const struct profile *profile, const struct profile_call *call, uint32_t frame);

struct visit {
	struct cost below; /* With the node's own. */
	uint32_t first_child, next_sibling, key;
};

static int compare_costs(const void *left, const void *right)
{
	const struct frame_cost *a = left, *b = right;
	int order = COMPARE(b->cost.period, a->cost.period) ?: COMPARE(b->cost.samples, a->cost.samples);
	return order ?: COMPARE(a->frame, b->frame);
}

/* Sums each key's subtrees. One inside another of the same key is skipped, so that recursion counts once. */
static struct frame_costs sum_subtrees(const struct profile *profile, size_t event, key_of_call *key_of, uint32_t frame)
{
	const struct profile_call *calls = profile->calls.items;
	AUTO_FREE struct visit *visits = xcalloc(profile->calls.count, sizeof *visits);
	AUTO_FREE uint32_t *open = xcalloc(profile->frames.count, sizeof *open);
	AUTO_FREE struct cost *sums = xcalloc(profile->frames.count, sizeof *sums);
	uint32_t node = NO_CALLER;
	for (size_t i = 0; i < profile->calls.count; i++)
		visits[i].first_child = NO_CALLER;
	for (uint32_t i = (uint32_t)profile->calls.count; i-- > 0;) {
		uint32_t caller = calls[i].caller, *first = caller == NO_CALLER ? &node : &visits[caller].first_child;
		cost_add(&visits[i].below, calls[i].costs[event]);
		if (caller != NO_CALLER)
			cost_add(&visits[caller].below, visits[i].below);
		visits[i].key = key_of(profile, &calls[i], frame);
		visits[i].next_sibling = *first;
		*first = i;
	}
	for (bool entering = true; node != NO_CALLER;) {
		const struct visit *visit = &visits[node];
		if (entering && visit->key != NO_KEY && !open[visit->key]++)
			cost_add(&sums[visit->key], visit->below);
		if (entering && visit->first_child != NO_CALLER) {
			node = visit->first_child;
			continue;
		}
		if (visit->key != NO_KEY)
			open[visit->key]--;
		entering = visit->next_sibling != NO_CALLER;
		node = entering ? visit->next_sibling : calls[node].caller;
	}

	struct frame_costs out = { 0 };
	for (uint32_t key = 0; key < profile->frames.count; key++)
		if (!cost_is_zero(sums[key]))
			vector_push(&out, (struct frame_cost){ .frame = key, .cost = sums[key] });
	vector_sort(&out, compare_costs);
	return out;
}

static uint32_t own_frame(const struct profile *profile UNUSED, const struct profile_call *call, uint32_t frame UNUSED)
{
	return call->frame;
}

static uint32_t caller_of_frame(const struct profile *profile, const struct profile_call *call, uint32_t frame)
{
	return call->frame == frame && call->caller != NO_CALLER ? profile->calls.items[call->caller].frame : NO_KEY;
}

static uint32_t callee_of_frame(const struct profile *profile, const struct profile_call *call, uint32_t frame)
{
	return call->caller != NO_CALLER && profile->calls.items[call->caller].frame == frame ? call->frame : NO_KEY;
}

struct frame_costs stacks_inclusive(const struct profile *profile, size_t event)
{
	return sum_subtrees(profile, event, own_frame, 0);
}

struct frame_costs stacks_callers(const struct profile *profile, size_t event, uint32_t frame)
{
	return sum_subtrees(profile, event, caller_of_frame, frame);
}

struct frame_costs stacks_callees(const struct profile *profile, size_t event, uint32_t frame)
{
	return sum_subtrees(profile, event, callee_of_frame, frame);
}

struct cost stacks_self(const struct profile *profile, size_t event, uint32_t frame)
{
	struct cost sum = { 0 };
	vector_for_each(call, &profile->calls)
		if (call->frame == frame)
			cost_add(&sum, call->costs[event]);
	return sum;
}

bool stacks_is_sampled(const struct profile *profile, const struct profile_call *call)
{
	for (size_t event = 0; event < profile->events.count; event++)
		if (!cost_is_zero(call->costs[event]))
			return true;
	return false;
}

struct error *stacks_check_written_size(const struct profile *profile, const size_t *frame_sizes)
{
	AUTO_FREE double *sizes = xcalloc(profile->calls.count, sizeof *sizes);
	double total = 0;
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		sizes[i] = (call->caller == NO_CALLER ? 0 : sizes[call->caller]) + (double)frame_sizes[call->frame];
		total += stacks_is_sampled(profile, call) ? sizes[i] : 0;
	}
	if (total / GIB > MOST_WRITTEN_GIB)
		return error_new(ERR_LIMIT,
				 "the stacks of %s would take %.1f GiB when written out, over the limit of %d GiB",
				 profile->file, total / GIB, MOST_WRITTEN_GIB);
	return NULL;
}

bool stacks_find_frame(const struct profile *profile, const char *binary, const char *name, uint32_t *frame)
{
	vector_for_each(candidate, &profile->frames) {
		if (candidate->name && (text_equal(candidate->name, name) || text_equal(candidate->raw_name, name)) &&
		    (!binary || text_equal(candidate->binary, binary))) {
			*frame = (uint32_t)(candidate - profile->frames.items);
			return true;
		}
	}
	return false;
}
