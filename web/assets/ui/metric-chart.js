// A metric over the revisions: a line for each machine, the samples' spread around it, and the steps marked.
import { h } from "../lib/dom.js";
import { change, moment, plural, quantity } from "../lib/format.js";
import { seriesName } from "../lib/series.js";
import { ALL_TESTS, pooled, runLink } from "../lib/url.js";
import { chart, swatch } from "./chart.js";
import { colour, seriesColour } from "./colours.js";
import { badge, changeMark } from "./marks.js";

/** An entry that is fixed at its own order is no longer in the runs. @param {{order: string?, fixed_order: string?}} step */
const isShown = (step) => step.fixed_order !== step.order;

/** @typedef {import("./chart.js").OrderAxis} OrderAxis */
/** A machine's history, and the number that picks its colour and dashes. @typedef {{history: Api["MetricHistory"], style: number}} Line */

// Dashes tell the lines apart without colour. The style sheet draws the same ones in the key.
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];

/** @param {number} style */
export const lineSwatch = (style) => swatch(seriesColour(style), `line dash-${style % DASHES.length}`);

/** The level that a relative chart calls zero: the median of the first few values. @param {Api["MetricHistory"]} history */
function startingLevel({ points }) {
  const first = points
    .flatMap(({ value }) => (value ? [value] : []))
    .slice(0, 5)
    .sort((a, b) => a - b);
  return first[first.length >> 1] ?? 1;
}

/** @param {OrderAxis} axis @param {Api["MetricHistory"]} history @param {number} level */
function seriesValues(axis, { points }, level) {
  /** @param {(...values: number[]) => number} pick */
  const edge = (pick) =>
    axis.spread(points, ({ value, samples }) =>
      value == null ? null : pick(value, ...samples.filter((sample) => sample != null)) / level,
    );
  return [edge(Math.max), edge(Math.min), axis.spread(points, ({ value }) => (value == null ? null : value / level))];
}

/** @param {Line} line @param {OrderAxis} axis @returns {import("uplot").Series[]} */
function seriesStyles({ style }, axis) {
  const stroke = () => colour(seriesColour(style));
  const edge = { spanGaps: true, width: 0, stroke: "transparent", points: { show: false } };
  const dash = DASHES[style % DASHES.length].map((length) => length * devicePixelRatio);
  return [
    edge,
    edge,
    {
      spanGaps: true,
      width: 1.6,
      stroke,
      dash,
      points: { size: 5, width: 0, fill: stroke, show: () => axis.to - axis.from < 90 },
    },
  ];
}

/** @param {import("./chart.js").Plot} plot @param {OrderAxis} axis @param {Line[]} lines */
function drawMarks(plot, axis, lines) {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  /** @param {string} text @param {string} tone @param {number} position @param {number} y */
  function write(text, tone, position, y) {
    if (position < axis.from || position > axis.to) return;
    const x = plot.valToPos(position, "x", true);
    ctx.fillStyle = colour(tone);
    ctx.textAlign = x > bbox.left + bbox.width - 20 * pixel ? "right" : "center";
    ctx.fillText(text, x + (ctx.textAlign === "right" ? 20 * pixel : 0), y);
  }
  ctx.save();
  ctx.font = `600 ${11 * pixel}px Inter, system-ui, sans-serif`;
  ctx.textBaseline = "middle";
  lines.forEach(({ history }, index) => {
    const values = plot.data[3 * index + 3];
    for (const step of history.changes.filter(isShown)) {
      const position = axis.positions.get(step.order ?? "") ?? -1;
      if (position < axis.from || position > axis.to) continue;
      const [tone, shape] = step.verdict === "regressed" ? ["bad", "▲"] : ["good", "▼"];
      const [x, y] = [plot.valToPos(position, "x", true), plot.valToPos(values[position] ?? 0, "y", true)];
      ctx.fillStyle = colour(tone, 0.3);
      ctx.fillRect(x - pixel / 2, bbox.top + 6 * pixel, pixel, bbox.height - 6 * pixel);
      ctx.strokeStyle = colour(tone);
      ctx.lineWidth = 1.6 * pixel;
      ctx.setLineDash([]);
      ctx.beginPath();
      ctx.arc(x, y, 5.5 * pixel, 0, 2 * Math.PI);
      ctx.stroke();
      if (index === 0)
        write(
          `${shape} ${change(step.ratio)}${step.last_order ? " drift →" : ""}`,
          tone,
          position,
          bbox.top - 2 * pixel,
        );
    }
    for (const point of history.points)
      if (point.failed) write("✕", "bad", axis.positions.get(point.order) ?? -1, bbox.top + bbox.height - 8 * pixel);
  });
  ctx.restore();
}

/** @param {Line} line @param {string} order */
function describePoint({ history, style }, order) {
  const index = history.points.findLastIndex((point) => point.order === order);
  if (index < 0) return null;
  const { value, samples, failed, time, hash } = history.points[index];
  const step = history.changes.find((step) => step.order === order && isShown(step));
  const known = samples.filter((sample) => sample != null);
  const earlierHash = history.points[index - 1]?.hash;
  const details = [
    moment(time),
    known.length > 1 &&
      `${plural(known.length, "sample")}, ${quantity(Math.min(...known), history.unit)} to ${quantity(Math.max(...known), history.unit)}`,
    hash && earlierHash && (hash === earlierHash ? "same binary" : "new binary"),
  ];
  return [
    h(
      "p",
      {},
      lineSwatch(style),
      h("span", {}, seriesName(history)),
      step && changeMark(step),
      h("strong", {}, failed ? badge("failed") : quantity(value, history.unit)),
    ),
    h("small", {}, details.filter(Boolean).join(" · ")),
  ];
}

/** @param {OrderAxis} axis @param {Line[]} lines The first is the one that a click follows. @param {boolean} relative */
export function metricChart(axis, lines, relative) {
  const { metric, unit, test } = lines[0].history;
  const points = lines.flatMap(({ history }) => history.points);
  return chart({
    label: `${metric} of ${test}`,
    axis,
    values: lines.flatMap(({ history }) => seriesValues(axis, history, relative ? startingLevel(history) : 1)),
    series: lines.flatMap((line) => seriesStyles(line, axis)),
    bands: lines.map(({ style }, index) => ({
      series: [3 * index + 1, 3 * index + 2],
      fill: () => colour(seriesColour(style), 0.16),
    })),
    format: (value) => (relative ? change(value) : quantity(value, unit)),
    describe: (position) => [
      h("h3", {}, axis.labels[position]),
      lines.map((line) => describePoint(line, axis.orders[position])),
    ],
    linkAt(position) {
      const point = points.find(({ order }) => order === axis.orders[position]);
      return point ? runLink(pooled(point.run), { "tests-filter": test === ALL_TESTS ? null : test, metric }) : null;
    },
    decorate: (plot) => drawMarks(plot, axis, lines),
  });
}
