// A test's call stacks: the flame graph with its search, and each function's cost with what it calls.
import { getOfRun } from "../../lib/api.js";
import { frameName, inclusiveCosts, sumsBy } from "../../lib/call-tree.js";
import { h, put } from "../../lib/dom.js";
import { FILTER_HELP, matching } from "../../lib/filter.js";
import { frameAddress, layOut } from "../../lib/flame-layout.js";
import { binaryLabels, change, cost, percent, plural } from "../../lib/format.js";
import { symbolLabels } from "../../lib/symbols.js";
import { functionLink, param, remember } from "../../lib/url.js";
import { button, segments } from "../../ui/controls.js";
import { FlameGraph } from "../../ui/flame-graph.js";
import { card, notice } from "../../ui/layout.js";
import { SHAPES, marked, shareBar, symbolName } from "../../ui/marks.js";
import { empty } from "../../ui/states.js";
import { Table, tableCard } from "../../ui/table.js";
import { costUnit } from "./functions.js";

/** @typedef {import("../../lib/flame-layout.js").Frame} Frame */
/** @typedef {Api["CallNode"]} CallNode */

/**
 * @typedef {object} Stacks
 * @property {Api["CallTree"]} tree
 * @property {CallNode[]} functions With their inclusive costs.
 * @property {{name: string, unit?: Api["EventUnit"]}} event
 * @property {(name: string) => string} shorten
 * @property {(node: CallNode) => string | undefined} linkOf
 */

const NOTABLE_LEFT_OUT = 0.001;
const NOTABLE_MOVED = 0.25;
/** A C++ template's name starts with it, and a narrow frame would show nothing else. */
const RETURN_TYPE = /^(?:[\w:]+(?:<…>)?[*&]* )+(?=[\w:]+<)/;

/** @param {CallNode} node */
function changeText({ before, after, absence }) {
  if (before > 0 && after > 0) return change(after / before);
  const [lacks, word] = after > 0 ? ["earlier", "new"] : ["later", "gone"];
  if (absence === "unresolved") return "cannot tell: the runs' symbols differ";
  if (absence === "moved") return `under other callers in the ${lacks} run`;
  return absence === "real" ? word : `no samples in the ${lacks} run`;
}

/** @param {Stacks} stacks @param {CallNode} node @param {"before" | "after"} side */
function costText({ tree, event }, node, side) {
  const share = `${percent(node[side] / tree.nodes[0][side])} of the test`;
  if (!tree.compared) return `${cost(node.after, event)}, ${share}`;
  const costs = `${cost(node.before, event)} → ${cost(node.after, event)} (${changeText(node)})`;
  return node[side] > 0 ? `${costs}, ${share}` : costs;
}

/** @param {Stacks} stacks @param {Frame} frame @param {"before" | "after"} side */
function readout(stacks, { name, node }, side) {
  return [
    h("div", {}, symbolName(name, stacks.linkOf(node), stacks.shorten)),
    h(
      "div",
      { class: "faint" },
      costText(stacks, node, side),
      node.verdict && [" · ", marked(node.verdict, `its own cost ${node.verdict}`)],
    ),
  ];
}

/** The functions that a search finds, and the share of the test in which one of them is on the stack.
 * @param {Stacks} stacks @param {string} search */
function searchFunctions({ tree, functions }, search) {
  const found = new Set(matching(functions, (node) => [frameName(node)], search).map((node) => node.function));
  const sum = sumsBy(tree.nodes, (node) => found.has(node.function) || undefined).get(true);
  const least = tree.left_out >= NOTABLE_LEFT_OUT ? "at least " : "";
  /** @param {"before" | "after"} side */
  const share = (side) => percent((sum?.[side] ?? 0) / tree.nodes[0][side]);
  const earlier = tree.compared ? `, from ${share("before")}` : "";
  return {
    /** @param {Frame} frame */
    isMatch: ({ node }) => node.parent != null && found.has(node.function),
    text: sum
      ? `${plural(found.size, "function")}: ${least}${share("after")} of the test${earlier}`
      : "No frame matches",
  };
}

