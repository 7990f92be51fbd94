// What later runs have made of a night's findings.
import { isMeasured } from "../../lib/findings.js";
import { count, plural } from "../../lib/format.js";
import { isPatch } from "../../lib/series.js";
import { notice } from "../../ui/layout.js";
import { holds } from "../../ui/run-picker.js";

/** Even the noisiest machine has confirmed a lasting change after so many runs. */
const RUNS_TO_CONFIRM = 5;

/** @param {Comparison} comparison @param {Api["Run"][][]} orders Those of the later side's series, the latest first. */
export function hindsightNotice({ after, before, tests, metrics }, orders) {
  const later = orders.findIndex((runs) => holds(runs, after));
  if (isPatch(after) || later < RUNS_TO_CONFIRM || !holds(orders[later + 1] ?? [], before)) return null;
  const movedTogether = new Set(metrics.filter(({ confirmed }) => confirmed).map(({ name }) => name));
  const changes = tests
    .filter(isMeasured)
    .flatMap((test) => test.metrics)
    .filter(({ verdict }) => verdict !== "unchanged");
  const passing = changes.filter(({ name, confirmed }) => !confirmed && !movedTogether.has(name)).length;
  const which = passing === changes.length ? "this night's findings" : `${count(passing)} of this night's findings`;
  return (
    passing > 0 &&
    notice(
      "info",
      `The ${plural(later, "later run")} did not confirm ${which}, which may have been a passing disturbance.`,
    )
  );
}
