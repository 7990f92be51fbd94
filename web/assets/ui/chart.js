// A chart over revisions, on uPlot: zoom, a read-out at the cursor, the keyboard and the theme. Call loadCharts() first.
import { h, put, watchWidth } from "../lib/dom.js";
import { colour } from "./colours.js";
import { button } from "./controls.js";

/** @typedef {import("uplot")} Plot */
/** @typedef {import("../lib/axis.js").OrderAxis} OrderAxis */

/** Where the cursor is: a revision and, on a chart with points, the line that it has chosen there.
 * @typedef {{position: number, line?: number}} Spot */

/**
 * @typedef {object} ChartOptions
 * @property {string} label
 * @property {OrderAxis} axis
 * @property {(number | null | undefined)[][]} values For each series, one value for each revision.
 * @property {import("uplot").Series[]} series
 * @property {import("uplot").Band[]} [bands]
 * @property {boolean} [fromZero]
 * @property {(value: number) => string} format
 * @property {(position: number, plot: Plot) => {line: number, top: number}[]} [pointsAt] Those that can be chosen.
 * @property {(spot: Spot) => Child} describe
 * @property {(spot: Spot) => string | null} linkAt
 * @property {(plot: Plot) => void} [decorate]
 */

/** How many pixels to either side the pointer looks for a point. */
const REACH = 12;

/** @param {string[]} texts */
const longest = (texts) => texts.reduce((most, text) => Math.max(most, text.length), 0);

