#include "resolver/flow/loops.h"

#include "base/arena.h"

/* Each edge is looked at once for each loop around it. */
enum { MOST_STEPS = 50000000 };

/* The neighbours of node n are nodes[first[n]] up to nodes[first[n + 1]]. */
struct neighbours {
	uint32_t *first, *nodes;
};

struct visit {
	uint32_t number, last_descendant; /* In preorder, from 1. */
	uint32_t next_edge;
	uint32_t seen_by; /* The number of the header whose loop last took the node. */
};

struct loop_search {
	struct arena arena;
	struct neighbours successors, predecessors;
	struct visit *visits;
	uint32_t *preorder, *stack;
	uint32_t visited;
	size_t steps;
};

static struct neighbours list_neighbours(struct arena *arena, uint32_t node_count, const struct flow_edges *edges,
					 bool backwards)
{
	struct neighbours list = { .first = arena_alloc(arena, (size_t)node_count + 2, sizeof(uint32_t)),
				   .nodes = arena_alloc(arena, edges->count + 1, sizeof(uint32_t)) };
	vector_for_each(edge, edges)
		list.first[(backwards ? edge->to : edge->from) + 2]++;
	for (uint32_t node = 0; node < node_count; node++)
		list.first[node + 2] += list.first[node + 1];
	vector_for_each(edge, edges)
		list.nodes[list.first[(backwards ? edge->to : edge->from) + 1]++] = backwards ? edge->from : edge->to;
	return list;
}

static void enter(struct loop_search *search, uint32_t node, size_t *depth)
{
	search->preorder[search->visited++] = node;
	search->visits[node] = (struct visit){ .number = search->visited, .next_edge = search->successors.first[node] };
	search->stack[(*depth)++] = node;
}

static void search_from(struct loop_search *search, uint32_t root)
{
	size_t depth = 0;
	enter(search, root, &depth);
	while (depth) {
		uint32_t node = search->stack[depth - 1];
		struct visit *visit = &search->visits[node];
		if (visit->next_edge == search->successors.first[node + 1]) {
			visit->last_descendant = search->visited;
			depth--;
			continue;
		}
		uint32_t next = search->successors.nodes[visit->next_edge++];
		if (!search->visits[next].number)
			enter(search, next, &depth);
	}
}

/* Inner loops are found first, so a node that already has a loop is in an inner one. */
static void take_node(struct loops *loops, uint32_t node, uint32_t loop)
{
	if (loops->innermost[node] == NO_LOOP) {
		loops->innermost[node] = loop;
		return;
	}
	struct loop *inner = &loops->list.items[loops->innermost[node]];
	if (inner->header == node && inner->parent == NO_LOOP)
		inner->parent = loop;
}

static void walk_back(struct loop_search *search, uint32_t header, struct loops *loops)
{
	const struct neighbours *predecessors = &search->predecessors;
	struct visit head = search->visits[header];
	uint32_t loop = (uint32_t)loops->list.count;
	size_t depth = 0;
	for (search->stack[depth++] = header; depth;) {
		uint32_t node = search->stack[--depth];
		for (uint32_t i = predecessors->first[node]; i < predecessors->first[node + 1]; i++, search->steps++) {
			uint32_t earlier = predecessors->nodes[i];
			struct visit *visit = &search->visits[earlier];
			if (visit->number < head.number || visit->number > head.last_descendant ||
			    visit->seen_by == head.number)
				continue;
			visit->seen_by = head.number;
			if (loop == loops->list.count)
				vector_push(&loops->list, { .header = header, .parent = NO_LOOP });
			if (earlier == header)
				continue;
			take_node(loops, earlier, loop);
			search->stack[depth++] = earlier;
		}
	}
	if (loop < loops->list.count)
		loops->innermost[header] = loop;
}

bool loops_find(uint32_t node_count, const struct flow_edges *edges, struct loops *out)
{
	struct loop_search search = { 0 };
	search.successors = list_neighbours(&search.arena, node_count, edges, false);
	search.predecessors = list_neighbours(&search.arena, node_count, edges, true);
	search.visits = arena_alloc(&search.arena, node_count, sizeof *search.visits);
	search.preorder = arena_alloc(&search.arena, node_count, sizeof *search.preorder);
	search.stack = arena_alloc(&search.arena, node_count, sizeof *search.stack);
	out->innermost = xcalloc(node_count, sizeof *out->innermost);
	for (uint32_t node = 0; node < node_count; node++) {
		out->innermost[node] = NO_LOOP;
		if (!search.visits[node].number)
			search_from(&search, node);
	}
	for (uint32_t i = node_count; i-- && search.steps < MOST_STEPS;)
		walk_back(&search, search.preorder[i], out);
	arena_clear(&search.arena);
	return search.steps < MOST_STEPS;
}

bool loops_contain(const struct loops *loops, uint32_t loop, uint32_t node)
{
	uint32_t inner = loops->innermost[node];
	while (inner < loop)
		inner = loops->list.items[inner].parent;
	return inner == loop;
}

void loops_clear(struct loops *loops)
{
	vector_clear(&loops->list);
	free(TAKE(loops->innermost));
}
