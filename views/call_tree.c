#include "views/call_tree.h"

#include <math.h>

#include "base/hash.h"
#include "base/json_stream.h"
#include "base/text.h"
#include "compare/events/event_change.h"
#include "compare/events/frames.h"
#include "compare/stats.h"
#include "model/functions/frame_functions.h"
#include "model/functions/function_choice.h"

#define LEAST_NODE_SHARE 0.0005 /* Of the total: under a pixel on a wide screen. */
enum { MOST_NODES = 200000 };
enum { MERGED_CALLS = 2 }; /* Calls this much thinner get nodes too, since a function's clones add up. */
/* A flag on a node's index: the call has no node of its own, and this is the nearest one above it. */
#define BELOW_LAST_NODE (1U << 31)

KHASH_INIT(child, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

struct tree {
	VECTOR(struct frame_change) nodes;
	struct frame_functions functions;
	khash_t(child) *children; /* By parent and function. */
};

static uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t function)
{
	int added;
	khint_t slot = kh_put(child, tree->children, (uint64_t)parent << 32 | function, &added);
	if (added < 0)
		allocated(NULL);
	if (added) {
		kh_value(tree->children, slot) = (uint32_t)tree->nodes.count;
		vector_push(&tree->nodes, { .parent = parent, .function = function });
	}
	return kh_value(tree->children, slot);
}

/* One of the two profiles. */
struct input {
	const struct profile *profile;
	struct event_sum event;
	double scale;	   /* Makes up for missed samples. */
	bool by_samples;   /* The event has no periods. */
	bool *is_left_out; /* By frame: the other side's event does not cover its code. */
};

static struct input input_of(struct pairing *pairing, enum side side, struct event_sum event, enum coverage compared)
{
	const struct profile *profile = pairing->profiles[side];
	struct input input = { .profile = profile,
			       .event = event,
			       .scale = 1,
			       .by_samples = !event_sum_total(profile, &event, COVERS_ALL).period,
			       .is_left_out = arena_alloc(&pairing->arena, profile->frames.count, sizeof(bool)) };
	for (size_t i = 0; compared != COVERS_ALL && i < profile->frames.count; i++)
		input.is_left_out[i] = !(compared & coverage_of_binary(profile->frames.items[i].binary ?: ""));
	return input;
}

static double own_cost(const struct input *input, const struct profile_call *call)
{
	struct cost cost = event_sum_cost(&input->event, call->costs);
	return input->is_left_out[call->frame]
		       ? 0
		       : input->scale * (double)(input->by_samples ? cost.samples : cost.period);
}

/* Holds a call's inclusive cost at first, and later its node. That halves the memory for millions of calls. */
union call_state {
	float inclusive;
	uint32_t node;
};

/* Makes nodes only for the calls that may be wide enough, alone or merged with namesakes. */
static void add_wide_calls(struct tree *tree, const struct input *input, enum side side)
{
	const struct profile *profile = input->profile;
	const struct profile_call *calls = profile->calls.items;
	AUTO_FREE union call_state *states = xcalloc(profile->calls.count, sizeof *states);
	double total = 0;
	for (size_t i = profile->calls.count; i-- > 0;) {
		double own = own_cost(input, &calls[i]);
		total += own;
		states[i].inclusive += (float)own;
		if (calls[i].caller != NO_CALLER)
			states[calls[i].caller].inclusive += states[i].inclusive;
	}
	for (size_t i = 0; i < profile->calls.count; i++) {
		/* A caller is at least as wide as its callees, so its node exists already. */
		if (states[i].inclusive > LEAST_NODE_SHARE / MERGED_CALLS * total)
			states[i].node = child_of(tree, calls[i].caller == NO_CALLER ? 0 : states[calls[i].caller].node,
						  tree->functions.of_frame[side][calls[i].frame]);
	}
}

/* Adds each call's own cost to the deepest node on its stack, and to that node's callers. */
static void add_costs(struct tree *tree, const struct input *input, enum side side)
{
	const struct profile *profile = input->profile;
	AUTO_FREE uint32_t *nodes = xcalloc(profile->calls.count, sizeof *nodes);
	for (size_t i = 0; i < profile->calls.count; i++) {
		const struct profile_call *call = &profile->calls.items[i];
		nodes[i] = call->caller == NO_CALLER ? 0 : nodes[call->caller];
		if (!(nodes[i] & BELOW_LAST_NODE)) {
			khint_t slot = kh_get(child, tree->children,
					      (uint64_t)nodes[i] << 32 | tree->functions.of_frame[side][call->frame]);
			nodes[i] = slot == kh_end(tree->children) ? nodes[i] | BELOW_LAST_NODE
								  : kh_value(tree->children, slot);
		}
		struct frame_change *node = &tree->nodes.items[nodes[i] & ~BELOW_LAST_NODE];
		double own = own_cost(input, call);
		node->cost[side] += own;
		node->own[side] += nodes[i] & BELOW_LAST_NODE ? 0 : own;
	}
	for (size_t i = tree->nodes.count - 1; i > 0; i--)
		tree->nodes.items[tree->nodes.items[i].parent].cost[side] += tree->nodes.items[i].cost[side];
}

