// Sums over a call tree as the API gives it: a list in which each node's parent comes before it.
import { fileName, nameWithFile } from "./format.js";

/** @typedef {Api["CallNode"]} CallNode */

/** A function's name with any source file, or for an unresolved frame its binary's. @param {CallNode} node */
export function frameName({ name, source_file, binary, parent }) {
  if (parent == null) return "all";
  return name == null ? `[${fileName(binary) || "unknown"}]` : nameWithFile({ name, source_file });
}

/** For each node, the indexes of those that it calls. @param {CallNode[]} nodes */
export function childrenOf(nodes) {
  /** @type {number[][]} */
  const children = nodes.map(() => []);
  nodes.forEach(({ parent }, index) => parent != null && children[parent].push(index));
  return children;
}

/**
 * Sums the costs of the nodes that have the same key. A node below another of its key is in that one's cost already, so
 * recursion counts once. Nodes whose key is undefined are in no sum.
 * @template Key @param {CallNode[]} nodes @param {(node: CallNode) => Key | undefined} keyOf
 * @returns {Map<Key, CallNode>} A copy of one of each key's nodes, with the sums as its `before` and `after`.
 */
export function sumsBy(nodes, keyOf) {
  /** @type {Map<Key, CallNode>} */
  const sums = new Map();
  const children = childrenOf(nodes);
  const open = new Set();
  // Depth first, without recursion. A negative entry leaves the outermost node of a key.
  for (let todo = [...children[0]], index; (index = todo.pop());) {
    const node = nodes[Math.abs(index)];
    const key = keyOf(node);
    if (index < 0) {
      open.delete(key);
      continue;
    }
    if (key !== undefined && !open.has(key)) {
      const sum = sums.get(key) ?? { ...node, before: 0, after: 0 };
      sum.before += node.before;
      sum.after += node.after;
      sums.set(key, sum);
      open.add(key);
      todo.push(-index);
    }
    todo.push(...children[index]);
  }
  return sums;
}

/** Each function's cost with all that it calls, the costliest first. @param {CallNode[]} nodes */
export const inclusiveCosts = (nodes) =>
  [...sumsBy(nodes, (node) => node.function).values()].sort((a, b) => b.after - a.after || b.before - a.before);
