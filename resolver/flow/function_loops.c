#include "resolver/flow/function_loops.h"

#include "base/hash.h"
#include "base/text.h"

/* LLVM decodes so much in a third of a second. */
enum { MOST_BYTES = 1 << 20, MOST_LOOPS = 10000 };

/* One loop of the flow graph. */
struct loop_facts {
	uint32_t offset;
	struct code_line source;
	uint32_t listed; /* The function_loop that takes its instructions, or NO_LOOP. */
};

struct symbol_loops {
	const struct part_request *request;
	const struct source_symbol *symbol;
	struct flow_graph graph;
	struct loops loops;
	struct loop_facts *facts;
};

static void symbol_loops_clear(struct symbol_loops *found)
{
	flow_graph_clear(&found->graph);
	loops_clear(&found->loops);
	free(found->facts);
}

static struct code_line source_at(const struct symbol_loops *found, uint32_t node)
{
	return code_source_at(&found->symbol->code, found->graph.instructions.items[node].offset);
}

/* A loop's statement comes before its body, and is not inlined into it. */
static void consider_source(struct symbol_loops *found, uint32_t node, struct loop_facts *facts)
{
	struct code_line source = source_at(found, node);
	bool is_better = !facts->source.file || source.frame < facts->source.frame ||
			 (source.frame == facts->source.frame && source.line < facts->source.line);
	if (source.file && is_better)
		facts->source = source;
}

/* The statement is sought among the branches that repeat the loop or leave it, and its header. */
static void gather_facts(struct symbol_loops *found)
{
	const struct flow_graph *graph = &found->graph;
	const struct loops *loops = &found->loops;
	found->facts = xcalloc(loops->list.count + 1, sizeof *found->facts);
	for (size_t node = graph->instructions.count; node--;)
		if (loops->innermost[node] != NO_LOOP)
			found->facts[loops->innermost[node]].offset = graph->instructions.items[node].offset;
	vector_for_each(edge, &graph->edges) {
		uint32_t loop = loops->innermost[edge->from];
		if (loop != NO_LOOP && edge->from < graph->instructions.count &&
		    graph->instructions.items[edge->from].control.kind >= CONTROL_JUMP &&
		    (edge->to == loops->list.items[loop].header || !loops_contain(loops, loop, edge->to)))
			consider_source(found, edge->from, &found->facts[loop]);
	}
	for (size_t i = 0; i < loops->list.count; i++)
		if (!found->facts[i].source.file && loops->list.items[i].header < graph->instructions.count)
			consider_source(found, loops->list.items[i].header, &found->facts[i]);
}

static bool is_copy(const struct function_loop *loop, const struct source_symbol *symbol, struct code_line source)
{
	return loop->symbol == symbol && source.file && source.column && loop->source.frame == source.frame &&
	       loop->source.line == source.line && loop->source.column == source.column;
}

/* Returns the listed loop that takes its instructions. A loop of another owner's counts for the one around it. */
static uint32_t list_loop(const struct symbol_loops *found, const struct loop_facts *facts, uint32_t parent,
			  struct function_loops *out)
{
	if (found->symbol->roles[facts->source.frame].owner != found->request->owner)
		return parent;
	if (parent != NO_LOOP && is_copy(&out->list.items[parent], found->symbol, facts->source))
		return parent;
	uint32_t number = 1;
	for (uint32_t i = parent + 1; i < out->list.count; i++) {
		if (out->list.items[i].parent == parent && is_copy(&out->list.items[i], found->symbol, facts->source))
			return i;
		number += out->list.items[i].parent == parent;
	}
	vector_push(&out->list, { .symbol = found->symbol,
				  .parent = parent,
				  .depth = parent == NO_LOOP ? 1 : out->list.items[parent].depth + 1,
				  .number = number,
				  .offset = facts->offset,
				  .source = facts->source });
	return (uint32_t)out->list.count - 1;
}

struct ordered_loop {
	uint32_t loop, depth, line, offset;
};

static int compare_outermost_first(const void *left, const void *right)
{
	const struct ordered_loop *a = left, *b = right;
	return COMPARE(a->depth, b->depth) ?: COMPARE(a->line, b->line) ?: COMPARE(a->offset, b->offset);
}

static void list_loops(struct symbol_loops *found, struct function_loops *out)
{
	size_t count = found->loops.list.count;
	AUTO_FREE struct ordered_loop *order = xcalloc(count + 1, sizeof *order);
	for (uint32_t i = (uint32_t)count; i--;) {
		uint32_t parent = found->loops.list.items[i].parent;
		order[i] = (struct ordered_loop){
			.loop = i,
			.depth = parent == NO_LOOP ? 1 : order[parent].depth + 1,
			.line = code_outermost(&found->symbol->code, found->facts[i].source).line,
			.offset = found->facts[i].offset
		};
	}
	qsort(order, count, sizeof *order, compare_outermost_first);
	for (size_t i = 0; i < count; i++) {
		uint32_t parent = found->loops.list.items[order[i].loop].parent;
		struct loop_facts *facts = &found->facts[order[i].loop];
		facts->listed = list_loop(found, facts, parent == NO_LOOP ? NO_LOOP : found->facts[parent].listed, out);
	}
}

