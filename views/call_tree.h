/*
 * call_tree.h: two profiles' call stacks as one tree, for a differential flame graph.
 *
 *   {"event", "compared", "left_out", "nodes": [{"parent", "name", "binary", "before", "after", "function"}]}
 *
 * The first node is the whole profile, and a node's `parent` is an earlier index. Costs are inclusive periods, made
 * comparable as the comparison's are. `name` is null where the frame is unresolved. `compared` is false, and `before`
 * 0, unless both profiles have stacks and the event, and the comparison is of them. It sums an event's PMUs. Nodes too
 * thin to draw on either side are left out; their cost stays in their parents, and `left_out` is its share of the later
 * total. Where over 200,000 nodes remain, the tree ends at the depth that passes this number, in nodes named "[deeper
 * calls left out]".
 *
 * `function` is a number that all nodes of one function share (model/functions/frame_functions.h). It is null for the
 * first node and for those of left-out calls. A node has "source_file" if that tells it from a namesake, and "verdict"
 * and "absence" where compare/events/frames.h gives one.
 */
#pragma once

#include "views/comparison/result.h"

/*
 * `test` is the comparison of the two runs, or NULL unless both profiles have stacks. `event` is NULL for the first.
 * ERR_NOT_FOUND if `after` has no stacks, or not that event.
 */
MUST_USE struct error *call_tree_write(const struct profile *before, const struct profile *after,
				       const struct test_comparison *test, const char *event, struct buffer *out);
