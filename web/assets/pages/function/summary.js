// A function's cost on both sides, by itself and with what it calls.
import { change, cost, percent, words } from "../../lib/format.js";
import { here } from "../../lib/url.js";
import { figures, notice } from "../../ui/layout.js";
import { changeMark, placeText } from "../../ui/marks.js";

/** @typedef {import("../function.js").Subject} Subject */
/** @typedef {import("../../ui/layout.js").Figure} Figure */

const SIDES = /** @type {const} */ (["before", "after"]);

/** The function's row in the comparison, which judges an event summed over its PMUs. @param {Subject} subject */
function judgedRow({ comparison, chosen }) {
  if (!chosen.before || !chosen.after || chosen.pieces.length === 0) return undefined;
  const { name, binary, source_file } = chosen;
  const event = comparison.tests[0].events?.find((each) => each.name === chosen.summed_event);
  return event?.symbols.find((row) => row.name === name && row.binary === binary && row.source_file === source_file);
}

/** @param {Api["SymbolChange"]} row @param {Api["ChosenFunction"]} chosen @returns {Figure} */
function verdictFigure(row, { event, summed_event }) {
  const place = placeText(row) || "beyond sampling noise";
  const reason = row.finding === "changed" ? place + (row.same_code ? ", code unchanged" : "") : words(row.finding);
  return {
    label: event === summed_event ? "Change" : `Change in all of ${summed_event}`,
    value: changeMark(row),
    href: placeText(row) ? here({ view: row.line ? "line" : "inline" }) : undefined,
    detail: row.moved_with ? `moved, with ${row.moved_with}` : reason,
  };
}

/** @param {Api["ChosenFunction"]} chosen @param {Api["FunctionCost"]} side @param {number | null} amount */
function costParts(chosen, { total, at_most, unresolved }, amount) {
  if (amount != null) return { value: cost(amount, chosen), detail: `${percent(amount / total)} of ${chosen.event}` };
  if (unresolved) return { value: "unknown", detail: `${cost(unresolved, chosen)} in its binary is unresolved` };
  return { value: `≤ ${cost(at_most, chosen)}`, detail: "absent, or below the threshold" };
}

/** @param {Api["ChosenFunction"]} chosen @param {"before" | "after"} side */
const sideLabel = (chosen, side) => (side === "before" ? "Before" : chosen.before ? "After" : "Cost");

/** Sides without call stacks have none. @param {Api["ChosenFunction"]} chosen @returns {(Figure | false)[]} */
function inclusiveFigures(chosen) {
  const [before, after] = SIDES.map((side) => chosen[side]?.inclusive);
  const costs = SIDES.map((name) => {
    const side = chosen[name];
    if (!side || (side.inclusive == null && !side.unresolved)) return false;
    return { label: `${sideLabel(chosen, name)}, with callees`, ...costParts(chosen, side, side.inclusive) };
  });
  if (!before || !after) return costs;
  return [{ label: "Change, with callees", value: change(after / before), detail: "not tested for noise" }, ...costs];
}

/** It is known only from call stacks, and has no cost of its own to show. @param {Api["ChosenFunction"]} chosen */
export const isPureCaller = ({ callees, pieces }) => callees.length > 0 && pieces.length === 0;

/** @param {Subject} subject */
export function summary(subject) {
  const { comparison, chosen } = subject;
  const row = judgedRow(subject);
  const judged = chosen.event === chosen.summed_event ? row : undefined;
  /** @param {"before" | "after"} side */
  const ownCost = (side) => judged?.[side] ?? chosen[side]?.own;
  const own = SIDES.map((name) => {
    const side = chosen[name];
    return side != null && { label: sideLabel(chosen, name), ...costParts(chosen, side, ownCost(name) ?? null) };
  });
  const inclusive = chosen.callees.length > 0 ? inclusiveFigures(chosen) : [];
  // The comparison has moved cost to it or from it, as for a change of inlining. Its notes say why.
  const isAdjusted = SIDES.some((side) => {
    const [shown, recorded] = [ownCost(side) ?? 0, chosen[side]?.own ?? 0];
    return Math.abs(shown - recorded) > shown / 100;
  });
  const [before, after] = SIDES.map((side) => cost(chosen[side]?.own, chosen));
  return [
    figures(
      isPureCaller(chosen) && inclusive.length > 0
        ? inclusive
        : [row != null && verdictFigure(row, chosen), ...own, ...inclusive],
    ),
    chosen.pieces.length === 0 &&
      notice("info", "Its own cost is below the threshold for storing a function, so its code cannot be shown."),
    isAdjusted &&
      notice(
        "info",
        [...(comparison.tests[0].notes ?? []), `Its own symbols cost ${before} before and ${after} after.`].join(" "),
      ),
  ];
}
