// A history's entries on its chart: a rule at each, a ring on a step's point, and a shade over a drift.
import { change } from "../../lib/format.js";
import { ALL_TESTS } from "../../lib/url.js";
import { colour } from "../../ui/colours.js";
import { SHAPES } from "../../ui/marks.js";

/** @typedef {import("../../ui/chart.js").Plot} Plot */
/** @typedef {import("../../lib/axis.js").OrderAxis} OrderAxis */
/** @typedef {import("./metric-chart.js").Trace} Trace */

/** The first and the last place that an entry covers. Only a drift's differ.
 * @param {OrderAxis} axis @param {Api["Change"]} entry */
export function spanOf(axis, { order, last_order }) {
  const from = axis.positionOf(order);
  return { from, to: from < 0 ? from : Math.max(from, axis.positionOf(last_order)) };
}

/** @param {Api["Change"]} entry @param {string} test Whose history it is in. */
export function entryText({ kind, ratio, verdict }, test) {
  if (kind === "failure") return "keeps failing";
  if (ratio == null) return verdict;
  if (kind === "suite" && test !== ALL_TESTS) return `all tests ${change(ratio)}`;
  return kind === "drift" ? `${change(ratio)} drift` : change(ratio);
}

/** @param {Api["Change"]} entry */
const toneOf = ({ verdict }) => (verdict === "regressed" ? "bad" : "good");

/** @param {Plot} plot @param {OrderAxis} axis @param {Trace} trace @param {Api["Change"]} entry */
function drawRings(plot, axis, { nights, level, history }, entry) {
  // A single test need not have moved with the suite.
  if (entry.kind === "suite" && history.test !== ALL_TESTS) return;
  const { ctx } = plot;
  ctx.strokeStyle = colour(toneOf(entry));
  for (const position of new Set(Object.values(spanOf(axis, entry)))) {
    const value = nights[position]?.value;
    if (value == null || !axis.shows(position)) continue;
    const [x, y] = [plot.valToPos(position, "x", true), plot.valToPos(value / level, "y", true)];
    ctx.beginPath();
    ctx.arc(x, y, 5.5 * devicePixelRatio, 0, 2 * Math.PI);
    ctx.stroke();
  }
}

/** Every line's entries get rings. The first line's also get their rule or shade, and a label where there is room.
 * @param {Plot} plot @param {OrderAxis} axis @param {Trace[]} traces */
export function drawEntries(plot, axis, traces) {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  /** @type {{left: number, right: number}[]} */
  const taken = [];
  /** @param {Api["Change"]} entry @param {number} middle */
  function label(entry, middle) {
    const text = `${SHAPES[entry.verdict]} ${entryText(entry, traces[0].history.test)}`;
    const { width } = ctx.measureText(text);
    const left = Math.min(middle - width / 2, ctx.canvas.width - width - 12 * pixel);
    const right = left + width + 6 * pixel;
    if (taken.some((other) => other.left < right && left < other.right)) return;
    taken.push({ left, right });
    ctx.fillStyle = colour(toneOf(entry));
    ctx.fillText(text, left, bbox.top - 2 * pixel);
  }
  ctx.save();
  ctx.font = `600 ${11 * pixel}px Inter, system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "middle";
  ctx.lineWidth = 1.6 * pixel;
  ctx.setLineDash([]);
  for (const entry of traces[0].entries) {
    const { from, to } = spanOf(axis, entry);
    if (to < axis.from || from > axis.to) continue;
    const left = Math.max(bbox.left, plot.valToPos(from, "x", true));
    const right = Math.min(bbox.left + bbox.width, plot.valToPos(to, "x", true));
    ctx.fillStyle = colour(toneOf(entry), to > from ? 0.08 : 0.3);
    ctx.fillRect(left - pixel / 2, bbox.top + 6 * pixel, right - left + pixel, bbox.height - 6 * pixel);
    label(entry, (left + right) / 2);
  }
  for (const trace of traces) for (const entry of trace.entries) drawRings(plot, axis, trace, entry);
  ctx.restore();
}
