#include "resolver/flow/flow_graph.h"

#include <endian.h>

#include "base/cursor.h"
#include "base/hash.h"
#include "resolver/disasm/decoder.h"

/* How many instructions before an indirect jump may release the frame, if that jump is a tail call. */
enum { EPILOGUE_REACH = 3 };

KHASH_MAP_INIT_INT64(hub, uint32_t)
KHASH_SET_INIT_INT64(callee)

struct nodes VECTOR_OF(uint32_t);

struct graph_builder {
	const struct code *code;
	uint64_t address;
	struct flow_graph *graph;
	bool has_inline_tables;
	size_t next_jump; /* An index into the code's jumps. */
	khash_t(hub) *hubs;
	khash_t(callee) *never_returning;
	struct nodes unknown_jumps;
};

static bool decode(struct graph_builder *builder)
{
	const struct code *code = builder->code;
	SCOPED(decoder) decoder = decoder_new(code, builder->address);
	const struct code_range *range = code->ranges.items, *last = range + code->ranges.count - 1;
	struct code_item item;
	for (size_t offset = 0; decoder && offset < code->bytes.size; offset += item.size) {
		while (range < last && range[1].offset <= offset)
			range++;
		builder->has_inline_tables |= range->mode == CODE_ARM || range->mode == CODE_THUMB;
		decoder_read(decoder, offset, &item);
		vector_push(&builder->graph->instructions,
			    { .offset = (uint32_t)offset,
			      .control = item.is_data
						 ? (struct control){ .kind = CONTROL_DATA }
						 : control_of(range->mode, &item.decoded, builder->address + offset) });
	}
	builder->graph->node_count = (uint32_t)builder->graph->instructions.count;
	return decoder;
}

uint32_t flow_graph_find(const struct flow_graph *graph, uint64_t offset)
{
	size_t started = count_before(graph->instructions.count, i, graph->instructions.items[i].offset <= offset);
	return started ? (uint32_t)started - 1 : 0;
}

/* Past the end, there is only data. */
static enum control_kind kind_at(const struct flow_graph *graph, size_t node)
{
	return node < graph->instructions.count ? graph->instructions.items[node].control.kind : CONTROL_DATA;
}

static uint64_t offset_at(const struct graph_builder *builder, size_t node)
{
	const struct flow_graph *graph = builder->graph;
	return node < graph->instructions.count ? graph->instructions.items[node].offset : builder->code->bytes.size;
}

/* NO_NODE unless an instruction starts there. */
static uint32_t node_at(const struct graph_builder *builder, uint64_t offset)
{
	uint32_t node = flow_graph_find(builder->graph, offset);
	return offset_at(builder, node) == offset && kind_at(builder->graph, node) != CONTROL_DATA ? node : NO_NODE;
}

static void add_edge(struct flow_graph *graph, uint32_t from, uint32_t to)
{
	if (to != NO_NODE)
		vector_push(&graph->edges, { from, to });
}

static bool add_target(const struct graph_builder *builder, uint64_t offset, struct nodes *targets)
{
	uint32_t node = node_at(builder, offset);
	if (node != NO_NODE)
		vector_push(targets, node);
	return node != NO_NODE;
}

/* Thumb's tables hold half the distance from their start. Those of words hold addresses, or whole distances. */
static void read_inline_table(const struct graph_builder *builder, enum control_kind kind, uint32_t first,
			      struct nodes *targets)
{
	size_t end = first, width = kind == CONTROL_BYTE_TABLE ? 1 : kind == CONTROL_HALFWORD_TABLE ? 2 : 4;
	while (end < builder->graph->instructions.count && kind_at(builder->graph, end) == CONTROL_DATA)
		end++;
	uint64_t start = offset_at(builder, first);
	start += -(builder->address + start) % width;
	for (uint64_t at = start; at + width <= offset_at(builder, end); at += width) {
		uint32_t entry = 0;
		memcpy(&entry, builder->code->bytes.data + at, width);
		entry = le32toh(entry);
		bool is_entry = width < 4 ? add_target(builder, start + 2 * (uint64_t)entry, targets)
					  : add_target(builder, (uint32_t)(start + entry) & ~1U, targets) ||
						    add_target(builder, (entry & ~1U) - builder->address, targets);
		if (!is_entry)
			return;
	}
}

/* On ARM the jump is followed by its table, or by a row of branches. The branch to the default case may come first. */
static void find_inline_targets(const struct graph_builder *builder, uint32_t jump, struct nodes *targets)
{
	const struct flow_graph *graph = builder->graph;
	uint32_t first = jump + 1 + graph->instructions.items[jump].control.is_conditional;
	first += kind_at(graph, first) == CONTROL_PADDING;
	read_inline_table(builder, kind_at(graph, jump), first, targets);
	if (kind_at(graph, jump) != CONTROL_COMPUTED_JUMP)
		return;
	for (uint32_t node = first;
	     kind_at(graph, node) == CONTROL_JUMP && !graph->instructions.items[node].control.is_conditional; node++)
		vector_push(targets, node);
}

