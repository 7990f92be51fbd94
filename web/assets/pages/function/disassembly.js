// One or two versions of a function side by side, with heat, changed instructions and branch arrows.
import { h, svg } from "../../lib/dom.js";
import { fileName, percent, runName } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { card, notice } from "../../ui/layout.js";
import { csvButton } from "../../ui/table.js";

/** @typedef {"before" | "after"} Side */
/** @typedef {Api["Annotation"]["rows"]} Rows */

// The style sheet gives a row the same height.
const ROW_HEIGHT = 20;
const BLOCK_ROWS = 250;
// Up to this length, the browser's own search finds every line.
const ROWS_BUILT_AT_ONCE = 5000;
const LANE_WIDTH = 6;
const LANES = 6;
const HOT_SHARE = 0.05;
/** @type {Record<string, string>} */
const MARKS = { changed: "≠", added: "+", removed: "−" };

/** Branches within the function. Short ones take the inner lanes. @param {Rows} rows @param {Side} side */
function arrows(rows, side) {
  const rowAt = new Map(rows.map((row, index) => [row[side]?.address, index]));
  const jumps = rows.flatMap((row, from) => {
    const to = row[side]?.target ? rowAt.get(row[side].target) : undefined;
    return to == null ? [] : [{ from, to, low: Math.min(from, to), high: Math.max(from, to) }];
  });
  const taken = Array.from({ length: LANES }, () => new Uint8Array(rows.length));
  const width = LANES * LANE_WIDTH + 6;
  const paths = jumps
    .sort((a, b) => a.high - a.low - (b.high - b.low))
    .map(({ from, to, low, high }) => {
      const free = taken.findIndex((lane) => !lane.subarray(low, high + 1).includes(1));
      const lane = free < 0 ? LANES - 1 : free;
      taken[lane].fill(1, low, high + 1);
      const [x, start, end] = [width - 4 - (lane + 1) * LANE_WIDTH, (from + 0.5) * ROW_HEIGHT, (to + 0.5) * ROW_HEIGHT];
      return svg("path", {
        class: to <= from ? "loop" : null,
        d: `M${width} ${start}H${x}V${end}H${width}l-4 -3m4 3l-4 3`,
      });
    });
  return svg("svg", { class: "arrows", width, height: rows.length * ROW_HEIGHT, "aria-hidden": "true" }, paths);
}

/** @param {Api["Annotation"]} annotation @param {Side} side @param {number} index */
const shareAt = (annotation, side, index) =>
  (annotation.rows[index][side]?.period ?? 0) / (annotation[side]?.period || 1);

/** Each row's source line, where that differs from the instruction's before it. @param {Rows} rows @param {Side} side */
function sourceChanges(rows, side) {
  let previous = "";
  return rows.map(({ [side]: instruction }) => {
    const source = instruction?.file ? `${fileName(instruction.file)}:${instruction.line}` : "";
    return !instruction || source === previous ? "" : (previous = source);
  });
}

/**
 * Lines are built in blocks. Those of a long function are built once they come into view, or `lineAt` needs them.
 * @param {Api["Annotation"]} annotation @param {Side} side @param {string} title @param {number} peak The greatest period.
 */
