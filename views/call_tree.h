/*
 * call_tree.h: two profiles' call stacks as one tree, for a differential flame graph.
 *
 *   {"event", "compared", "nodes": [{"parent", "name", "binary", "before", "after", "function"}]}
 *
 * The first node is the whole profile, and a node's `parent` is an earlier index. Costs are inclusive periods. `name`
 * is null where the frame is unresolved. `compared` is false, and `before` 0, unless both profiles have stacks and the
 * event. Nodes too thin to draw on either side are left out; their cost stays in their parents. Where over 200,000
 * nodes remain, the tree ends at the depth that passes this number, in nodes named "[deeper calls left out]".
 * `function` is a number that all nodes of one function share (model/binary_groups.h). It is null for the first node
 * and for those of left-out calls.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/profile.h"

/* `before` may be NULL, and `event` NULL for the first. ERR_NOT_FOUND if `after` has no stacks, or not that event. */
MUST_USE struct error *call_tree_write(const struct profile *before, const struct profile *after, const char *event,
				       struct buffer *out);
