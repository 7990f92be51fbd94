// One version's column of the listing.
import { h } from "../../../lib/dom.js";
import { percent } from "../../../lib/format.js";
import { button } from "../../../ui/controls.js";
import { arrowsOf } from "./arrows.js";
import { costCell, sourceCell } from "./instruction.js";

/**
 * @typedef {object} Listing
 * @property {Api["Annotation"]} annotation
 * @property {number} peak The greatest period of an instruction, on either side.
 * @property {(instruction: Api["Instruction"]) => string} textOf
 * @property {(row: number) => void} unfold
 */

const BLOCK_ROWS = 100;
// Up to this length, the browser's own search finds every line.
const ROWS_BUILT_AT_ONCE = 1500;
const HOT_SHARE = 0.05;
/** @type {Record<string, string>} */
export const EDITS = { changed: "≠", added: "+", removed: "−" };

/** @param {Api["Instruction"] | null} instruction @param {Api["Version"]} version */
export const isHot = (instruction, version) =>
  Boolean(instruction?.period && !instruction.omitted && instruction.period >= HOT_SHARE * version.period);

/** @param {Listing} listing @param {number} row @param {Api["Instruction"]} instruction */
function foldButton({ annotation, unfold }, row, { text }) {
  const isAmongMarks = annotation.before?.marked?.instructions || annotation.after?.marked?.instructions;
  const label = text.replace("...", "⋯").replace("cold", isAmongMarks ? "more" : "cold");
  return button(label, () => unfold(row), { class: "plain", title: "Unfold" });
}

/** @param {Listing} listing @param {import("./view.js").Version} side @param {Api["Version"]} version @param {number} row */
function line(listing, side, version, row) {
  const { rows } = listing.annotation;
  const { change, folded, [side]: instruction } = rows[row];
  if (!instruction) return h("div", { class: "line gap", tabindex: -1 });
  const { address, text, period, omitted, marked } = instruction;
  let previous = row - 1;
  while (previous >= 0 && !rows[previous][side]) previous--;
  const classes = ["line", folded ? "folded" : change, isHot(instruction, version) && "hot", marked && "marked"];
  // A part's source line is named anew wherever its instructions start.
  const above = marked && !rows[previous]?.[side]?.marked ? null : rows[previous]?.[side];
  return h(
    "div",
    { class: classes.filter(Boolean).join(" "), "--heat-level": omitted ? 0 : period / listing.peak, tabindex: -1 },
    costCell(instruction, version, listing.annotation),
    h("span", { class: "number faint part" }, period > 0 && percent(period / version.period)),
    h("span", { class: "faint address" }, address.slice(2)),
    h("span", { class: "edit", title: change }, EDITS[change ?? ""]),
    folded
      ? foldButton(listing, row, instruction)
      : h("span", { class: "text", title: text }, listing.textOf(instruction)),
    sourceCell(instruction, above),
  );
}

/**
 * Lines are built in blocks. Those of a long listing are built once they come into view, or `lineAt` needs them.
 * @param {Listing} listing @param {import("./view.js").Version} side @param {Api["Version"]} version @param {string} title
 */
export function pane(listing, side, version, title) {
  const { rows } = listing.annotation;
  const arrows = arrowsOf(rows.map((row) => row[side]));
  /** @param {number} block */
  const sizeOf = (block) => Math.min(BLOCK_ROWS, rows.length - block * BLOCK_ROWS);
  const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, block) =>
    h("div", { class: "block", "--rows": sizeOf(block) }),
  );
  /** @param {number} block */
  const built = (block) => {
    const [first, length] = [block * BLOCK_ROWS, sizeOf(block)];
    if (!blocks[block].firstChild)
      blocks[block].append(
        ...Array.from({ length }, (_, row) => line(listing, side, version, first + row)),
        arrows(first, length),
      );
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
  return {
    element: h("section", { class: `pane ${side}` }, h("h3", { title }, title), h("div", { class: "lines" }, blocks)),
    /** @param {number} row */
    lineAt: (row) => /** @type {HTMLElement} */ (built(Math.floor(row / BLOCK_ROWS)).children[row % BLOCK_ROWS]),
  };
}
