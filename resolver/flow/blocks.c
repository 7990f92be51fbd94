#include "resolver/flow/blocks.h"

#include "resolver/flow/loops.h"

struct node_facts {
	bool is_target, falls_through, jumps;
	uint32_t table; /* The node of the table that it jumps through, or 0. */
	uint32_t block; /* For a table, 0 until it has one. */
};

struct block_finder {
	const struct flow_graph *graph;
	uint64_t address, size;
	struct node_facts *nodes;
	struct blocks *blocks;
};

static bool is_guessed(const struct flow_graph *graph, const struct flow_edge *edge)
{
	return graph->guess_node && (edge->from == graph->guess_node || edge->to == graph->guess_node);
}

static enum edge_kind kind_of(const struct flow_graph *graph, const struct flow_edge *edge)
{
	if (MAX(edge->from, edge->to) >= graph->instructions.count)
		return EDGE_TABLE;
	const struct control *control = &graph->instructions.items[edge->from].control;
	bool may_fall = control->kind != CONTROL_JUMP || control->is_conditional;
	return edge->to == edge->from + 1 && may_fall ? EDGE_NEXT : EDGE_JUMP;
}

static void gather_facts(struct block_finder *finder)
{
	const struct flow_graph *graph = finder->graph;
	vector_for_each(edge, &graph->edges) {
		if (is_guessed(graph, edge))
			continue;
		enum edge_kind kind = kind_of(graph, edge);
		struct node_facts *from = &finder->nodes[edge->from];
		/* A conditional jump to the next instruction has that edge twice. */
		from->jumps |= kind == EDGE_JUMP || from->falls_through;
		from->falls_through |= kind == EDGE_NEXT;
		finder->nodes[edge->to].is_target |= kind != EDGE_NEXT;
		if (edge->to >= graph->instructions.count)
			from->table = edge->to;
	}
}

static enum block_exit exit_of(const struct block_finder *finder, uint32_t node)
{
	const struct control *control = &finder->graph->instructions.items[node].control;
	const struct node_facts *facts = &finder->nodes[node];
	if (control->kind == CONTROL_RETURN)
		return EXIT_RETURN;
	if (control->kind == CONTROL_TRAP || (control->kind == CONTROL_CALL && !facts->falls_through))
		return EXIT_STOP;
	if (control->kind == CONTROL_JUMP && control->has_target && control->target - finder->address >= finder->size)
		return EXIT_JUMP;
	bool is_known = control->kind < CONTROL_JUMP ? facts->falls_through : facts->jumps || facts->table;
	return is_known ? EXIT_NONE : EXIT_UNKNOWN;
}

/* Whether an instruction belongs to the block that ends before it. */
static bool continues(const struct block_finder *finder, const struct block *block, uint32_t node)
{
	const struct flow_instruction *instruction = &finder->graph->instructions.items[node];
	if (finder->nodes[node].is_target)
		return false;
	if (block->is_filler)
		return instruction->control.kind == CONTROL_PADDING || instruction->control.kind == CONTROL_DATA;
	return finder->nodes[node - 1].falls_through && instruction[-1].control.kind < CONTROL_JUMP;
}

static void add_blocks(struct block_finder *finder)
{
	const struct flow_graph *graph = finder->graph;
	struct blocks *blocks = finder->blocks;
	bool is_fallen_into = true;
	for (uint32_t node = 0; node < graph->instructions.count;) {
		enum control_kind kind = graph->instructions.items[node].control.kind;
		struct block block = { .first = node, .is_entered = is_fallen_into || finder->nodes[node].is_target };
		block.is_filler = kind == CONTROL_DATA || (kind == CONTROL_PADDING && !block.is_entered);
		do
			finder->nodes[node++].block = (uint32_t)blocks->list.count;
		while (node < graph->instructions.count && continues(finder, &block, node));
		block.count = node - block.first;
		block.exit = block.is_filler ? EXIT_NONE : exit_of(finder, node - 1);
		vector_push(&blocks->list, block);

		const struct node_facts *last = &finder->nodes[node - 1];
		is_fallen_into = last->falls_through && !block.is_filler;
		if (last->table && !finder->nodes[last->table].block) {
			finder->nodes[last->table].block = (uint32_t)blocks->list.count;
			vector_push(&blocks->list, { .first = node - 1, .is_entered = true });
		}
	}
}

static void add_edges(struct block_finder *finder)
{
	struct blocks *blocks = finder->blocks;
	vector_for_each(edge, &finder->graph->edges) {
		if (is_guessed(finder->graph, edge))
			continue;
		struct block_edge between = { .from = finder->nodes[edge->from].block,
					      .to = finder->nodes[edge->to].block,
					      .kind = kind_of(finder->graph, edge) };
		if (!blocks->list.items[between.from].is_filler &&
		    (between.kind != EDGE_NEXT || between.from != between.to))
			vector_push(&blocks->edges, between);
	}
	block_edges_merge(&blocks->edges);
}

static bool mark_back_edges(struct blocks *blocks)
{
	AUTO_VECTOR struct flow_edges edges = { 0 };
	AUTO_LOOPS loops = { 0 };
	vector_for_each(edge, &blocks->edges)
		vector_push(&edges, { edge->from, edge->to });
	if (!loops_find((uint32_t)blocks->list.count, &edges, &loops))
		return false;
	vector_for_each(edge, &blocks->edges) {
		uint32_t loop = loops.innermost[edge->to];
		edge->is_back = loop != NO_LOOP && loops.list.items[loop].header == edge->to &&
				loops_contain(&loops, loop, edge->from);
	}
	return true;
}

bool blocks_find(const struct flow_graph *graph, uint64_t address, uint64_t size, struct blocks *out)
{
	AUTO_FREE struct node_facts *nodes = xcalloc(graph->node_count, sizeof *nodes);
	struct block_finder finder = {
		.graph = graph, .address = address, .size = size, .nodes = nodes, .blocks = out
	};
	gather_facts(&finder);
	add_blocks(&finder);
	add_edges(&finder);
	return mark_back_edges(out);
}

static int compare_edges(const void *left, const void *right)
{
	const struct block_edge *a = left, *b = right;
	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to) ?: COMPARE(a->kind, b->kind);
}

void block_edges_merge(struct block_edges *edges)
{
	size_t kept = 0;
	vector_sort(edges, compare_edges);
	vector_for_each(edge, edges) {
		struct block_edge *last = kept ? &edges->items[kept - 1] : NULL;
		if (last && last->from == edge->from && last->to == edge->to)
			last->is_back |= edge->is_back;
		else
			edges->items[kept++] = *edge;
	}
	edges->count = kept;
}

void blocks_clear(struct blocks *blocks)
{
	vector_clear(&blocks->list);
	vector_clear(&blocks->edges);
}
