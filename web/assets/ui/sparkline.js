// A small line chart that fits in a table's cell.
import { svg } from "../lib/dom.js";
import { change } from "../lib/format.js";

const HEIGHT = 20;
const MARGIN = 3;
// The height always spans this share of the level, so that a steady test looks flat and not like noise.
const LEAST_SPAN = 0.08;

/** @param {(number | null)[]} values Oldest first. @param {{verdict?: string, width?: number}} [options] */
export function sparkline(values, { verdict = "", width = 96 } = {}) {
  const known = values.filter((value) => value != null);
  if (known.length < 2) return null;
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const middle = (low + high) / 2;
  const span = Math.max(high - low, Math.abs(middle) * LEAST_SPAN) || 1;
  /** A missing value ends a stretch of the line. @type {string[][][]} */
  const stretches = [];
  values.forEach((value, index) => {
    if (value == null) return;
    const x = MARGIN + (index / (values.length - 1)) * (width - 2 * MARGIN);
    const y = HEIGHT / 2 - ((value - middle) / span) * (HEIGHT - 2 * MARGIN);
    const point = [x.toFixed(1), y.toFixed(1)];
    // The first point comes twice, so that one alone is drawn as a dot.
    if (values[index - 1] == null) stretches.push([point]);
    stretches[stretches.length - 1].push(point);
  });
  const [cx, cy] = stretches.flat().at(-1) ?? [];
  const label = `${change(known[known.length - 1] / known[0])} from first to last`;
  return svg(
    "svg",
    { class: `sparkline ${verdict}`, width, height: HEIGHT, role: "img", "aria-label": label },
    stretches.map((points) => svg("polyline", { points: points.join(" "), "stroke-linecap": "round" })),
    svg("circle", { cx, cy, r: 2.2 }),
  );
}
