// One box of the control-flow graph: a basic block, a jump table, or blocks that are folded.
import { h } from "../../../lib/dom.js";
import { cost, count, percent, plural } from "../../../lib/format.js";
import { costCell, costTitle, shortTexts, sourceCell, sourceOf } from "./instruction.js";
import { partLink } from "./marking.js";

// In pixels, as in the style sheet.
const CHARACTER = 6.7;
const ROW = 17;
const HEAD = 24;
// In characters.
const COST = 10;
const LONGEST_TEXT = 38;
const LONGEST_SOURCE = 20;

const EXITS = {
  return: "returns",
  jump: "jumps out of the function",
  stop: "does not return",
  unknown: "? goes on to unknown places",
};

/** @param {Api["Block"]} block */
export function boxName({ kind, address, block_count }) {
  if (kind === "folded") return `⋯ ${plural(block_count, "block")} folded`;
  return kind === "table" ? "jump table" : (kind === "filler" ? "padding or data " : "") + address.slice(2);
}

/** @param {Api["Block"]} block */
function remarksOf({ kind, entered, exits }) {
  if (kind === "folded") return exits.includes("unknown") ? [EXITS.unknown] : [];
  return [...(entered || kind === "filler" ? [] : ["no known way in"]), ...exits.map((exit) => EXITS[exit])];
}

/**
 * Makes a function that builds a block's box, and says how large it is.
 * @param {Api["BlockGraph"]} graph
 */
export function boxMaker(graph) {
  const { version, blocks, side } = graph;
  const all = blocks.flatMap((block) => block.instructions);
  const shortText = shortTexts(all);
  const hottestBlock = Math.max(1, ...blocks.map((block) => (block.kind === "folded" ? 0 : block.period)));
  const hottest = Math.max(1, ...all.map((instruction) => instruction.period));
  /** @param {Api["Instruction"]} instruction */
  const textOf = (instruction) => shortText(instruction).replace(/ +/g, " ");

  /** @param {Api["Block"]} block */
  const rowsOf = ({ instructions }) =>
    instructions.flatMap((instruction, at) => {
      const skipped = (instruction.index ?? at) - (instructions[at - 1]?.index ?? -1) - 1;
      const row = h(
        "div",
        { class: instruction.marked ? "row marked" : "row", "--heat-level": instruction.period / hottest },
        costCell(instruction, version, graph),
        h("span", { class: "text", title: instruction.text }, textOf(instruction)),
        sourceCell(instruction, instructions[at - 1]),
      );
      return skipped ? [h("div", { class: "row faint skipped" }, `⋯ ${count(skipped)} more`), row] : row;
    });

  /** @param {Api["Block"]} block */
  return (block) => {
    const { kind, address, end, period, instructions } = block;
    const total = period > 0 ? `${cost(period, graph)} · ${percent(period / version.period)}` : "";
    const href = kind !== "table" && partLink({ block: `${side === "before" ? "earlier " : ""}${address}-${end}` });
    const head = h(
      href ? "a" : "span",
      { class: "head", href, tabindex: -1, title: href && costTitle(block, version) },
      h("span", {}, boxName(block)),
      total && h("strong", {}, total),
    );
    const remarks = remarksOf(block);
    const rows = [...rowsOf(block), ...remarks.map((text) => h("div", { class: "row faint remark" }, text))];
    const text = Math.min(LONGEST_TEXT, Math.max(0, ...instructions.map((each) => textOf(each).length)));
    const source = Math.min(LONGEST_SOURCE, Math.max(0, ...instructions.map((each) => sourceOf(each).length)));
    const characters = Math.max(
      text && (period > 0 ? COST : 1) + text + source + 4,
      boxName(block).length + total.length + 4,
      ...remarks.map((remark) => remark.length + 3),
    );
    const classes = [
      "box",
      kind,
      block.marked && "marked",
      !period && "cold",
      block.exits.includes("unknown") && "open",
    ];
    const heat = kind === "folded" ? 0 : period / hottestBlock;
    return {
      element: h("div", { class: classes.filter(Boolean).join(" "), role: "group", "--heat-level": heat }, head, rows),
      head,
      width: Math.ceil(characters * CHARACTER) + 4,
      height: HEAD + 2 + (rows.length && rows.length * ROW + 4),
    };
  };
}
