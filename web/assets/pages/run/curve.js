// Every test's change in one metric, sorted. The shape tells a few outliers from a shift of the whole suite.
import { testInRunOf } from "../../lib/comparison.js";
import { h, put, svg, watchWidth } from "../../lib/dom.js";
import { isMeasured, isProfiled, outcomeOf, summaryOf } from "../../lib/findings.js";
import { change, count, plural, quantity } from "../../lib/format.js";
import { hotspotsLink, runHistoryLink, testInRunLink } from "../../lib/url.js";
import { card } from "../../ui/layout.js";
import { testName } from "../../ui/marks.js";
import { metricMark } from "../../ui/verdicts.js";

/** @typedef {{test: Api["TestChange"], metric: Api["MetricChange"], ratio: number}} Bar */

const LEAST_TESTS = 5;
const HEIGHT = 170;
const MARGIN = { left: 60, top: 8, bottom: 8 };
const WIDEST_BAR = 28;
// The scale always reaches so far both ways, so that noise looks flat.
const LEAST_RATIO = 1.03;
const TICK_DISTANCE = 18;
const PERCENTS = [100, 10, 50, 1, 5, 20, 2, 30];
const TICKS = [...PERCENTS.flatMap((size) => [1 + size / 100, 1 - size / 100]), 0.1, 0.01, 10, 100, 1000, 4];

/** The ratios' places on a logarithmic scale. @param {Bar[]} bars @returns {(ratio: number) => number} */
function verticalScale(bars) {
  const low = Math.log(Math.min(bars[0].ratio, 1 / LEAST_RATIO));
  const high = Math.log(Math.max(bars[bars.length - 1].ratio, LEAST_RATIO));
  return (ratio) => MARGIN.top + ((high - Math.log(ratio)) / (high - low)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
}

/** At no change, at both extremes, and at round changes where there is room.
 * @param {Bar[]} bars @param {(ratio: number) => number} yOf @param {number} width */
function gridLines(bars, yOf, width) {
  /** @type {number[]} */
  const kept = [];
  for (const ratio of [1, bars[0].ratio, bars[bars.length - 1].ratio, ...TICKS]) {
    const y = yOf(ratio);
    const fits = y >= MARGIN.top - 1 && y <= HEIGHT - MARGIN.bottom + 1;
    if (fits && kept.every((other) => Math.abs(yOf(other) - y) >= TICK_DISTANCE)) kept.push(ratio);
  }
  return kept.map((ratio) => [
    svg("line", { class: ratio === 1 && "zero", x1: MARGIN.left, x2: width, y1: yOf(ratio), y2: yOf(ratio) }),
    svg("text", { x: MARGIN.left - 6, y: yOf(ratio) }, change(ratio).replace(".0%", "%")),
  ]);
}

/** One path for each verdict, with the findings on top and at least two pixels wide.
 * @param {Bar[]} bars @param {(ratio: number) => number} yOf @param {number} step */
function barPaths(bars, yOf, step) {
  return ["unchanged", "improved", "regressed"].map((verdict) => {
    const width = Math.max(step > 4 ? step - 1 : step, verdict === "unchanged" ? 0 : 2);
    const shapes = bars.map(({ metric, ratio }, index) =>
      metric.verdict === verdict ? `M${MARGIN.left + index * step} ${yOf(1)}V${yOf(ratio)}h${width}V${yOf(1)}z` : "",
    );
    return svg("path", { class: verdict, d: shapes.join("") });
  });
}

/** @param {Comparison} comparison @param {Bar} bar */
function linkOf(comparison, { test, metric }) {
  if (test.has_profile && isProfiled(comparison, metric)) return hotspotsLink(testInRunOf(comparison, test));
  const { after } = comparison;
  return runHistoryLink(after, test.name, metric.name) ?? testInRunLink(after.ref, test.name, metric.name);
}

/** @param {Comparison} comparison @param {Bar} bar */
function describe(comparison, bar) {
  const { test, metric } = bar;
  const unit = summaryOf(comparison, metric)?.unit;
  const values = `${quantity(metric.before, unit)} → ${quantity(metric.after, unit)}, ${outcomeOf(bar)}`;
  return [testName(test.name, linkOf(comparison, bar)), metricMark(metric), h("span", { class: "faint" }, values)];
}

/** @param {Comparison} comparison @param {Bar[]} bars */
function curve(comparison, bars) {
  const yOf = verticalScale(bars);
  const last = bars.length - 1;
  const picture = svg("svg", { height: HEIGHT, "aria-hidden": "true" });
  const cursor = svg("rect", { class: "cursor", height: HEIGHT });
  const readout = h("p", { "aria-live": "polite" }, h("span", { class: "faint" }, "Point at a bar to see its test."));
  let [step, at] = [1, -1];

  /** @param {number} index */
  function pointAt(index) {
    at = Math.max(0, Math.min(last, index));
    cursor.setAttribute("x", `${MARGIN.left + at * step}`);
    cursor.setAttribute("width", `${Math.max(step, 2)}`);
    put(readout, describe(comparison, bars[at]));
  }

  /** @param {PointerEvent} event */
  const follow = (event) =>
    pointAt(Math.floor((event.clientX - picture.getBoundingClientRect().left - MARGIN.left) / step));

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const moves = { ArrowLeft: at < 0 ? last : at - 1, ArrowRight: at + 1, Home: 0, End: last };
    if (event.key === "Enter") readout.querySelector("a")?.click();
    if (!Object.hasOwn(moves, event.key) || event.altKey) return;
    event.preventDefault();
    pointAt(moves[/** @type {keyof moves} */ (event.key)]);
  }

  /** A finger only asks for the read-out. @param {PointerEvent} event */
  function onclick(event) {
    follow(event);
    if (event.pointerType !== "touch") readout.querySelector("a")?.click();
  }

  const label = "Every test's change, sorted. Arrow keys move along the tests.";
  const plot = h(
    "div",
    { tabindex: 0, role: "application", "aria-label": label, onpointermove: follow, onkeydown, onclick },
    picture,
  );
  watchWidth(plot, (width) => {
    step = Math.min(WIDEST_BAR, (width - MARGIN.left - 2) / bars.length);
    put(picture, cursor, gridLines(bars, yOf, MARGIN.left + step * bars.length), barPaths(bars, yOf, step));
  });
  return h("div", { class: "curve padded" }, plot, readout);
}

/** @param {Comparison} comparison @param {string} name The metric's. */
export function curveCard(comparison, name) {
  const bars = comparison.tests
    .filter(isMeasured)
    .flatMap((test) => {
      const metric = test.metrics.find((each) => each.name === name);
      return metric?.ratio != null && metric.ratio > 0 ? [{ test, metric, ratio: metric.ratio }] : [];
    })
    .sort((a, b) => a.ratio - b.ratio);
  if (bars.length < LEAST_TESTS) return null;
  const median = Math.sqrt(bars[(bars.length - 1) >> 1].ratio * bars[bars.length >> 1].ratio);
  const others = comparison.tests.length - bars.length;
  const note = [
    `${name} of ${plural(bars.length, "test")}`,
    `median ${change(median)}`,
    "only findings are coloured",
    others > 0 && `${count(others)} without a change to draw`,
  ];
  return card(
    { title: "All changes, sorted", id: "curve", note: note.filter(Boolean).join(" · ") },
    curve(comparison, bars),
  );
}
