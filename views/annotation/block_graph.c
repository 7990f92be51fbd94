#include "views/annotation/block_graph.h"

#include "views/annotation/cold_rows.h"

/* The time of a layout grows faster than the square of its size. */
enum { MOST_BOXES = 80, MOST_EDGES = 160 };
/* So few blocks are all shown, cold or not. */
enum { FEW_BLOCKS = 12 };

struct ranked_block {
	uint32_t index;
	bool is_marked;
	double percent;
};

struct graph_builder {
	struct blocks blocks;
	struct graph_box *singles;	     /* By block. */
	VECTOR(struct ranked_block) ranking; /* Of those with instructions to show, the likeliest to be shown first. */
	struct block_graph *graph;
};

static void graph_builder_clear(struct graph_builder *builder)
{
	blocks_clear(&builder->blocks);
	free(builder->singles);
	vector_clear(&builder->ranking);
}

static struct error *find_blocks(const struct annotated_version *version, struct blocks *out)
{
	const struct listing *listing = version->listing;
	const struct code *code = &listing->code;
	AUTO_FLOW_GRAPH flow = { 0 };
	if (!code->bytes.size || !code->ranges.count)
		return error_new(ERR_INPUT, "the graph is found in machine code, which the profile lacks for %s",
				 listing->symbol->name);
	if (version->omitted_bytes)
		return error_new(ERR_INPUT, "the function is too large to list whole, and so to draw");
	if (!flow_graph_build(code, listing->symbol->address, &flow))
		return error_new(ERR_INPUT, "the graph needs " LLVM_ADVICE);
	assert(flow.instructions.count == listing->instructions.count);
	if (!blocks_find(&flow, listing->symbol->address, code->bytes.size, out))
		return error_new(ERR_INPUT, "the loops of %s nest too deeply to draw", listing->symbol->name);
	return NULL;
}

static bool is_hidden(const struct graph_box *box)
{
	return box->block.is_filler && cost_is_zero(box->cost);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_block *a = left, *b = right;
	return COMPARE(b->is_marked, a->is_marked) ?: COMPARE(b->percent, a->percent) ?: COMPARE(a->index, b->index);
}

static void rank_blocks(struct graph_builder *builder)
{
	const struct annotated_version *version = builder->graph->version;
	struct cost total = version->pick.symbol->costs[version->pick.event];
	builder->singles = xcalloc(builder->blocks.list.count, sizeof *builder->singles);
	for (uint32_t i = 0; i < builder->blocks.list.count; i++) {
		struct block block = builder->blocks.list.items[i];
		struct graph_box *box = &builder->singles[i];
		*box = (struct graph_box){ .block = block, .exits = 1U << block.exit };
		for (uint32_t at = block.first; at < block.first + block.count; at++) {
			const struct instruction *instruction = &version->listing->instructions.items[at];
			cost_add(&box->cost, instruction->costs[version->pick.event]);
			box->is_marked |= instruction->is_marked;
		}
		box->block_count = block.count && !block.is_filler;
		builder->graph->block_count += box->block_count;
		if (block.count && !is_hidden(box))
			vector_push(
				&builder->ranking,
				{ .index = i, .is_marked = box->is_marked, .percent = cost_percent(box->cost, total) });
	}
	vector_sort(&builder->ranking, compare_ranks);
}

/* How many of the ranking are marked or hot. */
static size_t count_hot(const struct graph_builder *builder)
{
	size_t count = builder->ranking.count;
	AUTO_FREE double *percents = xcalloc(count + 1, sizeof *percents);
	for (size_t i = 0; i < count; i++)
		percents[i] = builder->ranking.items[i].percent;
	double least = least_hot_percent(percents, count);
	return count_before(count, i, builder->ranking.items[i].is_marked || percents[i] >= least);
}

static void fold_into(struct graph_box *box, const struct graph_box *next)
{
	box->is_folded = true;
	box->block.count =
		MAX(box->block.first + box->block.count, next->block.first + next->block.count) - box->block.first;
	box->block_count += next->block_count;
	box->exits |= next->exits;
	box->is_marked |= next->is_marked;
	cost_add(&box->cost, next->cost);
}

/* Shows the entry and the first `shown` of the ranking. Each stretch of other blocks becomes one box. */
static void make_boxes(const struct graph_builder *builder, size_t shown)
{
	struct block_graph *graph = builder->graph;
	size_t count = builder->blocks.list.count;
	AUTO_FREE bool *is_shown = xcalloc(count, sizeof *is_shown);
	AUTO_FREE uint32_t *box_of = xcalloc(count, sizeof *box_of);
	is_shown[0] = true;
	for (size_t i = 0; i < shown; i++)
		is_shown[builder->ranking.items[i].index] = true;
	graph->boxes.count = graph->edges.count = 0;
	bool is_folding = false;
	for (size_t i = 0; i < count; i++) {
		const struct graph_box *single = &builder->singles[i];
		if (is_hidden(single))
			continue;
		/* A jump table goes with the block before it. */
		bool folds = single->block.count ? !is_shown[i] : is_folding;
		if (folds && is_folding)
			fold_into(&graph->boxes.items[graph->boxes.count - 1], single);
		else
			vector_push(&graph->boxes, *single);
		is_folding = folds;
		box_of[i] = (uint32_t)graph->boxes.count - 1;
	}
	vector_for_each(edge, &builder->blocks.edges) {
		struct block_edge between = *edge;
		between.from = box_of[edge->from];
		between.to = box_of[edge->to];
		if (between.from != between.to || !graph->boxes.items[between.from].is_folded)
			vector_push(&graph->edges, between);
	}
	block_edges_merge(&graph->edges);
}

struct error *block_graph_build(const struct annotated_version *version, bool folds_cold, struct block_graph *out)
{
	__attribute__((cleanup(graph_builder_clear))) struct graph_builder builder = { .graph = out };
	out->version = version;
	TRY(find_blocks(version, &builder.blocks));
	rank_blocks(&builder);
	size_t hot = folds_cold && builder.ranking.count > FEW_BLOCKS ? count_hot(&builder) : 0;
	size_t wanted = hot ?: builder.ranking.count;
	size_t shown = MIN(wanted, MOST_BOXES);
	make_boxes(&builder, shown);
	while (shown && (out->boxes.count > MOST_BOXES || out->edges.count > MOST_EDGES))
		make_boxes(&builder, --shown);
	out->is_limited = shown < wanted;
	return NULL;
}

void block_graph_clear(struct block_graph *graph)
{
	vector_clear(&graph->boxes);
	vector_clear(&graph->edges);
}