/** @param {ChartOptions} options @returns {import("uplot").Axis[]} */
function axes({ axis, format }) {
  const common = { font: "11px Inter, system-ui, sans-serif", stroke: () => colour("faint"), ticks: { show: false } };
  return [
    {
      ...common,
      size: 30,
      space: 40 + 7 * longest(axis.labels),
      incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000],
      grid: { show: false },
      values: (_, positions) => positions.map((position) => axis.labels[position] ?? ""),
    },
    {
      ...common,
      // Charts above each other line up, unless one needs more room.
      size: (_, ticks) => Math.max(68, 8 + 6.6 * longest(ticks ?? [])),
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

/** The spot that the pointer or the keys have chosen, with its ring and its read-out. */
class Cursor {
  /** @type {Spot | null} */
  spot = null;
  ring = h("i", { class: "ring", hidden: true });
  readout = h("div", { class: "readout", hidden: true, "aria-live": "polite" });

  /** @param {Plot} plot @param {ChartOptions} options */
  constructor(plot, options) {
    this.plot = plot;
    this.options = options;
    plot.over.append(this.ring, this.readout);
  }

  /** @param {number} position */
  pointsAt(position) {
    return this.options.pointsAt?.(position, this.plot) ?? [];
  }

  /** Chooses the point that is nearest to the pointer. */
  follow() {
    const { plot } = this;
    const { idx, left = 0, top = 0 } = plot.cursor;
    if (idx == null) return this.show(null);
    const first = Math.min(idx, Math.ceil(plot.posToVal(left - REACH, "x")));
    const last = Math.max(idx, Math.floor(plot.posToVal(left + REACH, "x")));
    const near = Array.from({ length: last - first + 1 }, (_, index) => first + index)
      .filter((position) => this.options.axis.shows(position))
      .flatMap((position) =>
        this.pointsAt(position).map(({ line, top: y }) => ({
          spot: { position, line },
          distance: Math.hypot(plot.valToPos(position, "x") - left, y - top),
        })),
      );
    this.show(near.sort((a, b) => a.distance - b.distance)[0]?.spot ?? { position: idx });
  }

  /** Stays on its line if that has a point there. @param {number} wanted */
  moveTo(wanted, kept = this.spot?.line) {
    const { from, to } = this.options.axis;
    const position = Math.max(from, Math.min(to, wanted));
    const points = this.pointsAt(position);
    this.plot.setCursor({ left: this.plot.valToPos(position, "x"), top: 0 }, false);
    this.show({ position, line: (points.find(({ line }) => line === kept) ?? points[0])?.line });
  }

  /** Goes to the next point of this revision. @param {1 | -1} down */
  moveAcross(down) {
    if (!this.spot) return this.moveTo(Infinity);
    const { position, line } = this.spot;
    const points = this.pointsAt(position).sort((a, b) => a.top - b.top);
    const at = points.findIndex((point) => point.line === line);
    this.show({ position, line: points.at((at + down) % points.length)?.line });
  }

  /** @param {Spot | null} spot */
  show(spot) {
    const { plot, ring, readout } = this;
    const isNew = spot?.position !== this.spot?.position || spot?.line !== this.spot?.line;
    const point = spot && this.pointsAt(spot.position).find(({ line }) => line === spot.line);
    this.spot = spot;
    readout.hidden = !spot;
    ring.hidden = !point;
    if (!spot) return;
    if (isNew) put(readout, this.options.describe(spot));
    const [left, width] = [plot.valToPos(spot.position, "x"), plot.over.clientWidth];
    const beside = left > width / 2 ? left - readout.offsetWidth - 14 : left + 14;
    readout.style.left = `${Math.max(-60, Math.min(beside, width - readout.offsetWidth))}px`;
    if (point) ring.style.translate = `${left}px ${point.top}px`;
  }

  open() {
    const href = this.spot && this.options.linkAt(this.spot);
    if (href) location.assign(href);
  }
}

/** @param {KeyboardEvent} event @param {Cursor} cursor @param {OrderAxis} axis */
function handleKey(event, cursor, axis) {
  const { position: at = axis.to + 1, line } = cursor.spot ?? {};
  const reach = axis.to - axis.from;
  /** @param {number} radius */
  const zoom = (radius) => {
    axis.zoom(at - radius, at + radius);
    requestAnimationFrame(() => cursor.moveTo(at, line));
  };
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    ArrowLeft: () => cursor.moveTo(at - 1),
    ArrowRight: () => cursor.moveTo(at + 1),
    ArrowUp: cursor.options.pointsAt && (() => cursor.moveAcross(-1)),
    ArrowDown: cursor.options.pointsAt && (() => cursor.moveAcross(1)),
    Home: () => cursor.moveTo(axis.from),
    End: () => cursor.moveTo(axis.to),
    "+": () => zoom(reach / 4),
    "-": () => zoom(reach),
    0: () => zoom(Infinity),
    Enter: () => cursor.open(),
  };
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** A click opens the run, unless it ends a drag or is a finger's, which only asks for the read-out.
 * @param {Plot} plot @param {Cursor} cursor */
function openOnClick(plot, cursor) {
  let pressedAt = NaN;
  plot.over.addEventListener(
    "pointerdown",
    (event) => (pressedAt = event.pointerType === "touch" ? NaN : event.clientX),
  );
  plot.over.addEventListener("pointerup", (event) => {
    if (event.button === 0 && Math.abs(event.clientX - pressedAt) < 3) cursor.open();
  });
}

/** @param {ChartOptions} options */
export function chart(options) {
  const { axis, label, series, bands, values, decorate, pointsAt } = options;
  const element = h("div", {
    class: "chart",
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. Arrow keys move along the revisions${pointsAt ? ", and up and down between the machines" : ""}. Enter opens the run.`,
  });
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
        setCursor: [() => cursor.follow()],
      },
    },
    [axis.orders.map((_, position) => position), ...values],
    element,
  );
  /** @type {Cursor} */
  const cursor = new Cursor(plot, options);
  openOnClick(plot, cursor);
  watchWidth(element, (width) => plot.setSize({ width, height: 260 }));
  element.addEventListener("keydown", (event) => handleKey(event, cursor, axis));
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

/** Draws the cross that stands for a failed run. @param {Plot} plot @param {number} position @param {number} top */
export function drawFailure(plot, position, top) {
  const { ctx, bbox } = plot;
  const [x, y, arm] = [plot.valToPos(position, "x", true), bbox.top + top * devicePixelRatio, 3 * devicePixelRatio];
  ctx.save();
  ctx.strokeStyle = colour("bad");
  ctx.lineWidth = 1.6 * devicePixelRatio;
  ctx.setLineDash([]);
  ctx.stroke(new Path2D(`M${x - arm} ${y - arm}L${x + arm} ${y + arm}M${x - arm} ${y + arm}L${x + arm} ${y - arm}`));
  ctx.restore();
}

/** The height of those crosses, of which several stand above each other. @param {Plot} plot @param {number} [below] */
export const failureTop = (plot, below = 0) => plot.bbox.height / devicePixelRatio - 8 - 10 * below;

/** The key to one series. @param {string} name Of its colour. @param {string} [shape] */
export const swatch = (name, shape = "") => h("i", { class: `swatch ${shape}`, "--colour": `var(--${name})` });
