// How verdicts and names look wherever they appear. A verdict always has a shape and a word beside its colour.
import { h } from "../lib/dom.js";
import { ago, change, moment, nameWithFile, words } from "../lib/format.js";
import { shortSymbol } from "../lib/symbols.js";

/** @type {Record<string, string>} */
export const SHAPES = { regressed: "▲", improved: "▼" };

/** @param {string} verdict @param {Child} text */
export function marked(verdict, text) {
  const shape = SHAPES[verdict];
  if (!shape) return h("span", { class: "faint" }, text);
  return h(
    "span",
    { class: `mark ${verdict}`, title: verdict },
    h("span", { role: "img", "aria-label": verdict }, shape),
    " ",
    text,
  );
}

/** @param {{verdict: string, ratio: number | null}} result */
export const changeMark = ({ verdict, ratio }) =>
  marked(verdict, ratio == null && SHAPES[verdict] ? verdict : change(ratio));

/** "▲ 3 ▼ 1", or a dash for neither. @param {{regressed: number, improved: number}} counts */
export function verdictCounts({ regressed, improved }) {
  const marks = [regressed > 0 && marked("regressed", regressed), improved > 0 && marked("improved", improved)];
  return h("span", { class: "verdict-counts" }, regressed + improved > 0 ? marks : marked("", "none"));
}

/** @type {Record<string, string>} */
const TONES = {
  "new-failure": "regressed",
  failed: "regressed",
  fixed: "improved",
  done: "improved",
  failing: "warning",
  silent: "warning",
  provisional: "warning",
  unconfirmed: "warning",
  "not-judged": "warning",
  new: "accent",
  running: "accent",
  generated: "accent",
  patch: "accent",
  passed: "improved",
};

/** A state as a word in a pill. @param {string} state @param {string} [title] */
export const badge = (state, title) => h("span", { class: `badge ${TONES[state] ?? ""}`, title }, words(state));

/** In a narrow cell, the folders are cut off before the last part is. @param {string} name @param {string} [href] */
export function testName(name, href) {
  const cut = name.lastIndexOf("/") + 1;
  return h(
    href ? "a" : "span",
    { class: "test", href, title: name },
    h("span", {}, name.slice(0, cut)),
    h("span", {}, name.slice(cut)),
  );
}

/** Among other functions, `shorten` comes from symbolLabels(). @param {string} name @param {string} [href] */
export const symbolName = (name, href, shorten = shortSymbol) =>
  h(href ? "a" : "span", { class: "symbol", href, title: name }, shorten(name));

/** A row's function, with the other names of its code as a hint.
 * @param {{name: string, source_file?: string | null, aliases?: string[]}} symbol @param {string} [href] */
export const functionName = (symbol, href, shorten = shortSymbol) => [
  symbolName(nameWithFile(symbol), href, shorten),
  symbol.aliases?.length
    ? h(
        "span",
        { class: "faint", title: `The same code is also called\n${symbol.aliases.join("\n")}` },
        ` +${symbol.aliases.length}`,
      )
    : null,
];

/** Null unless the address is http or https, since users give it. @param {string | null} href @param {Child} text */
export const outsideLink = (href, text) =>
  href && /^https?:/i.test(href) ? h("a", { href, rel: "noreferrer", title: href }, text) : null;

/** @param {string | null} time */
export const timeAgo = (time) => time && h("time", { datetime: time, title: `${moment(time)} UTC` }, ago(time));

/** A share of a whole, drawn beside its text. @param {number} share @param {Child} text @param {string} [tone] */
export function shareBar(share, text, tone = "") {
  const bar = h("i", { "--share": Math.min(1, Math.abs(share)) });
  return h("span", { class: `share ${tone}` }, h("span", {}, text), bar);
}

/** A machine with the field `generated` says that its numbers were not measured.
 * @param {Record<string, unknown> | null | undefined} fields */
export const generatedBadge = (fields) => (fields?.generated ? badge("generated", String(fields.generated)) : null);

export function sameCodeBadge() {
  return badge("same-code", "Its instructions are the same on both sides");
}

/** The part of a function that explains most of its change, or "". @param {{inlined?: string, line?: string}} place */
export function placeText({ inlined, line }) {
  return [inlined && `in inlined ${inlined}`, line && `at ${line}`].filter(Boolean).join(" ");
}

/** It has a line of its own, so that no narrow cell cuts it off. @param {{inlined?: string, line?: string}} place @param {string} [href] */
export function placeMark(place, href) {
  const text = placeText({ ...place, inlined: place.inlined && shortSymbol(place.inlined) });
  return text ? h(href ? "a" : "span", { class: "place", href, title: placeText(place) }, text) : null;
}
