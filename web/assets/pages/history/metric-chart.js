// A metric over the revisions: a line for each machine, the samples' spread around it, and the entries marked.
import { change, quantity } from "../../lib/format.js";
import { pooled, testInRunLink } from "../../lib/url.js";
import { chart, drawFailure, failureTop, swatch } from "../../ui/chart.js";
import { colour, seriesColour } from "../../ui/colours.js";
import { drawEntries } from "./entry-marks.js";
import { stretchesOf } from "./gaps.js";
import { entriesOf, nightsOf } from "./lines.js";
import { describeRevision } from "./readout.js";

/** @typedef {import("../../lib/axis.js").OrderAxis} OrderAxis */
/** @typedef {import("./lines.js").Night} Night */

/**
 * A line as it lies on an axis.
 * @typedef {import("./lines.js").Line & {
 *   nights: (Night | null)[], level: number, entries: Api["Change"][], stretches: {from: number, to: number}[], swatch: () => Child
 * }} Trace
 */

// Dashes tell the lines apart without colour. The style sheet draws the same ones in the key.
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
/** Points that are closer than so many pixels get no dots. */
const ROOM_FOR_A_DOT = 10;
const LONGEST_UNIT = 4;

/** @param {number} style */
export const lineSwatch = (style) => swatch(seriesColour(style), `line dash-${style % DASHES.length}`);

/** Such a unit is named once, and not beside every number. @param {string | null} unit */
export const isLongUnit = (unit) => quantity(1, unit).length > "1 ".length + LONGEST_UNIT;

/** The level that a relative chart calls zero: the median of the first few values. @param {Night[]} nights */
function startingLevel(nights) {
  const first = nights
    .flatMap(({ value }) => (value ? [value] : []))
    .slice(0, 5)
    .sort((a, b) => a - b);
  return first[first.length >> 1] ?? 1;
}

/** @param {OrderAxis} axis @param {import("./lines.js").Line} line @param {boolean} relative @returns {Trace} */
function traceOf(axis, line, relative) {
  const nights = nightsOf(line.history);
  return {
    ...line,
    nights: axis.spread(nights, (night) => night),
    level: relative ? startingLevel(nights) : 1,
    // An entry that is fixed at its own order is no longer in the runs.
    entries: entriesOf(line.history).filter(({ order, fixed_order }) => order !== fixed_order),
    stretches: stretchesOf(nights.map((night) => ({ ...night, at: axis.positionOf(night.order) }))),
    swatch: () => lineSwatch(line.style),
  };
}

/** The spread's two edges, and the line. uPlot draws across what is undefined. @param {Trace} trace */
function seriesValues({ nights, level }) {
  return [Math.max, Math.min, (/** @type {number} */ value) => value].map((pick) =>
    nights.map((night) =>
      night?.value == null ? undefined : pick(night.value, ...(night.point?.samples ?? [])) / level,
    ),
  );
}

/** @param {Trace} trace @returns {import("uplot").Series[]} */
function seriesStyles({ style, stretches, nights }) {
  const stroke = () => colour(seriesColour(style));
  /** @type {import("uplot").Series.GapsRefiner} */
  const gaps = (plot) =>
    stretches
      .slice(1)
      .map(({ from }, index) => [plot.valToPos(stretches[index].to, "x", true), plot.valToPos(from, "x", true)]);
  const edge = { gaps, width: 0, stroke: "transparent", points: { show: false } };
  const dash = DASHES[style % DASHES.length].map((length) => length * devicePixelRatio);
  // A point that no line reaches needs its dot even so.
  const alone = stretches.filter(({ from, to }) => from === to).map(({ from }) => from);
  const places = nights.flatMap((night, position) => (night ? [position] : []));
  const spacing = (places[places.length - 1] - places[0] + 1) / places.length;
  /** @param {import("../../ui/chart.js").Plot} plot */
  const filter = (plot) => (plot.valToPos(spacing, "x") - plot.valToPos(0, "x") < ROOM_FOR_A_DOT ? alone : null);
  return [
    edge,
    edge,
    { gaps, width: 1.6, stroke, dash, points: { size: 5, width: 0, fill: stroke, show: true, filter } },
  ];
}

/** Each line's point or, if its run failed, its cross.
 * @param {Trace[]} traces @param {number} position @param {import("../../ui/chart.js").Plot} plot */
function pointsAt(traces, position, plot) {
  let failures = 0;
  return traces.flatMap(({ nights, level }, line) => {
    const { value, failed = false } = nights[position] ?? {};
    if (value == null && !failed) return [];
    return [{ line, failed, top: value == null ? failureTop(plot, failures++) : plot.valToPos(value / level, "y") }];
  });
}

/** @param {OrderAxis} axis @param {import("./lines.js").Line[]} lines The first is the page's own. @param {boolean} relative */
export function metricChart(axis, lines, relative) {
  const { metric, unit, test } = lines[0].history;
  const traces = lines.map((line) => traceOf(axis, line, relative));
  /** @param {number | null} value */
  const amount = (value) => quantity(value, isLongUnit(unit) ? null : unit);
  return chart({
    label: `${metric} of ${test}`,
    axis,
    values: traces.flatMap(seriesValues),
    series: traces.flatMap(seriesStyles),
    bands: lines.map(({ style }, index) => ({
      series: [3 * index + 1, 3 * index + 2],
      fill: () => colour(seriesColour(style), 0.16),
    })),
    format: relative ? change : amount,
    pointsAt: (position, plot) => pointsAt(traces, position, plot),
    describe: (spot) => describeRevision(axis, traces, spot, amount),
    linkAt({ position, line }) {
      const night = line == null ? null : traces[line].nights[position];
      return night && testInRunLink(pooled(night.run), test, metric);
    },
    decorate(plot) {
      drawEntries(plot, axis, traces);
      for (let position = axis.from; position <= axis.to; position++)
        for (const { failed, top } of pointsAt(traces, position, plot)) if (failed) drawFailure(plot, position, top);
    },
  });
}
