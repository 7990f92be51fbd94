// A test's call stacks, coloured by what each frame gained or lost against an earlier run.
import { getOfRun } from "../lib/api.js";
import { frameName, inclusiveCosts } from "../lib/call-tree.js";
import { h, put, watchWidth } from "../lib/dom.js";
import { change, cost, percent } from "../lib/format.js";
import { functionLink } from "../lib/url.js";
import { loadFlameGraphs } from "../lib/vendor.js";
import { card } from "./layout.js";
import { symbolName } from "./marks.js";
import { Table, tableCard } from "./table.js";

/** @typedef {Api["CallTree"]["nodes"][0] & {value: number, children: Frame[]}} Frame */

// A frame is marked once it has changed by this share of itself and this share of the whole test.
const LEAST_CHANGE = 0.05;
const LEAST_SHARE = 0.005;

/** @param {Api["CallTree"]} tree @param {Api["EventTotal"]} event */
function graph({ nodes, compared }, event) {
  /** @type {Frame[]} */
  const frames = nodes.map((node) => ({ ...node, value: node.after, children: [] }));
  for (const frame of frames) if (frame.parent != null && frame.after > 0) frames[frame.parent].children.push(frame);
  const total = frames[0].after;
  /** From -1 to 1. @param {Frame} frame */
  const heat = ({ before, after }) => {
    const part = (after - before) / Math.max(before, after);
    return compared && Math.abs(part) >= LEAST_CHANGE && Math.abs(after - before) >= total * LEAST_SHARE ? part : 0;
  };
  /** @param {Frame} frame */
  const tint = (frame) => {
    const tone = heat(frame) > 0 ? "bad" : heat(frame) < 0 ? "good" : compared ? "edge" : "heat";
    return `color-mix(in srgb, var(--${tone}) ${Math.round(35 + 35 * Math.abs(heat(frame)))}%, var(--surface))`;
  };
  /** @param {Frame} frame */
  const describe = (frame) =>
    `${frameName(frame)}: ${cost(frame.after, event)}, ${percent(frame.after / total)} of the test` +
    (compared ? `, ${frame.before > 0 ? change(frame.after / frame.before) : "new"}` : "");

  const [canvas, readout] = [h("div"), h("p", { class: "faint" }, "A click on a frame zooms in.")];
  watchWidth(canvas, (width) => {
    /** @type {FlameGraph<Frame>} */
    const flame = window.flamegraph.default();
    flame
      .width(width)
      .cellHeight(20)
      .minFrameSize(2)
      .transitionDuration(0)
      .inverted(true)
      .getName(({ data }) => (heat(data) > 0 ? "▲ " : heat(data) < 0 ? "▼ " : "") + frameName(data))
      .setLabelHandler(({ data }) => describe(data))
      .setColorMapper(({ data }) => tint(data))
      .onHover(({ data }) => put(readout, describe(data)));
    put(canvas);
    window.d3.select(canvas).datum(frames[0]).call(flame);
  });
  return h("div", { class: "flame padded" }, canvas, readout);
}

/** @param {import("../lib/url.js").TestInRun} testInRun @param {Api["EventTotal"]} event */
export async function flameCard(testInRun, event) {
  /** @type {[Api["CallTree"], void]} */
  const [tree] = await Promise.all([
    getOfRun(testInRun.run, "stacks", { test: testInRun.test, before: testInRun.before, event: event.name }),
    loadFlameGraphs(),
  ]);
  const table = new Table({
    id: "inclusive",
    rows: inclusiveCosts(tree.nodes),
    first: 8,
    columns: [
      {
        title: "Function",
        kind: "name major",
        value: frameName,
        cell: (node) =>
          symbolName(
            frameName(node),
            node.name ? functionLink(testInRun, { ...node, name: node.name }, event.name) : undefined,
          ),
      },
      tree.compared && {
        title: "Before",
        kind: "number wide",
        value: (node) => node.before,
        cell: (node) => cost(node.before, event),
      },
      {
        title: tree.compared ? "After" : "Cost",
        kind: "number",
        value: (node) => node.after,
        cell: (node) => cost(node.after, event),
      },
      {
        title: "Share",
        kind: "number",
        value: (node) => node.after / tree.nodes[0].after,
        cell: (node) => percent(node.after / tree.nodes[0].after),
      },
    ],
  });
  const note = tree.compared && "widths are the later run's · ▲ grew · ▼ shrank";
  return [
    card({ title: "Call stacks", id: "stacks", note }, graph(tree, event)),
    tableCard({ title: "Functions with what they call" }, table),
  ];
}
