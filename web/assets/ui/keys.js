// Keyboard shortcuts. Everything that they do can also be reached with Tab and Enter.
import { byId, h } from "../lib/dom.js";
import { openDialog } from "./dialog.js";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

/** Moves the focus to the first link of the next or previous row, across tables. @param {1 | -1} step */
function moveRow(step) {
  const rows = [...document.querySelectorAll("main tbody tr:has(a)")];
  const current = rows.findIndex((row) => row.contains(document.activeElement));
  rows[current < 0 ? 0 : current + step]?.querySelector("a")?.focus();
}

/** @type {Record<string, [help: string, run: () => void]>} */
const SHORTCUTS = {
  "/": ["Search", () => byId("search").focus()],
  f: ["Filter the table", () => find("main input[type=search]")?.focus()],
  j: ["Next row", () => moveRow(1)],
  k: ["Previous row", () => moveRow(-1)],
  "[": ["Earlier run or day", () => find("a[rel=prev]")?.click()],
  "]": ["Later run or day", () => find("a[rel=next]")?.click()],
  h: ["Next hot instruction", () => find("#next-hot")?.click()],
  c: ["Next changed instruction or frame", () => find("#next-change")?.click()],
  "?": ["This list", showShortcuts],
};

const CHART_KEYS = [
  ["← →", "In a chart: move along the revisions"],
  ["↑ ↓", "In a chart: choose among the machines"],
  ["+ − 0", "In a chart: zoom in, out, and all the way out"],
  ["Enter", "In a chart: open the run"],
  ["← → ↑ ↓", "In a flame graph: move among the frames"],
  ["Space − 0", "In a flame graph: zoom in, out, and all the way out"],
  ["n N", "In a flame graph: the next and the previous match"],
  ["Enter", "In a flame graph: open the function"],
];

function showShortcuts() {
  const keys = [...Object.entries(SHORTCUTS).map(([key, [help]]) => [key, help]), ...CHART_KEYS];
  const list = keys.map(([key, help]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, help)]);
  openDialog("Keyboard shortcuts", h("h1", {}, "Keyboard shortcuts"), h("dl", { class: "field-list" }, list));
}

export function listenForKeys() {
  byId("keys").addEventListener("click", showShortcuts);
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const typing = target.closest("input:not([type=checkbox], [type=radio]), select, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(SHORTCUTS, event.key)) return;
    event.preventDefault();
    SHORTCUTS[event.key][1]();
  });
}
