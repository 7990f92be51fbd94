// The figures on top of a test's hotspots.
import { change, cost, percent, quantity } from "../../lib/format.js";
import { NOTABLE_UNRESOLVED } from "../../lib/symbols.js";
import { figures } from "../../ui/layout.js";
import { changeMark } from "../../ui/marks.js";
import { metricMark } from "../../ui/verdicts.js";

/** @param {Api["Comparison"]} comparison */
const metricFigures = ({ tests: [test], metrics }) =>
  test.metrics.slice(0, 2).map((metric) => {
    const { unit } = metrics.find(({ name }) => name === metric.name) ?? {};
    return {
      label: metric.name,
      value: metric.before == null ? quantity(metric.after, unit) : metricMark(metric),
      detail: metric.before != null && `${quantity(metric.before, unit)} → ${quantity(metric.after, unit)}`,
    };
  });

/** @param {Api["EventChange"]} changed @returns {import("../../ui/layout.js").Figure} */
function shiftFigure({ shift, shift_is_real: isReal }) {
  const label = "Common shift";
  if (shift == null) return { label, value: "cannot tell", tone: "warning", detail: "too much is unresolved" };
  return { label, value: change(shift), detail: isReal ? "more than the machine drifts" : "may be the machine's" };
}

/** @param {Api["EventChange"]} changed @returns {(import("../../ui/layout.js").Figure | false)[]} */
function changeFigures(changed) {
  const costs = `${cost(changed.before, changed)} → ${cost(changed.after, changed)}`;
  const cannotTell = changed.finding === "unresolved";
  return [
    cannotTell
      ? { label: changed.name, value: "cannot tell", tone: "warning", detail: `${costs}, ${change(changed.ratio)}` }
      : { label: changed.name, value: changeMark(changed), detail: costs },
    ...(changed.pmus ?? []).map((pmu) => ({
      label: pmu.name,
      value: cost(pmu.after, changed),
      detail: `from ${cost(pmu.before, changed)}`,
    })),
    !cannotTell && shiftFigure(changed),
  ];
}

/** @param {Api["Comparison"]} comparison @param {Api["EventTotal"]} event @param {Api["EventChange"] | undefined} changed
 * @param {{share: number}[]} unresolvedRows The later profile's. */
export function summary(comparison, event, changed, unresolvedRows) {
  const unresolved = unresolvedRows.reduce((sum, { share }) => sum + share, 0);
  const earlier = changed?.before ? changed.unresolved_before / changed.before : 0;
  return figures([
    ...metricFigures(comparison),
    ...(changed ? changeFigures(changed) : [{ label: event.name, value: cost(event.period, event) }]),
    {
      label: "Unresolved",
      value: percent(unresolved),
      detail: changed && `from ${percent(earlier)}`,
      tone: Math.max(unresolved, earlier) > NOTABLE_UNRESOLVED && "warning",
      href: unresolved > 0 || earlier > NOTABLE_UNRESOLVED ? "#unresolved" : undefined,
    },
  ]);
}
