// What the views of a function's code share.
import { h } from "../../../lib/dom.js";
import { param } from "../../../lib/url.js";
import { button, segments } from "../../../ui/controls.js";
import { notice } from "../../../ui/layout.js";

/** @typedef {"before" | "after"} Version */

/**
 * @typedef {object} Subject
 * @property {{before: Api["RunName"] | null, after: Side}} runs
 * @property {Api["RelatedFunction"][]} pieces The function's symbols: itself, its clones and its cold parts.
 * @property {(name: string) => string} shorten
 * @property {(name: string | null) => void} onShown Takes the one symbol that a view shows, or null for all.
 * @property {<T>(query: Query) => Promise<T>} get Asks for the function's annotation.
 * @property {(changes: Query) => Promise<void>} change Changes the address, and shows the view that it then names.
 */

/** @type {Version[]} */
export const VERSIONS = ["before", "after"];

/** The API's `hot`. */
export const foldsCold = () => (param("cold") ? null : "true");

/** @param {Subject} subject */
export function coldButton(subject) {
  const toggle = () => subject.change({ cold: foldsCold() && "shown", unfolded: null });
  return button(foldsCold() ? "Unfold all" : "Fold cold code", toggle, { id: "cold" });
}

/** The one version to show, where there is no room for both. @returns {Version} */
export const chosenVersion = () => (param("side") === "before" ? "before" : "after");

/** @param {Version} current @param {(side: string | null) => void} choose Takes the address's `side`. */
export function versionChoice(current, choose) {
  /** @type {[string, string][]} */
  const choices = [
    ["before", "Before"],
    ["after", "After"],
  ];
  const choice = segments("Side", choices, current, (side) => choose(side === "before" ? side : null));
  for (const radio of choice.querySelectorAll("input")) radio.id = `side-${radio.value}`;
  return choice;
}

/** What to call the code of one symbol. @param {Subject} subject @param {Api["Version"]} version */
export const scopeOf = ({ pieces, shorten }, { name }) => (pieces.length > 1 ? shorten(name) : "the function");

/** @param {Subject} subject @param {Api["Version"]} version */
export const pieceNote = (subject, version) =>
  subject.pieces.length > 1
    ? `This is only ${scopeOf(subject, version)}, one of the function's ${subject.pieces.length} clones and parts.`
    : null;

/** @param {Child} summary @param {Child[]} tools */
export const toolbar = (summary, ...tools) =>
  h("div", { class: "toolbar" }, h("span", { class: "faint" }, summary), h("div", { class: "tools" }, tools));

/** @param {(string | null | undefined)[]} notes */
export const notices = (notes) => [...new Set(notes)].map((text) => text && notice("info", text));
