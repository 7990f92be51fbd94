// Where the frames of a call tree lie in a flame graph, and how the address names one.
import { frameName } from "./call-tree.js";
import { fileName } from "./format.js";

/**
 * @typedef {object} Frame
 * @property {Api["CallNode"]} node
 * @property {string} name
 * @property {Frame | undefined} parent
 * @property {Frame[]} children From left to right.
 * @property {number} depth
 * @property {number} left In the units of the costs, as is the width.
 * @property {number} width
 * @property {boolean} isAbsent The side that is shown lacks it, so it has the other side's width.
 * @property {number} path A hash of the names from the root down to it.
 * @property {{regressed?: boolean, improved?: boolean}} below The verdicts of the frames under it.
 */

/** FNV-1a. @param {number} seed @param {string} text */
function hash(seed, text) {
  for (let at = 0; at < text.length; at++) seed = Math.imul(seed ^ text.charCodeAt(at), 0x01000193);
  return seed >>> 0;
}

/** It does not depend on the costs, so it still fits after more runs or symbols have come. @param {Frame} frame */
export const frameAddress = ({ depth, path }) => (depth ? `${depth}-${path.toString(36)}` : "");

/** The nodes that have a width, each after its parent. @param {Api["CallNode"][]} nodes @param {"before" | "after"} side */
function framesOf(nodes, side) {
  const other = side === "after" ? "before" : "after";
  /** @type {(Frame | undefined)[]} */
  const frames = [];
  /** @type {Map<number | null, {name: string, hash: string}>} */
  const functions = new Map();
  for (const node of nodes) {
    const parent = node.parent == null ? undefined : frames[node.parent];
    const isAbsent = node[side] === 0 && node.parent != null;
    const isShown = !isAbsent || parent?.isAbsent || node.absence === "real" || node.verdict != null;
    if (node.parent != null && !(parent && isShown)) {
      frames.push(undefined);
      continue;
    }
    let known = functions.get(node.function);
    if (!known) {
      const name = frameName(node);
      known = { name, hash: hash(0, `${fileName(node.binary)} ${name}`).toString(36) };
      if (node.function != null) functions.set(node.function, known);
    }
    const frame = {
      node,
      name: known.name,
      parent,
      children: [],
      depth: parent ? parent.depth + 1 : 0,
      left: 0,
      width: node[isAbsent ? other : side],
      isAbsent,
      path: hash(parent?.path ?? 0, known.hash),
      below: {},
    };
    parent?.children.push(frame);
    frames.push(frame);
  }
  return frames.filter((frame) => frame !== undefined);
}

/** @param {Frame} a @param {Frame} b */
const leftFirst = (a, b) => Number(a.isAbsent) - Number(b.isAbsent) || (a.name < b.name ? -1 : Number(a.name > b.name));

/**
 * The frames by depth, each row from left to right. A caller is widened by the absent frames under it.
 * @param {Api["CallNode"][]} nodes @param {"before" | "after"} side Whose costs give the widths.
 */
export function layOut(nodes, side) {
  const frames = framesOf(nodes, side);
  for (const { parent, node, width, below } of frames.toReversed()) {
    if (!parent) continue;
    if (!parent.isAbsent) parent.width += width - node[side];
    parent.below.regressed ||= below.regressed || node.verdict === "regressed";
    parent.below.improved ||= below.improved || node.verdict === "improved";
  }
  const rows = [[frames[0]]];
  for (const row of rows) {
    for (const frame of row) {
      let { left } = frame;
      for (const child of frame.children.sort(leftFirst)) {
        child.left = left;
        left += child.width;
      }
    }
    const next = row.flatMap(({ children }) => children);
    if (next.length > 0) rows.push(next);
  }
  return rows;
}
