#include "compare/call_tree.h"

#include <math.h>

#include "base/hash.h"
#include "base/json_stream.h"
#include "base/names.h"
#include "compare/identity.h"
#include "compare/pairing.h"

#define THINNEST 0.0005 /* Of the total: under a pixel on a wide screen. */
enum { MOST_NODES = 200000 };

KHASH_INIT(child, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

struct node {
	uint32_t parent, depth, listed_as;
	const struct profile_frame *frame;
	double cost[SIDES];
};

struct tree {
	VECTOR(struct node) nodes;
	struct names functions;
	khash_t(child) *children; /* By parent and function. */
};

static bool find_event(const struct profile *profile, const char *name, size_t *index)
{
	for (*index = 0; *index < profile->events.count; ++*index)
		if (!name || strcmp(profile->events.items[*index].name, name) == 0)
			return true;
	for (*index = 0; *index < profile->events.count; ++*index)
		if (events_are_same(profile->events.items[*index].name, name))
			return true;
	return false;
}

static uint32_t function_of(struct tree *tree, const struct profile_frame *frame)
{
	AUTO_BUFFER identity = { 0 };
	if (frame->name) {
		symbol_identity(frame->name, &identity);
	} else {
		buffer_add_byte(&identity, '\n');
		binary_identity(frame->binary ?: "", &identity);
	}
	return (uint32_t)names_add(&tree->functions, buffer_text(&identity));
}

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t function, const struct profile_frame *frame)
{
	int added;
	khint_t slot = kh_put(child, tree->children, (uint64_t)parent << 32 | function, &added);
	if (added < 0)
		allocated(NULL);
	if (added) {
		kh_value(tree->children, slot) = (uint32_t)tree->nodes.count;
		vector_push(&tree->nodes,
			    { .parent = parent, .depth = tree->nodes.items[parent].depth + 1, .frame = frame });
	}
	return kh_value(tree->children, slot);
}

static void add_profile(struct tree *tree, const struct profile *profile, size_t event, enum side side)
{
	AUTO_ARENA arena = { 0 };
	uint32_t *functions = arena_alloc(&arena, profile->frames.count, sizeof *functions);
	for (size_t i = 0; i < profile->frames.count; i++)
		functions[i] = function_of(tree, &profile->frames.items[i]);

	bool has_period = profile->events.items[event].total.period;
	uint32_t *nodes = arena_alloc(&arena, profile->calls.count, sizeof *nodes);
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		uint32_t parent = call->caller == NO_CALLER ? 0 : nodes[call->caller];
		nodes[i] = child_of(tree, parent, functions[call->frame], &profile->frames.items[call->frame]);
		tree->nodes.items[nodes[i]].cost[side] +=
			(double)(has_period ? call->costs[event].period : call->costs[event].samples);
	}
}

static void add_costs_to_callers(struct node *nodes, size_t count)
{
	for (size_t i = count - 1; i > 0; i--)
		for (enum side side = BEFORE; side < SIDES; side++)
			nodes[nodes[i].parent].cost[side] += nodes[i].cost[side];
}

static bool is_wide_enough(const struct node *root, const struct node *node)
{
	return node == root || node->cost[BEFORE] > THINNEST * root->cost[BEFORE] ||
	       node->cost[AFTER] > THINNEST * root->cost[AFTER];
}

/* The first depth at which the listed nodes would be too many. */
static uint32_t depth_limit(const struct node *nodes, size_t count)
{
	AUTO_FREE size_t *at_depth = xcalloc(count, sizeof *at_depth);
	for (const struct node *node = nodes; node < nodes + count; node++)
		at_depth[node->depth] += is_wide_enough(nodes, node);
	uint32_t depth = 0;
	for (size_t listed = 0; depth < count && listed + at_depth[depth] <= MOST_NODES; depth++)
		listed += at_depth[depth];
	return depth;
}

static void write_nodes(struct node *nodes, size_t count, struct buffer *out)
{
	static const struct profile_frame left_out = { .name = "[deeper calls left out]" };
	uint32_t listed = 0, limit = depth_limit(nodes, count);
	stream_open(out, "nodes", '[');
	for (struct node *node = nodes; node < nodes + count; node++) {
		if (node->depth > limit || !is_wide_enough(nodes, node))
			continue;
		const struct profile_frame *frame = node->depth == limit ? &left_out : node->frame;
		node->listed_as = listed++;
		stream_open(out, NULL, '{');
		stream_number(out, "parent", node > nodes ? (double)nodes[node->parent].listed_as : NAN);
		stream_text(out, "name", frame ? frame->name : NULL);
		stream_text(out, "binary", frame ? frame->binary : NULL);
		stream_number(out, "before", node->cost[BEFORE]);
		stream_number(out, "after", node->cost[AFTER]);
		stream_close(out, '}');
	}
	stream_close(out, ']');
}

struct error *call_tree_write(const struct profile *before, const struct profile *after, const char *event,
			      struct buffer *out)
{
	size_t events[SIDES] = { 0 };
	if (!after->calls.count)
		return error_new(ERR_NOT_FOUND, "the profile has no call stacks: record with `perf record -g`");
	if (!find_event(after, event, &events[AFTER]))
		return error_new(ERR_NOT_FOUND, "the profile has no event %s", event ?: "at all");
	event = after->events.items[events[AFTER]].name;
	bool compared = before && before->calls.count && find_event(before, event, &events[BEFORE]);

	struct tree tree = { .children = allocated(kh_init(child)) };
	vector_add(&tree.nodes);
	add_profile(&tree, after, events[AFTER], AFTER);
	if (compared)
		add_profile(&tree, before, events[BEFORE], BEFORE);
	add_costs_to_callers(tree.nodes.items, tree.nodes.count);

	stream_open(out, NULL, '{');
	stream_text(out, "event", event);
	stream_bool(out, "compared", compared);
	write_nodes(tree.nodes.items, tree.nodes.count, out);
	stream_close(out, '}');

	kh_destroy(child, tree.children);
	names_clear(&tree.functions);
	vector_clear(&tree.nodes);
	return NULL;
}