/* NULL outside all loops. */
static struct function_loop *loop_at(const struct symbol_loops *found, uint32_t node, struct function_loops *out)
{
	uint32_t loop = found->loops.innermost[node];
	return loop == NO_LOOP || found->facts[loop].listed == NO_LOOP ? NULL
								       : &out->list.items[found->facts[loop].listed];
}

/* A hash that stays the same when the loop is moved or indented, or when a function that it inlines is moved. */
static uint32_t place_within(const struct function_loop *loop, struct code_line source)
{
	const struct source_symbol *symbol = loop->symbol;
	uint32_t function = symbol->roles[source.frame].function;
	struct code_line origin =
		function == symbol->roles[loop->source.frame].function
			? loop->source
			: (struct code_line){ .line = symbol->code.frames.items[source.frame].first_line };
	uint16_t line = (uint16_t)(source.line - origin.line), column = (uint16_t)(source.column - origin.column);
	return hash_u64((uint64_t)function << 32 | (uint32_t)line << 16 | column);
}

static void add_shapes(const struct symbol_loops *found, struct function_loops *out)
{
	for (uint32_t node = 0; node < found->graph.instructions.count; node++) {
		const struct control *control = &found->graph.instructions.items[node].control;
		struct function_loop *loop = loop_at(found, node, out);
		if (!loop || control->kind == CONTROL_PADDING)
			continue;
		shape_add(&loop->mnemonics, control->mnemonic);
		if (control->constant)
			shape_add(&loop->constants, control->constant);
		struct code_line source = source_at(found, node);
		if (source.file)
			shape_add(&loop->places, place_within(loop, source));
	}
}

static void add_stretches(const struct symbol_loops *found, struct function_loops *out)
{
	const struct flow_graph *graph = &found->graph;
	uint64_t address = found->symbol->symbol->address;
	for (uint32_t node = 0, first = 0; node < graph->instructions.count; node++) {
		const struct function_loop *loop = loop_at(found, node, out);
		bool is_last = node + 1 == graph->instructions.count;
		if (!is_last && loop_at(found, node + 1, out) == loop)
			continue;
		uint64_t end = is_last ? found->symbol->code.bytes.size : graph->instructions.items[node + 1].offset;
		vector_push(&out->stretches, { .start = address + graph->instructions.items[first].offset,
					       .end = address + end,
					       .loop = loop ? (uint32_t)(loop - out->list.items) : NO_LOOP });
		first = node + 1;
	}
}

static void add_costs(const struct symbol_loops *found, enum side side, struct function_loops *out)
{
	const struct profile_symbol *symbol = found->symbol->symbol;
	for (const struct profile_hit *hit = symbol->hits; hit < symbol->hits + symbol->hit_count; hit++) {
		if (found->symbol->roles[source_of_hit(found->symbol, hit).frame].owner != found->request->owner)
			continue;
		struct function_loop *loop =
			loop_at(found, flow_graph_find(&found->graph, hit->address - symbol->address), out);
		cost_add(loop ? &loop->own : &out->outside, event_sum_cost(&found->request->event[side], hit->costs));
	}
}

static struct error *add_symbol(const struct part_request *request, enum side side, const struct source_symbol *symbol,
				struct function_loops *out)
{
	__attribute__((cleanup(symbol_loops_clear))) struct symbol_loops found = { .request = request,
										   .symbol = symbol };
	const char *name = symbol->symbol->name;
	if (!symbol->code.bytes.size || !symbol->code.ranges.count)
		return error_new(ERR_INPUT, "loops are found in machine code, which the profile lacks for %s", name);
	if (symbol->code.bytes.size > MOST_BYTES)
		return error_new(ERR_INPUT, "%s has over 1 MiB of code, which is too much to find its loops", name);
	if (!flow_graph_build(&symbol->code, symbol->symbol->address, &found.graph))
		return error_new(ERR_INPUT, "finding loops needs " LLVM_ADVICE);
	if (!loops_find(found.graph.node_count, &found.graph.edges, &found.loops) ||
	    out->list.count + found.loops.list.count > MOST_LOOPS)
		return error_new(ERR_INPUT, "%s has over %d loops, or they nest too deeply", name, MOST_LOOPS);
	out->is_guess |= found.graph.is_guess;
	gather_facts(&found);
	list_loops(&found, out);
	add_shapes(&found, out);
	add_stretches(&found, out);
	add_costs(&found, side, out);
	return NULL;
}

struct error *function_loops_find(const struct part_request *request, enum side side, struct function_loops *out)
{
	vector_for_each(symbol, &request->map->symbols[side])
		if (source_symbol_has_owner(symbol, request->owner))
			TRY(add_symbol(request, side, symbol, out));
	for (size_t i = out->list.count; i--;) {
		struct function_loop *loop = &out->list.items[i];
		cost_add(&loop->whole, loop->own);
		if (loop->parent != NO_LOOP)
			cost_add(&out->list.items[loop->parent].whole, loop->whole);
	}
	return NULL;
}