static void find_stored_targets(struct graph_builder *builder, uint32_t jump, struct nodes *targets)
{
	const struct code *code = builder->code;
	for (; builder->next_jump < code->jumps.count; builder->next_jump++) {
		struct code_jump entry = code->jumps.items[builder->next_jump];
		if (entry.offset >= offset_at(builder, jump + 1))
			break;
		if (entry.offset >= offset_at(builder, jump))
			add_target(builder, entry.target, targets);
	}
}

static bool is_tail_call(const struct flow_graph *graph, uint32_t jump)
{
	for (uint32_t back = 1; back <= MIN(jump, EPILOGUE_REACH); back++)
		if (kind_at(graph, jump - back) != CONTROL_NEXT)
			return kind_at(graph, jump - back) == CONTROL_RELEASE;
	return false;
}

static void add_indirect_jump(struct graph_builder *builder, uint32_t jump)
{
	struct flow_graph *graph = builder->graph;
	AUTO_VECTOR struct nodes targets = { 0 };
	find_stored_targets(builder, jump, &targets);
	if (builder->has_inline_tables)
		find_inline_targets(builder, jump, &targets);
	if (!targets.count) {
		if (!is_tail_call(graph, jump))
			vector_push(&builder->unknown_jumps, jump);
		return;
	}
	uint64_t key = 0;
	vector_for_each(target, &targets)
		key = key * 0x9e3779b97f4a7c15 + *target + 1;
	int is_new;
	khint_t slot = kh_put(hub, builder->hubs, key, &is_new);
	if (is_new) {
		kh_val(builder->hubs, slot) = graph->node_count++;
		vector_for_each(target, &targets)
			add_edge(graph, graph->node_count - 1, *target);
	}
	add_edge(graph, jump, kh_val(builder->hubs, slot));
}

/* A callee never returns if its name says so, or if no code follows one of the calls to it. */
static void find_never_returning(struct graph_builder *builder)
{
	const struct flow_graph *graph = builder->graph;
	int is_new;
	vector_for_each(callee, &builder->code->targets)
		if (function_never_returns(callee->raw_name))
			kh_put(callee, builder->never_returning, builder->address + (uint64_t)callee->offset, &is_new);
	vector_for_each(call, &graph->instructions) {
		size_t next = (size_t)(call - graph->instructions.items) + 1;
		if (call->control.kind != CONTROL_CALL || !call->control.has_target)
			continue;
		next += kind_at(graph, next) == CONTROL_PADDING;
		if (kind_at(graph, next) == CONTROL_DATA || kind_at(graph, next) == CONTROL_TRAP)
			kh_put(callee, builder->never_returning, call->control.target, &is_new);
	}
}

static bool falls_through(const struct graph_builder *builder, const struct control *control)
{
	if (control->is_conditional)
		return true;
	if (control->kind == CONTROL_CALL && control->has_target)
		return kh_get(callee, builder->never_returning, control->target) == kh_end(builder->never_returning);
	return control->kind <= CONTROL_CALL;
}

static void add_edges(struct graph_builder *builder)
{
	struct flow_graph *graph = builder->graph;
	for (uint32_t node = 0; node < graph->instructions.count; node++) {
		const struct control *control = &graph->instructions.items[node].control;
		if (falls_through(builder, control) && kind_at(graph, node + 1) != CONTROL_DATA)
			add_edge(graph, node, node + 1);
		if (control->kind == CONTROL_JUMP && control->has_target)
			add_edge(graph, node, node_at(builder, control->target - builder->address));
		if (control->kind >= CONTROL_INDIRECT_JUMP && control->kind <= CONTROL_HALFWORD_TABLE)
			add_indirect_jump(builder, node);
	}
}

static void guess_targets(struct graph_builder *builder)
{
	struct flow_graph *graph = builder->graph;
	AUTO_FREE bool *is_led_to = xcalloc(graph->node_count, sizeof *is_led_to);
	is_led_to[0] = true;
	vector_for_each(edge, &graph->edges)
		is_led_to[edge->to] |= is_led_to[edge->from] || kind_at(graph, edge->from) != CONTROL_PADDING;
	uint32_t hub = graph->guess_node = graph->node_count++;
	for (uint32_t node = 0; node < graph->instructions.count; node++) {
		enum control_kind kind = kind_at(graph, node);
		if (!is_led_to[node] && kind != CONTROL_PADDING && kind < CONTROL_TRAP) {
			add_edge(graph, hub, node);
			graph->is_guess = true;
		}
	}
	vector_for_each(jump, &builder->unknown_jumps)
		add_edge(graph, *jump, hub);
}

bool flow_graph_build(const struct code *code, uint64_t address, struct flow_graph *out)
{
	struct graph_builder builder = { .code = code, .address = address, .graph = out };
	if (!decode(&builder))
		return false;
	builder.hubs = kh_init(hub);
	builder.never_returning = kh_init(callee);
	find_never_returning(&builder);
	add_edges(&builder);
	if (builder.unknown_jumps.count)
		guess_targets(&builder);
	kh_destroy(hub, builder.hubs);
	kh_destroy(callee, builder.never_returning);
	vector_clear(&builder.unknown_jumps);
	return true;
}

void flow_graph_clear(struct flow_graph *graph)
{
	vector_clear(&graph->instructions);
	vector_clear(&graph->edges);
}