/** @param {Stacks} stacks @param {Frame[]} frames @param {"before" | "after"} side */
function legend({ tree }, frames, side) {
  /** @param {string} kind @param {string} text */
  const entry = (kind, text) => h("span", {}, h("i", { class: `swatch ${kind}` }), text);
  const verdicts = ["regressed", "improved"].filter((verdict) => frames.some(({ node }) => node.verdict === verdict));
  const absent = side === "after" ? "gone, at its earlier width" : "new, at its later width";
  return h(
    "p",
    { class: "flame-legend faint" },
    verdicts.map((verdict) => [
      entry(verdict, `${SHAPES[verdict]} ${verdict} itself`),
      entry(`above-${verdict}`, `calls one that ${verdict}`),
    ]),
    tree.compared &&
      verdicts.length === 0 &&
      h("span", {}, "No frame is coloured, since none is known to have changed."),
    frames.some(({ isAbsent }) => isAbsent) && entry("absent", absent),
    h(
      "span",
      { class: "keys" },
      "A click or Space zooms, and a second click or Enter opens the function. Arrows move.",
    ),
  );
}

/** @param {Api["CallTree"]} tree */
function shapeNotice({ nodes }) {
  const moved =
    (sumsBy(nodes, ({ absence }) => absence === "moved" || undefined).get(true)?.after ?? 0) / nodes[0].after;
  return (
    moved > NOTABLE_MOVED &&
    notice(
      "info",
      `${percent(moved)} of the test is under other callers than before, so those frames have no earlier cost. `,
      "The code was rearranged, or the stacks were recorded in another way.",
    )
  );
}

/** @param {Stacks} stacks */
function flameCard(stacks) {
  const { tree, shorten, linkOf } = stacks;
  const body = h("div", { class: "padded" });
  const tally = h("span", { class: "faint tally", "aria-live": "polite" });
  /** @type {FlameGraph} */
  let graph;
  const zoomOut = button("Zoom out", () => {
    graph.zoom(graph.rows[0][0]);
    graph.focus(graph.zoomed);
  });

  const search = () => {
    const found = box.value.trim() ? searchFunctions(stacks, box.value) : null;
    put(tally, found?.text);
    graph.highlight(found?.isMatch ?? null);
  };
  /** @type {HTMLInputElement} */
  const box = h("input", {
    type: "search",
    value: param("stacks-filter"),
    placeholder: "Search frames",
    "aria-label": "Search frames",
    title: `${FILTER_HELP} Enter goes to a match, and n to the next.`,
    oninput: () => {
      remember({ "stacks-filter": box.value });
      search();
    },
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter" || !graph.isMatch) return;
      event.preventDefault();
      graph.focusNext(graph.isMatch);
    },
  });

  const chosenSide = () => (tree.compared && param("widths") === "before" ? "before" : "after");
  const show = () => {
    const side = chosenSide();
    const rows = layOut(tree.nodes, side);
    const frames = rows.flat();
    const zoomed = rows[parseInt(param("zoom")) || 0]?.find((frame) => frameAddress(frame) === param("zoom"));
    const pointed = h("div", { class: "flame-readout" });
    const lost = h("p", { class: "faint", hidden: Boolean(zoomed) }, "The frame to zoom in on is not in this graph.");
    graph = new FlameGraph(rows, zoomed ?? frames[0], {
      label: ({ node, name }) =>
        (node.verdict ? `${SHAPES[node.verdict]} ` : "") + shorten(name).replace(RETURN_TYPE, ""),
      description: ({ node, name }) =>
        [shorten(name), costText(stacks, node, side), node.verdict ?? []].flat().join(", "),
      link: ({ node }) => linkOf(node),
      onPoint: (frame) => put(pointed, readout(stacks, frame, side)),
      onZoom: (frame) => {
        remember({ zoom: frameAddress(frame) });
        zoomOut.disabled = frame.depth === 0;
        lost.hidden = true;
      },
    });
    zoomOut.disabled = graph.zoomed.depth === 0;
    put(pointed, readout(stacks, graph.zoomed, side));
    put(body, lost, graph.element, pointed, legend(stacks, frames, side));
    search();
  };
  show();

  /** @type {[string, string][]} */
  const sides = [
    ["before", "Before"],
    ["after", "After"],
  ];
  const tools = [
    tally,
    box,
    tree.nodes.some(({ verdict }) => verdict) &&
      button("Next change", () => graph.focusNext(({ node }) => node.verdict != null), { id: "next-change" }),
    zoomOut,
    tree.compared &&
      segments("Widths", sides, chosenSide(), (side) => {
        remember({ widths: side === "before" ? side : null });
        show();
      }),
  ];
  return card({ title: "Call stacks", id: "stacks", tools }, shapeNotice(tree), body);
}

