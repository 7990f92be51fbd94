// A chart over revisions, on uPlot: zoom, a read-out at the cursor, the keyboard and the theme. Call loadCharts() first.
import { h, put, watchWidth } from "../lib/dom.js";
import { colour } from "./colours.js";
import { button } from "./controls.js";

/** @typedef {import("uplot")} Plot */
/** @typedef {import("../lib/axis.js").OrderAxis} OrderAxis */

/**
 * @typedef {object} ChartOptions
 * @property {string} label
 * @property {OrderAxis} axis
 * @property {(number | null)[][]} values For each series, one value for each revision.
 * @property {import("uplot").Series[]} series
 * @property {import("uplot").Band[]} [bands]
 * @property {boolean} [fromZero]
 * @property {(value: number) => string} format
 * @property {(position: number) => Child} describe
 * @property {(position: number) => string | null} linkAt
 * @property {(plot: Plot) => void} [decorate]
 */

/** @param {ChartOptions} options @returns {import("uplot").Axis[]} */
function axes({ axis, format }) {
  const common = { font: "11px Inter, system-ui, sans-serif", stroke: () => colour("faint"), ticks: { show: false } };
  const longest = Math.max(...axis.labels.map((label) => label.length));
  return [
    {
      ...common,
      size: 30,
      space: 40 + 7 * longest,
      incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000],
      grid: { show: false },
      values: (_, positions) => positions.map((position) => axis.labels[position] ?? ""),
    },
    {
      ...common,
      size: 68,
      space: 40,
      grid: { stroke: () => colour("line"), width: 1 },
      values: (_, values) => values.map(format),
    },
  ];
}

/** The view always spans a few percent of the level, so that noise does not look like a finding.
 * @param {boolean} fromZero @returns {import("uplot").Range.Function} */
function verticalRange(fromZero) {
  return (_, low, high) => {
    if (low == null) return [0, 1];
    if (fromZero) return [0, high * 1.06 || 1];
    const margin = Math.max((high - low) * 0.14, Math.abs(high) * 0.015) || 1;
    return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
  };
}

/** @param {KeyboardEvent} event @param {Plot} plot @param {ChartOptions} options */
function handleKey(event, plot, { axis, linkAt }) {
  const at = plot.cursor.idx ?? axis.to + 1;
  const reach = axis.to - axis.from;
  /** @param {number} position */
  const point = (position) =>
    plot.setCursor({ left: plot.valToPos(Math.max(axis.from, Math.min(axis.to, position)), "x"), top: 0 });
  /** @param {number} radius */
  const zoom = (radius) => {
    axis.zoom(at - radius, at + radius);
    requestAnimationFrame(() => point(at));
  };
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    ArrowLeft: () => point(at - 1),
    ArrowRight: () => point(at + 1),
    Home: () => point(axis.from),
    End: () => point(axis.to),
    "+": () => zoom(reach / 4),
    "-": () => zoom(reach),
    0: () => zoom(Infinity),
    Enter: () => open(linkAt(at)),
  };
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** @param {string | null} href */
function open(href) {
  if (href) location.assign(href);
}

/** @param {Plot} plot @param {HTMLElement} readout @param {ChartOptions} options */
function showReadout({ cursor: { idx, left = 0 }, over }, readout, { describe }) {
  readout.hidden = idx == null;
  if (idx == null) return;
  put(readout, describe(idx));
  const beside = left > over.clientWidth / 2 ? left - readout.offsetWidth - 14 : left + 14;
  readout.style.left = `${Math.max(-60, Math.min(beside, over.clientWidth - readout.offsetWidth))}px`;
}

/** A click opens the run, unless it ends a drag or is a finger's, which only asks for the read-out.
 * @param {Plot} plot @param {ChartOptions} options */
function openOnClick(plot, { linkAt }) {
  let pressedAt = NaN;
  plot.over.addEventListener(
    "pointerdown",
    (event) => (pressedAt = event.pointerType === "touch" ? NaN : event.clientX),
  );
  plot.over.addEventListener("pointerup", (event) => {
    if (event.button === 0 && Math.abs(event.clientX - pressedAt) < 3 && plot.cursor.idx != null)
      open(linkAt(plot.cursor.idx));
  });
}

/** @param {ChartOptions} options */
export function chart(options) {
  const { axis, label, series, bands, values, decorate } = options;
  const element = h("div", {
    class: "chart",
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. Arrow keys move along the revisions.`,
  });
  const readout = h("div", { class: "readout", hidden: true, "aria-live": "polite" });
  const view = () => ({ min: axis.from - 0.4, max: axis.to + 0.4 });

  /** @param {Plot} plot */
  function zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width > 4) axis.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  const plot = new window.uPlot(
    {
      width: 300,
      height: 260,
      padding: [12, 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: true, setScale: false }, bind: { dblclick: () => null }, points: { show: false } },
      scales: {
        x: { time: false, range: () => [view().min, view().max] },
        y: { range: verticalRange(options.fromZero ?? false) },
      },
      axes: axes(options),
      series: [{}, ...series],
      bands,
      hooks: {
        draw: decorate ? [decorate] : [],
        setSelect: [zoomToSelection],
        setCursor: [(plot) => showReadout(plot, readout, options)],
      },
    },
    [axis.orders.map((_, position) => position), ...values],
    element,
  );
  plot.over.append(readout);
  openOnClick(plot, options);
  watchWidth(element, (width) => plot.setSize({ width, height: 260 }));
  element.addEventListener("keydown", (event) => handleKey(event, plot, options));
  element.addEventListener("blur", () => plot.setCursor({ left: -10, top: -10 }));
  axis.addEventListener("zoom", () => plot.setScale("x", view()));
  document.addEventListener("theme", () => plot.redraw());
  return element;
}

/** @param {OrderAxis} axis */
export function zoomButtons(axis) {
  const reset = button("Show all", () => axis.zoom(0, axis.end));
  const update = () => (reset.disabled = axis.from === 0 && axis.to === axis.end);
  axis.addEventListener("zoom", update);
  update();
  const spans = [14, 60].filter((span) => span <= axis.end);
  return [spans.map((span) => button(`Last ${span}`, () => axis.zoom(axis.end - span + 1, axis.end))), reset];
}

/** The key to one series. @param {string} name Of its colour. @param {string} [shape] */
export const swatch = (name, shape = "") => h("i", { class: `swatch ${shape}`, "--colour": `var(--${name})` });
