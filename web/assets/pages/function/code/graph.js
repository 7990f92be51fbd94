// One version of a function as a control-flow graph with its heat.
import { ApiError } from "../../../lib/api.js";
import { h, svg, watchWidth } from "../../../lib/dom.js";
import { cost, plural, runName } from "../../../lib/format.js";
import { loadGraphLayout } from "../../../lib/vendor.js";
import { button } from "../../../ui/controls.js";
import { empty, messageOf } from "../../../ui/states.js";
import { boxMaker, boxName } from "./graph-box.js";
import { layOut } from "./graph-layout.js";
import { markedPart, markingBanner } from "./marking.js";
import { chosenVersion, coldButton, foldsCold, notices, pieceNote, toolbar, versionChoice, VERSIONS } from "./view.js";

const ZOOM_STEP = 1.3;
// Text stays legible down to this, so a wide graph starts no smaller, unless one box is wider than the screen.
const LEGIBLE_ZOOM = 0.8;
const LEGEND = { next: "falls through", jump: "jumps", table: "by a jump table", "jump back": "repeats a loop" };

/** Marked before unmarked, and then the hottest. @param {Api["BlockGraph"]} graph @param {number[]} among */
function foremost({ blocks }, among) {
  /** @param {number} index */
  const heat = (index) => (blocks[index].kind === "folded" ? -1 : blocks[index].period);
  return among.toSorted((a, b) => Number(blocks[b].marked) - Number(blocks[a].marked) || heat(b) - heat(a)).at(0);
}

/** The block to which an arrow key leads. @param {Api["BlockGraph"]} graph @param {number} block @param {string} key */
function neighbour(graph, block, key) {
  const forward = graph.edges.filter(({ back }) => !back);
  /** @type {Record<string, number[]>} */
  const candidates = {
    ArrowDown: forward.filter(({ from }) => from === block).map(({ to }) => to),
    ArrowUp: forward.filter(({ to }) => to === block).map(({ from }) => from),
    ArrowLeft: [Math.max(block - 1, 0)],
    ArrowRight: [Math.min(block + 1, graph.blocks.length - 1)],
  };
  return candidates[key] && (foremost(graph, candidates[key]) ?? block);
}

/** What the edges show, for a screen reader. @param {Api["BlockGraph"]} graph @param {number} block */
function description({ blocks, edges }, block) {
  const targets = edges
    .filter(({ from }) => from === block)
    .map(({ to, back }) => `${back ? "back " : ""}to ${boxName(blocks[to])}`);
  return [boxName(blocks[block]), ...targets].join(", ");
}

