/* loops_find() against reachability, on seeded random graphs. */
#include "resolver/flow/loops.h"
#include "tests/support/unit.h"

enum { NODES = 12 };

static bool is_in(const struct loops *loops, uint32_t node, uint32_t loop)
{
	uint32_t at = loops->innermost[node];
	while (at != NO_LOOP && at != loop)
		at = loops->list.items[at].parent;
	return at == loop;
}

/* For each node, those that it leads to within `allowed`, as bits. No edge leads into `barred`. */
static void reach(const struct flow_edges *edges, uint32_t allowed, uint32_t barred, uint32_t reached[NODES])
{
	memset(reached, 0, NODES * sizeof *reached);
	for (int round = 0; round < NODES; round++)
		vector_for_each(edge, edges)
			if (allowed >> edge->from & allowed >> edge->to & 1 && edge->to != barred)
				reached[edge->from] |= 1U << edge->to | reached[edge->to];
}

/* A loop is strongly connected. Without its header, exactly the nodes of its inner loops still lie on cycles. */
static void check_loop(const struct flow_edges *edges, const struct loops *loops, uint32_t loop)
{
	uint32_t members = 0, reached[NODES];
	for (uint32_t node = 0; node < NODES; node++)
		members |= (uint32_t)is_in(loops, node, loop) << node;
	reach(edges, members, NO_NODE, reached);
	for (uint32_t node = 0; loop != NO_LOOP && node < NODES; node++)
		if (members >> node & 1)
			assert_int_equal(reached[node], members);
	reach(edges, members, loop == NO_LOOP ? NO_NODE : loops->list.items[loop].header, reached);
	for (uint32_t node = 0; node < NODES; node++)
		if (members >> node & 1)
			assert_int_equal(reached[node] >> node & 1, loops->innermost[node] != loop);
}

TEST(loops_are_the_nested_cycles_of_any_graph)
{
	struct random random = { 1 };
	for (int round = 0; round < 2000; round++) {
		AUTO_VECTOR struct flow_edges edges = { 0 };
		for (uint32_t node = 1; node < NODES; node++)
			vector_push(&edges, { .from = (uint32_t)random_below(&random, node), .to = node });
		for (int extra = round % 12; extra; extra--)
			vector_push(&edges, { .from = (uint32_t)random_below(&random, NODES),
					      .to = (uint32_t)random_below(&random, NODES) });
		AUTO_LOOPS loops = { 0 };
		assert_true(loops_find(NODES, &edges, &loops));
		check_loop(&edges, &loops, NO_LOOP);
		for (uint32_t loop = 0; loop < loops.list.count; loop++)
			check_loop(&edges, &loops, loop);
	}
}

RUN_TESTS(cmocka_unit_test(loops_are_the_nested_cycles_of_any_graph))