function pane(annotation, side, title, peak) {
  const { rows } = annotation;
  const sources = sourceChanges(rows, side);
  /** @param {number} index */
  const line = (index) => {
    const { change, [side]: instruction } = rows[index];
    if (!instruction) return h("div", { class: "line gap", tabindex: -1 });
    const { address, text, period, samples, file } = instruction;
    const share = shareAt(annotation, side, index);
    return h(
      "div",
      { class: `line ${change ?? ""} ${share >= HOT_SHARE ? "hot" : ""}`, "--heat-level": period / peak, tabindex: -1 },
      h("span", { class: "number", title: `${samples} samples` }, period > 0 && percent(share)),
      h("span", { class: "faint" }, address.slice(2)),
      h("span", { class: "edit", title: change }, MARKS[change ?? ""]),
      h("span", { class: "text" }, text),
      h("span", { class: "faint source", title: file }, sources[index]),
    );
  };
  /** @param {number} block */
  const sizeOf = (block) => Math.min(BLOCK_ROWS, rows.length - block * BLOCK_ROWS);
  const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, block) =>
    h("div", { class: "block", "--rows": sizeOf(block) }),
  );
  /** @param {number} block */
  const built = (block) => {
    if (!blocks[block].firstChild)
      blocks[block].append(...Array.from({ length: sizeOf(block) }, (_, row) => line(block * BLOCK_ROWS + row)));
    return blocks[block];
  };
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { isIntersecting, target } of entries)
        if (isIntersecting) built(blocks.findIndex((block) => block === target));
    },
    { rootMargin: "100% 0px" },
  );
  blocks.forEach((element, block) => (rows.length <= ROWS_BUILT_AT_ONCE ? built(block) : watcher.observe(element)));
  const body = h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": title },
    arrows(rows, side),
    h("div", { class: "lines" }, blocks),
  );
  return {
    element: h("section", { class: "pane" }, h("h3", {}, title), body),
    /** @param {number} index */
    lineAt: (index) => built(Math.floor(index / BLOCK_ROWS)).children[index % BLOCK_ROWS],
  };
}

/** Each click jumps to the next of the rows, and then to the first again.
 * @param {string} id @param {string} text @param {number[]} rows @param {(row: number) => Element} lineAt */
function jumpButton(id, text, rows, lineAt) {
  let next = 0;
  const jump = () => {
    const line = lineAt(rows[next++ % rows.length]);
    line.scrollIntoView({ block: "center" });
    if (line instanceof HTMLElement) line.focus({ preventScroll: true });
  };
  return rows.length > 0 && button(text, jump, { id });
}

/** @param {Api["Annotation"]} annotation @param {Api["RunName"] | null} before @param {Api["RunName"]} after */
export function disassemblyCard(annotation, before, after) {
  const { rows, same_code } = annotation;
  const peak = rows.reduce((most, row) => Math.max(most, row.before?.period ?? 0, row.after?.period ?? 0), 1);
  const panes = [
    annotation.before && before && pane(annotation, "before", `Before: ${runName(before)}`, peak),
    annotation.after && pane(annotation, "after", `${annotation.before ? "After: " : ""}${runName(after)}`, peak),
  ].flatMap((shown) => shown || []);
  const listing = h(
    "div",
    { class: "listing" },
    panes.map(({ element }) => element),
  );
  const side = annotation.after ? "after" : "before";
  /** @param {number} row */
  const lineAt = (row) => panes[panes.length - 1].lineAt(row);
  /** @param {number} row */
  const share = (row) => shareAt(annotation, side, row);
  const hot = [...rows.keys()].filter((row) => share(row) >= HOT_SHARE).sort((a, b) => share(b) - share(a));
  const changed = [...rows.keys()].filter((row) => !rows[row][side] || MARKS[rows[row].change ?? ""]);
  /** @param {Rows[0][Side]} instruction */
  const fields = (instruction) => [instruction?.address, instruction?.text, instruction?.period];
  const lines = () => [
    ["Address before", "Before", "Cost before", "Change", "Address after", "After", "Cost after"],
    ...rows.map((row) => [...fields(row.before), row.change, ...fields(row.after)]),
  ];
  const tools = [
    jumpButton("next-hot", "Next hot", hot, lineAt),
    jumpButton("next-change", "Next change", changed, lineAt),
    csvButton("instructions", lines),
  ];
  const note =
    same_code == null
      ? annotation.event
      : same_code
        ? "the code is the same, apart from addresses"
        : "≠ changed · + added · − removed";
  const notes = new Set([annotation.before?.note, annotation.after?.note].filter(Boolean));
  return card(
    { title: "Instructions", id: "instructions", note, tools },
    [...notes].map((text) => notice("info", text)),
    listing,
  );
}