/** The boxes are one stop for the Tab key. @param {Api["BlockGraph"]} graph */
function draw(graph) {
  const boxes = graph.blocks.map(boxMaker(graph));
  const { corners, arrows, width, height } = layOut(graph, boxes);
  /** @param {number | null} block */
  const stress = (block) =>
    graph.edges.forEach(({ from, to }, edge) =>
      arrows[edge].classList.toggle("stressed", from === block || to === block),
    );
  boxes.forEach(({ element, head, ...size }, block) => {
    const { x, y } = corners[block];
    Object.assign(element.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${size.width}px`,
      height: `${size.height}px`,
    });
    element.ariaLabel = description(graph, block);
    element.onpointerenter = () => stress(block);
    element.onpointerleave = () => stress(null);
    head.onfocus = () => {
      for (const box of boxes) box.head.tabIndex = box.head === head ? 0 : -1;
      stress(block);
    };
    head.onkeydown = (event) => {
      const next = event.altKey || event.metaKey ? undefined : neighbour(graph, block, event.key);
      if (next == null) return;
      event.preventDefault();
      boxes[next].head.focus({ preventScroll: true });
      boxes[next].element.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
  });
  const first = boxes[foremost(graph, [...boxes.keys()]) ?? 0];
  first.head.tabIndex = 0;
  const drawing = h(
    "div",
    { class: "drawing" },
    svg("svg", { width, height, "aria-hidden": "true" }, arrows),
    boxes.map(({ element }) => element),
  );
  return { drawing, first, width, height };
}

/** A window onto the drawing, which starts at its foremost box. @param {Api["BlockGraph"]} graph */
function viewport(graph) {
  const { drawing, first, width, height } = draw(graph);
  const sheet = h("div", { class: "sheet" }, drawing);
  const element = h("div", { class: "graph" }, sheet);
  let zoom = 1;
  /** Keeps a point of the drawing in the middle. @param {number} wanted @param {{x: number, y: number}} [centre] */
  const zoomTo = (wanted, centre) => {
    const [across, down] = [element.clientWidth / 2, element.clientHeight / 2];
    const { x, y } = centre ?? { x: (element.scrollLeft + across) / zoom, y: (element.scrollTop + down) / zoom };
    zoom = Math.min(Math.max(wanted, 0.02), 2);
    sheet.style.setProperty("--zoom", String(zoom));
    Object.assign(sheet.style, { width: `${width * zoom}px`, height: `${height * zoom}px` });
    element.scrollTo(x * zoom - across, y * zoom - element.clientHeight / 2);
  };
  watchWidth(element, (room) => {
    // A scroll bar that comes or goes changes the width too, which must not undo a zoom.
    if (element.style.height) return;
    const { offsetLeft, offsetTop } = first.element;
    const fitting = Math.max(room / width, Math.min(LEGIBLE_ZOOM, room / (first.width + 48)));
    zoomTo(Math.min(1, fitting), { x: offsetLeft + first.width / 2, y: offsetTop + first.height });
    element.style.height = `${element.offsetHeight}px`;
  });
  const tools = h(
    "span",
    { class: "stepper" },
    button("−", () => zoomTo(zoom / ZOOM_STEP), { "aria-label": "Zoom out" }),
    button("+", () => zoomTo(zoom * ZOOM_STEP), { "aria-label": "Zoom in" }),
    button("Fit", () => zoomTo(Math.min(1, element.clientWidth / width, element.clientHeight / height))),
  );
  return { element, tools };
}

function legend() {
  const entries = Object.entries(LEGEND).map(([kind, text]) =>
    h(
      "span",
      {},
      svg("svg", { width: 22, height: 8, class: `edge ${kind}` }, svg("path", { d: "M0 4H22" })),
      ` ${text}`,
    ),
  );
  const keys = h("span", { class: "keys" }, "↑ ↓ along the edges · ← → by address · Enter lists the block");
  return h("div", { class: "graph-legend faint" }, entries, keys);
}

/** @param {Api["BlockGraph"]} graph */
function notesOf({ blocks, limited }) {
  return [
    limited
      ? "The graph is limited to 80 boxes and 160 edges, so only the hottest blocks are unfolded. " +
        "A folded box leads to its instructions."
      : null,
    blocks.some(({ exits }) => exits.includes("unknown"))
      ? "A jump marked ? has no known targets, so no edges are drawn for it."
      : null,
  ];
}

/** @param {import("./view.js").Subject} subject */
export async function graphView(subject) {
  const { before, after } = subject.runs;
  const listed = VERSIONS.filter((each) => subject.pieces.some((piece) => piece[each] != null));
  const side = !before ? "after" : listed.length === 1 ? listed[0] : chosenVersion();
  const choice = before && listed.length > 1 && versionChoice(side, (side) => subject.change({ side }));
  /** @type {[Api["BlockGraph"] | ApiError, void]} */
  const [graph] = await Promise.all([
    subject.get({ ...markedPart(), graph: side, hot: foldsCold() }).catch((error) => {
      // The other side may still have a graph.
      if (choice && error instanceof ApiError && [400, 404].includes(error.status)) return error;
      throw error;
    }),
    loadGraphLayout(),
  ]);
  subject.onShown(graph instanceof ApiError ? null : graph.version.name);
  if (graph instanceof ApiError) return [toolbar(null, choice), empty("Nothing to show", messageOf(graph))];
  const { element, tools } = viewport(graph);
  const run = side === "before" && before ? before : after;
  const summary = [runName(run), graph.event, cost(graph.version.period, graph), plural(graph.block_count, "block")];
  const canFold = !foldsCold() || graph.blocks.some(({ kind }) => kind === "folded");
  return [
    toolbar(summary.join(" · "), choice, canFold && coldButton(subject), tools),
    notices([pieceNote(subject, graph.version), ...notesOf(graph)]),
    markingBanner(subject, [["", graph.version]], graph),
    element,
    legend(),
  ];
}