static struct framed_function judged_function(const struct frame_function *function,
					      const struct event_comparison *event)
{
	struct framed_function judged = { .has_name = function->name != NULL, .shift = 1 };
	const struct paired_symbol *symbol = function->symbol;
	/* The symbols with a verdict come first. */
	for (size_t i = 0; symbol && event && i < event->symbols.count && event->symbols.items[i].verdict; i++) {
		const struct symbol_comparison *row = &event->symbols.items[i];
		if (!text_equal(row->name, symbol->name) || !text_equal(row->binary, symbol->binary) ||
		    !text_equal(row->source_file, symbol->source_file))
			continue;
		judged.verdict = row->verdict;
		/* A function that is most of its test may have the verdict of the total, whatever the others did. */
		if (!isnan(row->shift) && (isnan(row->ratio) || verdict_of(row->ratio - row->shift) == row->verdict))
			judged.shift = row->shift;
	}
	return judged;
}

static const struct event_comparison *judged_event(const struct test_comparison *test, const char *name)
{
	for (size_t i = 0; i < test->events.count; i++)
		if (text_equal(test->events.items[i].name, name))
			return &test->events.items[i];
	return NULL;
}

static void judge_nodes(struct tree *tree, struct pairing *pairing, const struct event_change *measured,
			const struct test_comparison *test)
{
	const struct event_comparison *judged = judged_event(test, measured->name);
	struct framed_function *functions = arena_alloc(&pairing->arena, tree->functions.list.count, sizeof *functions);
	bool *may_lack_name = arena_alloc(&pairing->arena, pairing->symbols.count, sizeof *may_lack_name);
	for (const struct symbol_change *at = measured->symbols; at < measured->symbols + measured->symbol_count; at++)
		may_lack_name[at->symbol - pairing->symbols.items] = symbol_may_lack_name(pairing, measured, at);
	for (size_t i = 0; i < tree->functions.list.count; i++) {
		const struct frame_function *function = &tree->functions.list.items[i];
		functions[i] = judged_function(function, judged);
		functions[i].may_lack_name =
			function->symbol && may_lack_name[function->symbol - pairing->symbols.items];
	}
	frames_judge(&(struct framed_event){ .frames = tree->nodes.items,
					     .frame_count = tree->nodes.count,
					     .functions = functions,
					     .function_count = tree->functions.list.count,
					     .sample_period = { event_sample_period(pairing, measured, BEFORE),
								event_sample_period(pairing, measured, AFTER) } });
}

static bool is_wide_enough(const struct frame_change *root, const struct frame_change *node)
{
	return node == root || node->cost[BEFORE] > LEAST_NODE_SHARE * root->cost[BEFORE] ||
	       node->cost[AFTER] > LEAST_NODE_SHARE * root->cost[AFTER];
}

/* Sets each node's depth, and returns the first at which the listed nodes would be too many. */
static uint32_t depth_limit(const struct frame_change *nodes, size_t count, uint32_t *depths)
{
	AUTO_FREE size_t *at_depth = xcalloc(count, sizeof *at_depth);
	for (size_t i = 0; i < count; i++) {
		depths[i] = i ? depths[nodes[i].parent] + 1 : 0;
		at_depth[depths[i]] += is_wide_enough(nodes, &nodes[i]);
	}
	uint32_t depth = 0;
	for (size_t listed = 0; depth < count && listed + at_depth[depth] <= MOST_NODES; depth++)
		listed += at_depth[depth];
	return depth;
}

static void write_function(const struct tree *tree, const struct frame_change *node, struct buffer *out)
{
	const struct frame_function *function = &tree->functions.list.items[node->function];
	stream_text(out, "name", function->name);
	stream_text(out, "binary", function->binary);
	stream_number(out, "function", node->function);
	if (function->source_file)
		stream_text(out, "source_file", function->source_file);
	if (node->verdict != VERDICT_UNCHANGED)
		stream_text(out, "verdict", verdict_name(node->verdict));
}

static void write_no_function(const char *name, struct buffer *out)
{
	stream_text(out, "name", name);
	stream_text(out, "binary", NULL);
	stream_number(out, "function", NAN);
}