/** @param {Stacks} stacks */
function inclusiveCard({ tree, functions, event, shorten, linkOf }) {
  const total = tree.nodes[0].after;
  const unit = costUnit(event);
  const labelOf = binaryLabels(functions.filter(({ after }) => after > 0).map(({ binary }) => binary));
  const mayLackName = new Set(tree.nodes.filter((node) => node.absence === "unresolved").map((node) => node.function));
  /** Null where frames without a name may stand for it. @param {CallNode} node @param {"before" | "after"} side */
  const known = (node, side) => (node[side] === 0 && node.name && mayLackName.has(node.function) ? null : node[side]);
  /** @param {string} title @param {"before" | "after"} side @returns {import("../../ui/table.js").Column<CallNode>} */
  const costColumn = (title, side) => ({
    title,
    unit,
    kind: side === "before" ? "number wide" : "number",
    value: (node) => known(node, side),
    cell: (node) => (known(node, side) == null ? h("span", { class: "faint" }, "unresolved") : cost(node[side], event)),
  });
  const table = new Table({
    id: "inclusive",
    rows: functions,
    first: 8,
    columns: [
      {
        title: "Function",
        kind: "name major",
        value: frameName,
        cell: (node) => symbolName(frameName(node), linkOf(node), shorten),
      },
      {
        title: "Binary",
        kind: "name minor wide faint",
        value: (node) => node.binary,
        cell: (node) => labelOf(node.binary),
      },
      tree.compared && costColumn("Before", "before"),
      costColumn(tree.compared ? "After" : "Cost", "after"),
      {
        title: "Share",
        kind: "number",
        unit: "share",
        value: (node) => (known(node, "after") == null ? null : node.after / total),
        cell: (node) => known(node, "after") != null && shareBar(node.after / total, percent(node.after / total)),
      },
    ],
  });
  const note =
    tree.left_out >= NOTABLE_LEFT_OUT && `${percent(tree.left_out)} is in thin calls, counted only for their callers`;
  return tableCard({ title: "Functions with what they call", note, filter: "Filter functions" }, table);
}

/** @param {import("../../lib/url.js").TestInRun} testInRun @param {Api["EventTotal"]} event */
export async function stackCards(testInRun, event) {
  const { run, before, test } = testInRun;
  /** @type {Api["CallTree"]} */
  const tree = await getOfRun(run, "stacks", { test, before, event: event.name });
  if (tree.nodes[0].after === 0) return card({ title: "Call stacks" }, empty("This event has no samples"));
  const functions = inclusiveCosts(tree.nodes);
  /** @type {Stacks} */
  const stacks = {
    tree,
    functions,
    event,
    shorten: symbolLabels(functions.map(frameName)),
    linkOf: ({ name, ...node }) =>
      name == null || node.function == null ? undefined : functionLink(testInRun, { ...node, name }, event.name),
  };
  const flame = flameCard(stacks);
  if (param("zoom") || param("stacks-filter")) requestAnimationFrame(() => flame.scrollIntoView({ block: "nearest" }));
  return [flame, inclusiveCard(stacks)];
}
