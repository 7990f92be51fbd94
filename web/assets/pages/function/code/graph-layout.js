// Places a control-flow graph's boxes, and draws its edges.
import { svg } from "../../../lib/dom.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{width: number, height: number}} Size */

// How far an edge from a box to itself stands out.
const SELF_LOOP = 16;

/** Rounds the corners of a line through the points. @param {Point[]} points */
function curve(points) {
  /** @param {Point} point */
  const at = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  /** @param {Point} a @param {Point} b */
  const between = (a, b) => at({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
  const bends = points
    .slice(1, -1)
    .map((point, index) => `L${between(points[index], point)}Q${at(point)} ${between(point, points[index + 2])}`);
  return `M${at(points[0])}${bends.join("")}L${at(points[points.length - 1])}`;
}

/** @param {Api["BlockEdge"]} edge @param {Point[]} points */
function arrow({ kind, back }, points) {
  const [from, tip] = points.slice(-2);
  const angle = (Math.atan2(tip.y - from.y, tip.x - from.x) * 180) / Math.PI;
  return svg(
    "g",
    { class: `edge ${kind}${back ? " back" : ""}` },
    svg("path", { d: curve(points) }),
    svg("polygon", { points: "0,0 -8,-3.5 -8,3.5", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
  );
}

/** @param {Point & Size} box By its centre. */
function selfLoop({ x, y, width, height }) {
  const [side, reach] = [x + width / 2, height / 2 - 8];
  return [
    { x: side, y: y + reach },
    { x: side + SELF_LOOP, y: y + reach },
    { x: side + SELF_LOOP, y: y - reach },
    { x: side, y: y - reach },
  ];
}

/**
 * Needs loadGraphLayout(). Gives each box's top left corner, each edge's arrow, and the size of the whole.
 * @param {Api["BlockGraph"]} graph @param {Size[]} sizes By block.
 */
export function layOut({ blocks, edges }, sizes) {
  const layout = new window.dagre.graphlib.Graph({ multigraph: true });
  layout.setGraph({
    align: "UL",
    nodesep: 2 * SELF_LOOP + 4,
    edgesep: 12,
    ranksep: 36,
    marginx: 2 * SELF_LOOP,
    marginy: 16,
  });
  /** @type {(Point & Size)[]} */
  const boxes = sizes.map(({ width, height }) => ({ x: 0, y: 0, width, height }));
  boxes.forEach((box, index) => layout.setNode(String(index), box));
  const routes = edges.map(({ from, to, back }, index) => {
    // Edges between hot blocks are kept short and straight.
    const route = { weight: blocks[from].period && blocks[to].period ? 4 : 1, points: /** @type {Point[]} */ ([]) };
    // A back edge is laid out reversed, which puts a loop's header above its body.
    if (from !== to) layout.setEdge(String(back ? to : from), String(back ? from : to), route, String(index));
    return route;
  });
  window.dagre.layout(layout);
  const arrows = edges.map((edge, index) => {
    const { points } = routes[index];
    return arrow(edge, edge.from === edge.to ? selfLoop(boxes[edge.from]) : edge.back ? points.toReversed() : points);
  });
  const corners = boxes.map(({ x, y, width, height }) => ({ x: x - width / 2, y: y - height / 2 }));
  const { width = 0, height = 0 } = layout.graph();
  return { corners, arrows, width, height };
}