static void write_nodes(const struct tree *tree, struct buffer *out)
{
	static const char *const absence_names[] = {
		[ABSENCE_REAL] = "real", [ABSENCE_MOVED] = "moved", [ABSENCE_UNRESOLVED] = "unresolved"
	};
	const struct frame_change *nodes = tree->nodes.items;
	AUTO_FREE uint32_t *depths = xcalloc(tree->nodes.count, sizeof *depths);
	AUTO_FREE uint32_t *indexes = xcalloc(tree->nodes.count, sizeof *indexes); /* Among those that are listed. */
	uint32_t listed = 0, limit = depth_limit(nodes, tree->nodes.count, depths);
	double shown = 0;
	stream_open(out, "nodes", '[');
	for (size_t i = 0; i < tree->nodes.count; i++) {
		if (depths[i] > limit || !is_wide_enough(nodes, &nodes[i]))
			continue;
		indexes[i] = listed++;
		shown += depths[i] < limit ? nodes[i].own[AFTER] : 0;
		stream_open(out, NULL, '{');
		stream_number(out, "parent", i ? (double)indexes[nodes[i].parent] : NAN);
		if (i && depths[i] < limit)
			write_function(tree, &nodes[i], out);
		else
			write_no_function(i ? "[deeper calls left out]" : NULL, out);
		stream_number(out, "before", rint(nodes[i].cost[BEFORE]));
		stream_number(out, "after", rint(nodes[i].cost[AFTER]));
		if (nodes[i].absence != ABSENCE_NONE)
			stream_text(out, "absence", absence_names[nodes[i].absence]);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_number(out, "left_out", nodes->cost[AFTER] > 0 ? reported_ratio(1 - shown / nodes->cost[AFTER]) : 0);
}

/* The pairing's event that is the chosen one of the later profile, or a sum that holds it. NULL if there is none. */
static const struct paired_event *paired_event_of(const struct pairing *pairing, struct event_sum chosen)
{
	vector_for_each(paired, &pairing->events)
		for (size_t i = 0; i < paired->sums[AFTER].count; i++)
			if (paired->sums[AFTER].events[i] == chosen.events[0])
				return paired;
	return NULL;
}

static void add_profiles(struct tree *tree, const struct input inputs[SIDES])
{
	for (int side = AFTER; side >= BEFORE && inputs[side].profile; side--)
		add_wide_calls(tree, &inputs[side], side);
	for (int side = AFTER; side >= BEFORE && inputs[side].profile; side--)
		add_costs(tree, &inputs[side], side);
}

/* Work moves between PMUs from run to run, so only their sum compares. Returns the event's name. */
static const char *add_compared(struct tree *tree, struct pairing *pairing, const struct paired_event *paired,
				const struct test_comparison *test)
{
	struct event_change measured;
	event_measure(pairing, paired, &measured);
	struct input inputs[SIDES];
	for (enum side side = BEFORE; side < SIDES; side++) {
		inputs[side] = input_of(pairing, side, paired->sums[side], paired->compared);
		inputs[side].scale = measured.scale[side];
	}
	add_profiles(tree, inputs);
	judge_nodes(tree, pairing, &measured, test);
	return measured.name;
}

static const char *add_alone(struct tree *tree, struct pairing *pairing, struct event_sum event)
{
	add_profiles(tree, (struct input[SIDES]){ [AFTER] = input_of(pairing, AFTER, event, COVERS_ALL) });
	return event_sum_name(pairing->profiles[AFTER], &event, &pairing->arena);
}

struct error *call_tree_write(const struct profile *before, const struct profile *after,
			      const struct test_comparison *test, const char *event, struct buffer *out)
{
	struct event_sum chosen;
	if (!after->calls.count)
		return error_new(ERR_NOT_FOUND, "the profile has no call stacks: record with `perf record -g`");
	TRY(event_sum_choose(after, event, &chosen));
	/* The comparison leaves out the profile of a failed test. */
	bool has_earlier = test && test->events.count && !test->earlier.id;
	AUTO_PAIRING pairing = { 0 };
	pairing_init(&pairing, has_earlier ? before : after, after);
	const struct paired_event *paired = has_earlier ? paired_event_of(&pairing, chosen) : NULL;

	struct tree tree = { .functions = frame_functions_of(&pairing), .children = allocated(kh_init(child)) };
	vector_add(&tree.nodes);
	const char *name = paired ? add_compared(&tree, &pairing, paired, test) : add_alone(&tree, &pairing, chosen);

	stream_open(out, NULL, '{');
	stream_text(out, "event", name);
	stream_bool(out, "compared", paired != NULL);
	write_nodes(&tree, out);
	stream_close(out, '}');

	kh_destroy(child, tree.children);
	vector_clear(&tree.nodes);
	return NULL;
}
