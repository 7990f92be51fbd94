// What to tell the user after a triage, from what the entries now are.
import { count, plural, shortHash } from "../lib/format.js";

/** @typedef {Api["Triaged"]["entries"]} Entries */

/** @param {Entries} entries @param {string} noun */
function undone(entries, noun) {
  const orders = new Set(entries.map(({ fixed_order }) => fixed_order));
  const by = orders.size === 1 ? `revision ${shortHash(entries[0].fixed_order ?? "")}` : "later revisions";
  return entries.length === 1
    ? `1 ${noun} is fixed, since ${by} undid it.`
    : `${plural(entries.length, noun)} are fixed, since ${by} undid them.`;
}

/** @param {{state?: string, bug?: string}} asked @param {Entries} entries @param {string} noun */
export function triageOutcome({ state, bug }, entries, noun) {
  const marked = entries.filter((entry) => entry.state === state);
  const fixed = entries.filter((entry) => state && entry.state !== state);
  const muted = marked.filter((entry) => entry.muted && state === "new");
  const sentences = [
    marked.length > 0 && `${plural(marked.length, noun)} marked ${state}.`,
    marked.length === 0 && state && `Nothing was marked ${state}.`,
    fixed.length > 0 && undone(fixed, noun),
    muted.length > 0 && `Still muted, and so not open: ${count(muted.length)}.`,
    bug != null && `${plural(entries.length, noun)} ${bug ? "linked" : "unlinked"}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
