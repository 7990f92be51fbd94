#include "views/call_tree.h"

#include <math.h>

#include "base/hash.h"
#include "base/json_stream.h"
#include "base/names.h"
#include "model/binary_groups.h"
#include "model/functions/namesakes.h"
#include "model/identity.h"

#define LEAST_NODE_SHARE 0.0005 /* Of the total: under a pixel on a wide screen. */
enum { MOST_NODES = 200000 };
enum { MERGED_CALLS = 2 }; /* Calls this much thinner get nodes too, since a function's clones add up. */
/* A flag on a node's index: the call has no node of its own, and this is the nearest one above it. */
#define BELOW_LAST_NODE (1U << 31)

KHASH_INIT(child, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

struct node {
	uint32_t parent, function, depth, output_index;
	const struct profile_frame *frame;
	double cost[SIDES];
};

struct tree {
	VECTOR(struct node) nodes;
	struct binary_groups binaries;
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

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t function, const struct profile_frame *frame)
{
	int added;
	khint_t slot = kh_put(child, tree->children, (uint64_t)parent << 32 | function, &added);
	if (added < 0)
		allocated(NULL);
	if (added) {
		kh_value(tree->children, slot) = (uint32_t)tree->nodes.count;
		vector_push(&tree->nodes, { .parent = parent,
					    .function = function,
					    .depth = tree->nodes.items[parent].depth + 1,
					    .frame = frame });
	}
	return kh_value(tree->children, slot);
}

/* One of the two profiles. */
struct input {
	const struct profile *profile;
	size_t event;
	uint32_t *functions; /* By frame. */
};

static double own_cost(const struct input *input, size_t call)
{
	const struct cost *cost = &input->profile->calls.items[call].costs[input->event];
	return (double)(input->profile->events.items[input->event].total.period ? cost->period : cost->samples);
}

/* Holds a call's inclusive cost at first, and later its node. That halves the memory for millions of calls. */
union call_state {
	float inclusive;
	uint32_t node;
};

/* Makes nodes only for the calls that may be wide enough, alone or merged with namesakes. */
static void add_wide_calls(struct tree *tree, const struct input *input)
{
	const struct profile *profile = input->profile;
	const struct profile_call *calls = profile->calls.items;
	AUTO_FREE union call_state *states = xcalloc(profile->calls.count, sizeof *states);
	double total = 0;
	for (size_t i = profile->calls.count; i-- > 0;) {
		total += own_cost(input, i);
		states[i].inclusive += (float)own_cost(input, i);
		if (calls[i].caller != NO_CALLER)
			states[calls[i].caller].inclusive += states[i].inclusive;
	}
	for (size_t i = 0; i < profile->calls.count; i++) {
		/* A caller is at least as wide as its callees, so its node exists already. */
		if (states[i].inclusive > LEAST_NODE_SHARE / MERGED_CALLS * total)
			states[i].node =
				child_of(tree, calls[i].caller == NO_CALLER ? 0 : states[calls[i].caller].node,
					 input->functions[calls[i].frame], &profile->frames.items[calls[i].frame]);
	}
}

/* Adds each call's own cost to the deepest node on its stack. */
static void add_costs(struct tree *tree, const struct input *input, enum side side)
{
	const struct profile *profile = input->profile;
	AUTO_FREE uint32_t *nodes = xcalloc(profile->calls.count, sizeof *nodes);
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		nodes[i] = call->caller == NO_CALLER ? 0 : nodes[call->caller];
		if (!(nodes[i] & BELOW_LAST_NODE)) {
			khint_t slot =
				kh_get(child, tree->children, (uint64_t)nodes[i] << 32 | input->functions[call->frame]);
			nodes[i] = slot == kh_end(tree->children) ? nodes[i] | BELOW_LAST_NODE
								  : kh_value(tree->children, slot);
		}
		tree->nodes.items[nodes[i] & ~BELOW_LAST_NODE].cost[side] += own_cost(input, i);
	}
}

