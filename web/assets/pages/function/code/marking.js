// The part of the function whose instructions are marked: an inlined callee, a line, a loop or a block.
import { h } from "../../../lib/dom.js";
import { cost, percent, plural } from "../../../lib/format.js";
import { here, param } from "../../../lib/url.js";
import { symbolName } from "../../../ui/marks.js";
import { scopeOf } from "./view.js";

// A culprit's link has both a callee and a line within it. The first of these is what is marked.
const KINDS = ["block", "loop", "line", "inlined"];
export const UNMARKED = Object.fromEntries([...KINDS, "unfolded"].map((name) => [name, null]));

/** As the API takes it. @returns {Query} */
export function markedPart() {
  const kind = KINDS.find(param);
  return kind ? { [kind]: param(kind) } : {};
}

/** The instructions of a part, with all else folded. @param {Query} part */
export const partLink = (part) => here({ ...UNMARKED, view: null, cold: null, ...part });

function partName() {
  const [inlined, line, loop, block] = ["inlined", "line", "loop", "block"].map(param);
  if (block || loop) return h("strong", {}, loop || block.replace("0x", "block ").replace("-0x", "–"));
  if (!line) return h("strong", {}, symbolName(inlined));
  return [h("strong", {}, line), inlined && [" in inlined ", symbolName(inlined)]];
}

/**
 * Says what is marked, and what that costs.
 * @param {import("./view.js").Subject} subject
 * @param {[label: string, version: Api["Version"] | null][]} sides @param {{unit?: Api["EventUnit"]}} event
 */
export function markingBanner(subject, sides, event) {
  if (!KINDS.some(param)) return null;
  const isFound = sides.some(([, version]) => version?.marked?.instructions);
  const sums = sides.map(([label, version]) => {
    if (!version?.marked?.instructions) return !param("block") && h("span", {}, `${label}: no code`);
    const { period, instructions } = version.marked;
    const share = `${percent(period / version.period)} of ${scopeOf(subject, version)}`;
    const detail = ` in ${plural(instructions, "instruction")}, ${share}`;
    return h("span", {}, label && `${label}: `, h("strong", {}, cost(period, event)), detail);
  });
  return h(
    "div",
    { class: "marking" },
    h("span", {}, partName()),
    isFound ? sums : h("span", {}, "None of these instructions belongs to it."),
    h("a", { href: here(UNMARKED) }, subject.pieces.length > 1 ? "Remove the mark" : "Whole function"),
  );
}

/** Scrolls no further than it takes to see the element, once that is on the page. @param {Element} element */
export function reveal(element) {
  const observer = new ResizeObserver(() => {
    if (!element.isConnected) return;
    observer.disconnect();
    element.scrollIntoView({ block: "nearest" });
  });
  observer.observe(element);
}
