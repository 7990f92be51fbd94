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
const LANE_WIDTH = 6;
const LANES = 6;
const HOT_SHARE = 0.05;
/** @type {Record<string, string>} */
const MARKS = { changed: "≠", added: "+", removed: "−" };

/** Branches within the function. Short ones take the inner lanes. @param {Rows} rows @param {Side} side */
function arrows(rows, side) {
  const places = new Map(rows.map((row, index) => [row[side]?.address, index]));
  const jumps = rows.flatMap((row, from) => {
    const to = row[side]?.target ? places.get(row[side].target) : undefined;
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

/** @param {Api["Annotation"]} annotation @param {Side} side @param {string} title @param {number} peak The greatest period. */
function pane(annotation, side, title, peak) {
  const { rows, [side]: version } = annotation;
  let place = "";
  const lines = rows.map(({ change, [side]: instruction }) => {
    if (!instruction) return h("div", { class: "line gap" });
    const { address, text, period, samples, file, line } = instruction;
    const share = period / (version?.period || 1);
    const source = file ? `${fileName(file)}:${line}` : "";
    const shown = source === place ? "" : (place = source);
    return h(
      "div",
      { class: `line ${change ?? ""} ${share >= HOT_SHARE ? "hot" : ""}`, "--heat-level": period / peak, tabindex: -1 },
      h("span", { class: "number", title: `${samples} samples` }, period > 0 && percent(share)),
      h("span", { class: "faint" }, address.slice(2)),
      h("span", { class: "edit", title: change }, MARKS[change ?? ""]),
      h("span", { class: "text" }, text),
      h("span", { class: "faint source", title: file }, shown),
    );
  });
  const body = h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": title },
    arrows(rows, side),
    h("div", { class: "lines" }, lines),
  );
  return h("section", { class: "pane" }, h("h3", {}, title), body);
}

/** @param {HTMLElement} line */
const heatOf = (line) => Number(line.style.getPropertyValue("--heat-level"));

/** Goes round the lines that match. @param {string} id @param {string} text @param {HTMLElement[]} lines */
function jumpButton(id, text, lines) {
  let next = 0;
  const jump = () => {
    const line = lines[next++ % lines.length];
    line.scrollIntoView({ block: "center" });
    line.focus({ preventScroll: true });
  };
  return lines.length > 0 && button(text, jump, { id });
}

/** @param {Api["Annotation"]} annotation @param {Api["RunName"] | null} before @param {Api["RunName"]} after */
export function disassemblyCard(annotation, before, after) {
  const { rows, same_code } = annotation;
  const peak = rows.reduce((most, row) => Math.max(most, row.before?.period ?? 0, row.after?.period ?? 0), 1);
  const panes = [
    annotation.before && before && pane(annotation, "before", `Before: ${runName(before)}`, peak),
    annotation.after && pane(annotation, "after", `${annotation.before ? "After: " : ""}${runName(after)}`, peak),
  ];
  const listing = h("div", { class: "listing" }, panes);
  /** @param {string} selector @returns {HTMLElement[]} */
  const find = (selector) =>
    [...listing.querySelectorAll(`.pane:last-child ${selector}`)].filter((line) => line instanceof HTMLElement);
  /** @param {Rows[0][Side]} instruction */
  const fields = (instruction) => [instruction?.address, instruction?.text, instruction?.period];
  const lines = () => [
    ["Address before", "Before", "Cost before", "Change", "Address after", "After", "Cost after"],
    ...rows.map((row) => [...fields(row.before), row.change, ...fields(row.after)]),
  ];
  const tools = [
    jumpButton(
      "next-hot",
      "Next hot",
      find(".hot").sort((a, b) => heatOf(b) - heatOf(a)),
    ),
    jumpButton("next-change", "Next change", find(":is(.changed, .added, .gap)")),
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
