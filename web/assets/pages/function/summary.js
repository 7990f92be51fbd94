// A function's cost on both sides, by itself and with what it calls.
import { change, cost, percent, words } from "../../lib/format.js";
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
  const reason = row.finding === "changed" ? placeText(row) || "beyond sampling noise" : words(row.finding);
  return {
    label: event === summed_event ? "Change" : `Change in all of ${summed_event}`,
    value: changeMark(row),
    detail: row.moved_with ? `moved, with ${row.moved_with}` : reason,
  };
}

/** A figure for each side that has the event.
 * @param {Api["ChosenFunction"]} chosen @param {string} label What the cost is called if there is only one side.
 * @param {string} suffix @param {(side: "before" | "after") => number | null | undefined} amountOf @returns {Figure[]} */
function sideFigures(chosen, label, suffix, amountOf) {
  return SIDES.flatMap((name) => {
    const [side, amount] = [chosen[name], amountOf(name)];
    if (!side) return [];
    return {
      label: (chosen.before ? { before: "Before", after: "After" }[name] : label) + suffix,
      value: amount == null ? `≤ ${cost(side.at_most, chosen)}` : cost(amount, chosen),
      detail: amount == null ? "absent, or below the threshold" : `${percent(amount / side.total)} of ${chosen.event}`,
    };
  });
}

/** Sides without call stacks have none. @param {Api["ChosenFunction"]} chosen @returns {Figure[]} */
function inclusiveFigures(chosen) {
  const [before, after] = SIDES.map((side) => chosen[side]?.inclusive);
  const costs = sideFigures(chosen, "Cost", ", with callees", (side) => chosen[side]?.inclusive);
  const known = SIDES.filter((side) => chosen[side]).map((side) => chosen[side]?.inclusive != null);
  const changes = before && after ? [{ label: "Change, with callees", value: change(after / before) }] : [];
  return [
    ...changes.map((each) => ({ ...each, detail: "not tested for noise" })),
    ...costs.filter((_, at) => known[at]),
  ];
}

/** @param {Subject} subject */
export function summary(subject) {
  const { comparison, chosen } = subject;
  const row = judgedRow(subject);
  const judged = chosen.event === chosen.summed_event ? row : undefined;
  /** @param {"before" | "after"} side */
  const ownCost = (side) => judged?.[side] ?? chosen[side]?.own;
  const own = [...(row ? [verdictFigure(row, chosen)] : []), ...sideFigures(chosen, "Cost", "", ownCost)];
  const inclusive = chosen.callees.length > 0 ? inclusiveFigures(chosen) : [];
  // The comparison has moved cost to it or from it, as for a change of inlining. Its notes say why.
  const isAdjusted = SIDES.some((side) => {
    const [shown, recorded] = [ownCost(side) ?? 0, chosen[side]?.own ?? 0];
    return Math.abs(shown - recorded) > shown / 100;
  });
  const [before, after] = SIDES.map((side) => cost(chosen[side]?.own, chosen));
  const isPureCaller = inclusive.length > 0 && chosen.pieces.length === 0;
  return [
    isPureCaller ? figures(inclusive) : figures([...own, ...inclusive]),
    isAdjusted &&
      notice(
        "info",
        [...(comparison.tests[0].notes ?? []), `Its own symbols cost ${before} before and ${after} after.`].join(" "),
      ),
  ];
}