static size_t family_of(struct tree *tree, struct names *families, enum side side, const struct profile_frame *frame)
{
	AUTO_BUFFER key = { 0 };
	const struct grouped_binary *binary = binary_groups_find(&tree->binaries, side, frame->binary ?: "");
	if (frame->name) {
		family_key(function_group(&tree->binaries, binary, frame->name), frame->name, &key);
	} else {
		family_key(binary ? binary->group : UNPAIRED_BINARIES, "\n", &key);
		binary_identity(frame->binary ?: "", &key);
	}
	return names_add(families, buffer_text(&key));
}

/* Frames pair as symbols do, of which only the name is known. */
static void number_functions(struct tree *tree, struct input inputs[SIDES], struct arena *arena)
{
	AUTO_ARENA symbols = { 0 };
	AUTO_NAMES families = { 0 };
	AUTO_VECTOR struct namesakes namesakes = { 0 };
	for (int side = AFTER; side >= BEFORE && inputs[side].profile; side--) {
		vector_for_each(frame, &inputs[side].profile->frames) {
			struct profile_symbol *symbol = arena_alloc(&symbols, 1, sizeof *symbol);
			symbol->name = frame->name ?: "";
			vector_push(
				&namesakes,
				{ .side = side, .symbol = symbol, .family = family_of(tree, &families, side, frame) });
		}
	}
	namesakes_pair(&namesakes);
	size_t next = 0;
	for (int side = AFTER; side >= BEFORE && inputs[side].profile; side--) {
		size_t count = inputs[side].profile->frames.count;
		inputs[side].functions = arena_alloc(arena, count, sizeof *inputs[side].functions);
		for (size_t frame = 0; frame < count && next < namesakes.count; frame++)
			inputs[side].functions[frame] = (uint32_t)namesakes.items[next++].pair;
	}
}

static void add_profiles(struct tree *tree, struct input inputs[SIDES])
{
	AUTO_ARENA arena = { 0 };
	number_functions(tree, inputs, &arena);
	for (int side = AFTER; side >= BEFORE && inputs[side].profile; side--)
		add_wide_calls(tree, &inputs[side]);
	for (enum side side = BEFORE; side < SIDES; side++)
		if (inputs[side].profile)
			add_costs(tree, &inputs[side], side);
}

static void add_costs_to_callers(struct node *nodes, size_t count)
{
	for (size_t i = count - 1; i > 0; i--)
		for (enum side side = BEFORE; side < SIDES; side++)
			nodes[nodes[i].parent].cost[side] += nodes[i].cost[side];
}

static bool is_wide_enough(const struct node *root, const struct node *node)
{
	return node == root || node->cost[BEFORE] > LEAST_NODE_SHARE * root->cost[BEFORE] ||
	       node->cost[AFTER] > LEAST_NODE_SHARE * root->cost[AFTER];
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
		node->output_index = listed++;
		stream_open(out, NULL, '{');
		stream_number(out, "parent", node > nodes ? (double)nodes[node->parent].output_index : NAN);
		stream_text(out, "name", frame ? frame->name : NULL);
		stream_text(out, "binary", frame ? frame->binary : NULL);
		stream_number(out, "before", node->cost[BEFORE]);
		stream_number(out, "after", node->cost[AFTER]);
		stream_number(out, "function", node > nodes && frame != &left_out ? (double)node->function : NAN);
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
	binary_groups_init_with_frames(&tree.binaries, compared ? before : after, after);
	add_profiles(&tree,
		     (struct input[SIDES]){ [BEFORE] = { .profile = compared ? before : NULL, .event = events[BEFORE] },
					    [AFTER] = { .profile = after, .event = events[AFTER] } });
	add_costs_to_callers(tree.nodes.items, tree.nodes.count);

	stream_open(out, NULL, '{');
	stream_text(out, "event", event);
	stream_bool(out, "compared", compared);
	write_nodes(tree.nodes.items, tree.nodes.count, out);
	stream_close(out, '}');

	kh_destroy(child, tree.children);
	binary_groups_clear(&tree.binaries);
	vector_clear(&tree.nodes);
	return NULL;
}
